import {
  BLOCK_DEVICE,
  CHARACTER_DEVICE,
  DIRECTORY,
  FIFO,
  FILE,
  GUEST_OWNER,
  SOCKET,
  type StatFields,
  SYMLINK,
} from "../../protocol/file-calls.ts";

const TYPE = Symbol("type");
/** `UV_DIRENT_*` is the place of a type in this list. */
const DIRENT_TYPES = [0, FILE, DIRECTORY, SYMLINK, FIFO, SOCKET, CHARACTER_DEVICE, BLOCK_DEVICE];

abstract class Typed {
  /** `mode >> 12`. */
  protected abstract _type(): number | undefined;

  isFIFO(): boolean {
    return this._type() === FIFO;
  }
  isCharacterDevice(): boolean {
    return this._type() === CHARACTER_DEVICE;
  }
  isDirectory(): boolean {
    return this._type() === DIRECTORY;
  }
  isBlockDevice(): boolean {
    return this._type() === BLOCK_DEVICE;
  }
  isFile(): boolean {
    return this._type() === FILE;
  }
  isSymbolicLink(): boolean {
    return this._type() === SYMLINK;
  }
  isSocket(): boolean {
    return this._type() === SOCKET;
  }
}

export class Dirent extends Typed {
  name: string | Buffer;
  parentPath: string;
  [TYPE]: number;

  constructor(name: string | Buffer, type: number, parentPath: string) {
    super();
    this.name = name;
    this.parentPath = parentPath;
    this[TYPE] = type;
  }

  protected _type(): number | undefined {
    return DIRENT_TYPES[this[TYPE]];
  }
}

export class Stats extends Typed {
  dev = 0;
  mode = 0;
  nlink = 0;
  uid = GUEST_OWNER;
  gid = GUEST_OWNER;
  rdev = 0;
  blksize = 4096;
  ino = 0;
  size = 0;
  blocks = 0;
  atimeMs = 0;
  mtimeMs = 0;
  ctimeMs = 0;
  birthtimeMs = 0;
  declare atime: Date;
  declare mtime: Date;

  /** Takes the fields in their order above. */
  constructor(...values: number[]) {
    super();
    if (values.length === 0) return;
    for (const [at, name] of Object.keys(this).entries()) Reflect.set(this, name, values[at]);
  }

  protected _type(): number {
    return Number(this.mode) >> 12;
  }
}

class BigIntStats extends Stats {}

const TIMES = ["atime", "mtime", "ctime", "birthtime"] as const;

// As in Node, each date is made when it is first asked for.
for (const time of TIMES) {
  function set(this: Stats, value: Date): Date {
    Object.defineProperty(this, time, { value, writable: true, configurable: true });
    return value;
  }
  function get(this: Stats): Date {
    return set.call(this, new Date(Math.round(Number(this[`${time}Ms`]))));
  }
  Object.defineProperty(Stats.prototype, time, { get, set, enumerable: true, configurable: true });
}

export function statsFrom(fields: StatFields, options?: Record<string, unknown>): Stats {
  const stats = options?.bigint ? new BigIntStats() : new Stats();
  [
    stats.mode,
    stats.size,
    stats.ino,
    stats.dev,
    stats.nlink,
    stats.atimeMs,
    stats.mtimeMs,
    stats.ctimeMs,
    stats.birthtimeMs,
  ] = fields;
  stats.blocks = Math.ceil(stats.size / 4096) * 8;
  if (!options?.bigint) return stats;
  const nanoseconds = TIMES.map((time) => [`${time}Ns`, BigInt(Math.round(stats[`${time}Ms`] * 1000)) * 1000n]);
  return Object.assign(asBigInts(stats), Object.fromEntries(nanoseconds));
}

export function asBigInts<Numbers extends object>(numbers: Numbers): Numbers {
  const bigInts = Object.entries(numbers).map(([name, value]) => [name, BigInt(Math.trunc(value))]);
  return Object.assign(numbers, Object.fromEntries(bigInts));
}

export function direntFrom(name: string | Buffer, type: number, parentPath: string): Dirent {
  return new Dirent(name, DIRENT_TYPES.indexOf(type), parentPath);
}

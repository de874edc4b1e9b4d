import { inflateSync } from "node:zlib";
import { type Budget, corrupt, type GitFolder, unsupported } from "./folder.ts";

export interface GitObject {
  type: string;
  bytes: Buffer;
}

/** An object as a pack holds it: whole, or as a delta on the one at `base`. */
type Stored = GitObject & { base?: number };

const TYPES = ["", "commit", "tree", "blob", "tag", "", "offset-delta", "id-delta"];
const FANOUT_AT = 8;
const IDS_AT = FANOUT_AT + 256 * 4;
export const ID_BYTES = 20;
/** Most objects fit in this, with their header. */
const FIRST_READ_BYTES = 1024;

/** Reads git's two kinds of variable-length number. */
export class Cursor {
  readonly bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  byte(): number {
    return this.bytes[this.at++] ?? corrupt("the repository");
  }

  size(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  offset(): number {
    for (let value = -1; ; ) {
      const byte = this.byte();
      value = (value + 1) * 128 + (byte & 127);
      if (byte < 128) return value;
    }
  }
}

export function inflate(packed: Buffer, maxBytes: number, chunkSize?: number): Buffer {
  try {
    return inflateSync(packed, { maxOutputLength: maxBytes + 1, chunkSize });
  } catch {
    return corrupt("an object");
  }
}

export function applyDelta(base: Buffer, delta: Buffer, budget: Budget): Buffer {
  const cursor = new Cursor(delta);
  if (cursor.size() !== base.length) corrupt("a delta");
  const size = cursor.size();
  budget.admit(size);
  const result = Buffer.allocUnsafe(size);
  let filled = 0;
  const field = (present: number, bytes: number): number => {
    let value = 0;
    for (let n = 0; n < bytes; n++) if (present & (1 << n)) value += cursor.byte() * 256 ** n;
    return value;
  };
  while (cursor.at < delta.length) {
    const command = cursor.byte();
    if (command < 128) {
      filled += delta.copy(result, filled, cursor.at, cursor.at + command);
      cursor.at += command;
    } else {
      const start = field(command, 4);
      filled += base.copy(result, filled, start, start + (field(command >> 4, 3) || 0x10000));
    }
  }
  return filled === size ? result : corrupt("a delta");
}

/** One pack and its index. The pack itself is read an object at a time. */
export class Pack {
  readonly count: number;
  readonly #folder: GitFolder;
  readonly #name: string;
  readonly #index: Buffer;

  constructor(folder: GitFolder, name: string) {
    this.#folder = folder;
    this.#name = `${name}.pack`;
    this.#index = folder.read(`${name}.idx`) ?? Buffer.alloc(0);
    if (this.#index.toString("hex", 0, 8) !== "ff744f6300000002") unsupported("A pack index that is not version 2");
    this.count = this.#index.length < IDS_AT ? Infinity : this.#index.readUInt32BE(IDS_AT - 4);
    if (this.#index.length < IDS_AT + this.count * (ID_BYTES + 8)) corrupt(`${name}.idx`);
  }

  *idsStartingWith(prefix: string): Generator<string> {
    for (let n = this.#firstFrom(prefix); n < this.count && this.#id(n).startsWith(prefix); n++) yield this.#id(n);
  }

  offsetOf(id: string): number | undefined {
    const n = this.#firstFrom(id);
    if (n === this.count || this.#id(n) !== id) return undefined;
    const offsetsAt = IDS_AT + this.count * (ID_BYTES + 4);
    const offset = this.#index.readUInt32BE(offsetsAt + n * 4);
    if (offset < 2 ** 31) return offset;
    return Number(this.#index.readBigUInt64BE(offsetsAt + this.count * 4 + (offset - 2 ** 31) * 8));
  }

  read(offset: number): Stored {
    const cursor = new Cursor(this.#folder.readPart(this.#name, FIRST_READ_BYTES, offset));
    const first = cursor.byte();
    const type = TYPES[(first >> 4) & 7] || corrupt(this.#name);
    const size = (first & 15) + (first < 128 ? 0 : cursor.size() * 16);
    this.#folder.budget.admit(size);
    let base: number | undefined;
    if (type === "offset-delta") base = offset - cursor.offset();
    else if (type === "id-delta") {
      base = this.offsetOf(cursor.bytes.toString("hex", cursor.at, cursor.at + ID_BYTES)) ?? -1;
      cursor.at += ID_BYTES;
    }
    if (base !== undefined && !(base > 0)) corrupt(this.#name);
    // A pack does not say how long the deflated bytes are, but deflate adds less than this.
    const most = size + Math.ceil(size / 7) + 64;
    const packed =
      cursor.at + most <= FIRST_READ_BYTES
        ? cursor.bytes.subarray(cursor.at)
        : this.#folder.readPart(this.#name, most, offset + cursor.at);
    return { type, bytes: inflate(packed, size, size + 64), base };
  }

  #id(n: number): string {
    return this.#index.toString("hex", IDS_AT + n * ID_BYTES, IDS_AT + (n + 1) * ID_BYTES);
  }

  #firstFrom(prefix: string): number {
    const lead = Number.parseInt(prefix.slice(0, 8).padEnd(8, "0"), 16);
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const found = this.#index.readUInt32BE(IDS_AT + middle * ID_BYTES);
      if (found < lead || (found === lead && this.#id(middle) < prefix)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

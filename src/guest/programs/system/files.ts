import {
  CHARACTER_DEVICE,
  DIRECTORY,
  FIFO,
  FILE,
  type FileCalls,
  type FileOperations,
  O_APPEND,
  O_CREAT,
  O_EXCL,
  O_RDONLY,
  O_RDWR,
  O_TRUNC,
  O_WRONLY,
} from "../../../protocol/file-calls.ts";
import type { Failed } from "../../../protocol/file-errors.ts";
import { host } from "../../kernel.ts";
import { type Bytes, fromText, isAscii, isUtf8, toArray, toText } from "./bytes.ts";
import { descriptorNamed, deviceNames, isDevice, openDevice } from "./devices.ts";
import { refuse, SystemError, systemError, unlessFailed } from "./errors.ts";
import { installedType, programNames } from "./programs.ts";
import { quote } from "./quote.ts";
import { Stream } from "./streams.ts";
import { WorkingDirectory } from "./working-directory.ts";
import { admitWrite, countOpenToWrite } from "./writes.ts";

export interface Stat {
  /** `FILE`, `DIRECTORY`, `SYMLINK` and so on, from protocol/file-calls.ts. */
  type: number;
  /** The permission bits alone. */
  mode: number;
  size: number;
  ino: number;
  dev: number;
  nlink: number;
  atimeMs: number;
  mtimeMs: number;
  ctimeMs: number;
  birthtimeMs: number;
}

/** What a process resolves paths against. */
export interface FileContext {
  /** A path is absolute, with no symbolic link in it. */
  readonly cwd: Bytes | WorkingDirectory;
  readonly umask: number;
  readonly descriptors: ReadonlyMap<number, Stream>;
}

const FLAGS = {
  read: O_RDONLY,
  write: O_WRONLY | O_CREAT | O_TRUNC,
  append: O_WRONLY | O_CREAT | O_APPEND,
  create: O_WRONLY | O_CREAT | O_EXCL,
  update: O_RDWR | O_CREAT,
};
export type OpenMode = keyof typeof FLAGS;

const CHUNK_BYTES = 2 ** 18;

function call<Name extends keyof FileOperations>(
  name: Name,
  ...args: Parameters<FileOperations[Name]>
): ReturnType<FileOperations[Name]> {
  const answer: unknown = host("fs", name as keyof FileCalls, ...(args as Parameters<FileCalls[keyof FileCalls]>));
  if (typeof answer === "object" && answer !== null && "errno" in answer) {
    const { errno, reason } = answer as Failed;
    throw new SystemError(errno, reason && fromText(reason));
  }
  return answer as ReturnType<FileOperations[Name]>;
}

const change: typeof call = (name, ...args) => {
  admitWrite();
  return call(name, ...args);
};

/** The workbench writes a string as UTF-8, and a string crosses faster than an array. */
export const forWriting = (bytes: Bytes): string | Uint8Array => (isAscii(bytes) ? bytes : toArray(bytes));

function nameOf(path: Bytes): string {
  return isUtf8(path) ? toText(path) : refuse(`The file name ${quote(path)}, which is not UTF-8,`);
}

function statOf(target: string | number, follow: boolean): Stat {
  const [mode, size, ino, dev, nlink, atimeMs, mtimeMs, ctimeMs, birthtimeMs] = call("stat", target, follow);
  return { type: mode >> 12, mode: mode & 0o7777, size, ino, dev, nlink, atimeMs, mtimeMs, ctimeMs, birthtimeMs };
}

function specialStat(type: number): Stat {
  const now = Date.now();
  const times = { atimeMs: now, mtimeMs: now, ctimeMs: now, birthtimeMs: now };
  return { type, mode: type === FIFO ? 0o600 : 0o666, size: 0, ino: 0, dev: 0, nlink: 1, ...times };
}

export function statStream({ channel }: Stream): Stat {
  if (channel.handle !== undefined) return statOf(channel.handle, true);
  return specialStat(channel.kind === "pipe" ? FIFO : CHARACTER_DEVICE);
}

function isOpenFile({ channel: { handle, descriptor } }: Stream): boolean {
  return descriptor === undefined ? handle !== undefined : host("process", "kindOf", descriptor) === "file";
}

/** Where an open file is now, unless it has been removed. */
function pathOfStream({ channel: { handle, descriptor } }: Stream): string | undefined {
  if (descriptor !== undefined) return host("process", "pathOf", descriptor);
  return typeof handle === "number" ? call("pathOf", handle) : handle;
}

export function isSameFile(a: Stat, b: Stat): boolean {
  return (a.type === FILE || a.ino !== 0) && a.ino === b.ino && a.dev === b.dev;
}

/** A process's system calls. Paths are relative to its directory, and a failure is a `SystemError`. */
export class Files {
  readonly #place: FileContext;

  constructor(place: FileContext) {
    this.#place = place;
  }

  /** Also opens /dev/null, /dev/stdin, /dev/fd/N and the like. The caller closes it. */
  open(path: Bytes, mode: OpenMode = "read", permissions = 0o666): Stream {
    const absolute = this.#target(path);
    const held = this.#descriptor(absolute);
    const document = held?.channel.document;
    if (document) return Stream.of(document, { kind: "file", document });
    const special = held?.share() ?? openDevice(absolute);
    if (special) return special;
    const writes = mode !== "read";
    const handle = (writes ? change : call)("open", absolute, FLAGS[mode], permissions & ~this.#place.umask);
    if (writes) countOpenToWrite(1);
    const stream: Stream = new Stream({
      kind: "file",
      handle,
      read: () => call("readNextLatin1", handle, CHUNK_BYTES) || undefined,
      rewind: (length) => call("rewind", handle, length),
      write(bytes) {
        // Reading ahead has moved the position past where the write belongs.
        stream.rewind();
        call("write", handle, forWriting(bytes), -1);
      },
      close() {
        if (writes) countOpenToWrite(-1);
        call("close", handle);
      },
    });
    return stream;
  }

  /** Opens a file that is about to be read through. A small one takes one call, not four. */
  input(path: Bytes): Stream {
    const absolute = this.#absolute(path);
    if (absolute.startsWith("/dev/")) return this.open(path);
    const stream = new Stream({ kind: "file", handle: absolute, read: () => undefined });
    try {
      stream.unread(call("readLatin1", absolute, CHUNK_BYTES));
      return stream;
    } catch (thrown) {
      if (!["EFBIG", "EISDIR"].includes(systemError(thrown).code)) throw thrown;
      return this.open(path);
    }
  }

  /** A whole file, in one call if it is a regular one. */
  async read(path: Bytes): Promise<Bytes> {
    const absolute = this.#absolute(path);
    if (!absolute.startsWith("/dev/")) return call("readLatin1", absolute, Number.MAX_SAFE_INTEGER);
    using stream = this.open(path);
    return await stream.readAll();
  }

  async write(path: Bytes, bytes: Bytes, mode: OpenMode = "write", permissions = 0o666): Promise<void> {
    using stream = this.open(path, mode, permissions);
    await stream.write(bytes);
  }

  stat(path: Bytes, follow = true): Stat {
    const absolute = this.#absolute(path);
    const stream = this.#descriptor(absolute);
    if (stream) return statStream(stream);
    const installed = installedType(absolute);
    if (installed) return { ...specialStat(installed), mode: 0o555 };
    return isDevice(absolute) ? specialStat(CHARACTER_DEVICE) : statOf(absolute, follow);
  }

  /** As `stat`, but `undefined` for any failure. */
  find(path: Bytes, follow = true): Stat | undefined {
    return unlessFailed(() => this.stat(path, follow));
  }

  isDirectory(path: Bytes): boolean {
    return this.find(path)?.type === DIRECTORY;
  }

  /** `wanted` adds 4 to read, 2 to write and 1 to run. */
  canAccess(path: Bytes, wanted: number): boolean {
    const absolute = this.#absolute(path || "/dev/");
    if (absolute.startsWith("/dev/")) return !(wanted & 1) && this.find(path) !== undefined;
    if (installedType(absolute)) return !(wanted & 2);
    return host("fs", "access", absolute, wanted) === undefined;
  }

  /** In byte order, without `.` and `..`. */
  list(path: Bytes): { name: Bytes; type: number }[] {
    const folder = this.#absolute(path).replace(/\/\.?$/, "");
    if (folder === "/dev") return deviceNames().map((name) => ({ name, type: CHARACTER_DEVICE }));
    if (installedType(folder) === DIRECTORY) return programNames().map((name) => ({ name, type: FILE }));
    const listing = fromText(call("readdir", this.#absolute(path)));
    if (listing === "") return [];
    return listing.split("/").map((entry) => ({ name: entry.slice(1), type: Number.parseInt(entry.charAt(0), 16) }));
  }

  readlink(path: Bytes): Bytes {
    return fromText(call("readlink", this.#absolute(path)));
  }

  realpath(path: Bytes): Bytes {
    const absolute = this.#absolute(path);
    return installedType(absolute) ? absolute.replace(/\/$/, "") : fromText(call("realpath", absolute));
  }

  mkdir(path: Bytes, permissions = 0o777): void {
    change("mkdir", this.#absolute(path), permissions & ~this.#place.umask, false);
  }

  symlink(target: Bytes, path: Bytes): void {
    change("symlink", nameOf(target), this.#absolute(path));
  }

  rename(from: Bytes, to: Bytes): void {
    const real = (path: Bytes): Bytes => joinPath(this.realpath(dirName(path)), baseName(path));
    this.#directory.followRename(
      () => change("rename", this.#absolute(from), this.#absolute(to)),
      () => (this.find(from, false)?.type === DIRECTORY ? unlessFailed(() => [real(from), real(to)]) : undefined),
    );
  }

  /** The copy gets the source's permissions. */
  copy(from: Bytes, to: Bytes): void {
    change("copyFile", this.#target(from), this.#target(to), false);
  }

  unlink(path: Bytes): void {
    change("unlink", this.#absolute(path));
  }

  rmdir(path: Bytes): void {
    this.#directory.followRemoval(() => change("rmdir", this.#absolute(path)));
  }

  /** Removes everything at and under a path, or nothing. */
  removeTree(path: Bytes): void {
    this.#directory.followRemoval(() => change("removeTree", this.#absolute(path)));
  }

  chmod(path: Bytes, permissions: number): void {
    change("chmod", this.#target(path), permissions);
  }

  utimes(path: Bytes, atimeMs: number, mtimeMs: number, follow = true): void {
    change("utimes", this.#target(path), atimeMs, mtimeMs, follow);
  }

  /** Creates the file if it is missing. */
  truncate(path: Bytes, size: number): void {
    const handle = change("open", this.#target(path), O_WRONLY | O_CREAT, 0o666 & ~this.#place.umask);
    try {
      call("truncate", handle, size);
    } finally {
      call("close", handle);
    }
  }

  #absolute(path: Bytes): string {
    if (path === "") throw new SystemError("ENOENT");
    if (path.startsWith("/")) return nameOf(path);
    const { cwd } = this.#place;
    return nameOf(joinPath(typeof cwd === "string" ? cwd : cwd.baseOf(path), path));
  }

  /**
   * As on Linux, /dev/fd/N and its kin are links to the descriptor's file, if it has one. To open one opens that file
   * anew, with a position of its own, and may truncate it.
   */
  #target(path: Bytes): string {
    const absolute = this.#absolute(path);
    const stream = this.#descriptor(absolute);
    if (!stream || !isOpenFile(stream)) return absolute;
    const number = descriptorNamed(absolute);
    return (
      pathOfStream(stream) ?? refuse(`Opening ${path}, whose file was removed,`, `Use <&${number} or >&${number}.`)
    );
  }

  get #directory(): WorkingDirectory {
    const { cwd } = this.#place;
    return typeof cwd === "string" ? new WorkingDirectory(cwd) : cwd;
  }

  #descriptor(absolute: string): Stream | undefined {
    const number = descriptorNamed(absolute);
    const stream = number === undefined ? undefined : this.#place.descriptors.get(number);
    if (number !== undefined && !stream) throw new SystemError("ENOENT");
    return stream;
  }
}

export function joinPath(folder: Bytes, name: Bytes): Bytes {
  return folder.endsWith("/") ? folder + name : `${folder}/${name}`;
}

export function baseName(path: Bytes): Bytes {
  const trimmed = path.replace(/(?<=[^/])\/+$/, "");
  return /^\/+$/.test(trimmed) ? "/" : trimmed.slice(trimmed.lastIndexOf("/") + 1);
}

export function dirName(path: Bytes): Bytes {
  return path.replace(/\/*[^/]*\/*$/, "") || (path.startsWith("/") ? "/" : ".");
}

import fs from "node:fs";
import path from "node:path";
import { host } from "../../kernel.ts";
import { allocate, c, callback, copyIn, heap, put, textAt } from "./engine.ts";
import { SHM } from "./locks.ts";
import {
  catchUp,
  descriptorOf,
  files,
  indexes,
  isOnlyRead,
  noteVersion,
  OPEN,
  type OpenFile,
  openFile,
} from "./open-files.ts";

/** SQLite's files, on `node:fs`. The order of the methods below is that of the fields in sqlite3.h. */

const CODE = { ioError: 10, notFound: 12, cannotOpen: 14, shortRead: 522 };
const FCNTL_HAS_MOVED = 20;
const MAX_PATH_BYTES = 4096;
const POWERSAFE_OVERWRITE = 0x1000;
const UNIX_EPOCH_JULIAN_MS = 210_866_760_000_000;

/** SQLite reports only a code, so what the file system said is kept for the error's cause. */
export const failure: { cause?: unknown } = {};

function method<Args extends unknown[]>(
  signature: string,
  body: (...args: Args) => unknown,
  code = CODE.ioError,
): number {
  return callback(`i${signature}:i`, (...args) => {
    try {
      const result = body(...(args as unknown as Args));
      return typeof result === "number" ? result : 0;
    } catch (error) {
      failure.cause = error;
      return code;
    }
  });
}

function onFile<Args extends unknown[]>(signature: string, body: (file: OpenFile, ...args: Args) => unknown): number {
  return method(signature, (at: number, ...args: Args) => body(files.get(at) as OpenFile, ...args));
}

/** A method that must see what other processes have written. */
function onData<Args extends unknown[]>(
  signature: string,
  use: "reads" | "writes",
  body: (file: OpenFile, ...args: Args) => unknown,
): number {
  return onFile(signature, (file, ...args: Args) => {
    catchUp(file);
    const result = body(file, ...args);
    if (use === "writes") noteVersion(file);
    return result;
  });
}

function struct(...fields: number[]): number {
  const at = allocate(4 * fields.length);
  put(at, ...fields);
  return at;
}

const FILE_METHODS = struct(
  2,
  method("", (at: number) => {
    const file = files.get(at) as OpenFile;
    const { name, flags, fd, locks, database } = file;
    database?.files.delete(file);
    files.delete(at);
    locks.close();
    if (fd !== undefined) fs.closeSync(fd);
    if (flags & OPEN.deleteOnClose) fs.rmSync(name, { force: true });
  }),
  onData("iij", "reads", (file, at: number, length: number, position: bigint) => {
    const fd = descriptorOf(file);
    const read = fd === undefined ? 0 : fs.readSync(fd, heap(), at, length, Number(position));
    if (read === length) return 0;
    heap().fill(0, at + read, at + length);
    return CODE.shortRead;
  }),
  onData("iij", "writes", (file, at: number, length: number, position: bigint) => {
    fs.writeSync(descriptorOf(file, true) as number, heap(), at, length, Number(position));
  }),
  onData(
    "j",
    "writes",
    (file, size: bigint) => descriptorOf(file) !== undefined && fs.ftruncateSync(file.fd as number, Number(size)),
  ),
  // Nothing reaches a disk before the commit, which flushes it.
  onFile("i", () => {}),
  onFile("i", (file, at: number) => {
    const fd = descriptorOf(file);
    heap().writeBigInt64LE(BigInt(fd === undefined ? 0 : fs.fstatSync(fd).size), at);
  }),
  onData("i", "reads", ({ locks }, level: number) => locks.lock(level)),
  onFile("i", ({ locks }, level: number) => locks.unlock(level)),
  onFile("i", ({ locks }, at: number) => put(at, Number(locks.isReserved))),
  // The last connection to close empties the log into the database, unless it hears that the file has moved. A log
  // that the run only read is left alone in this way: a program outside may still be writing to it.
  onFile("ii", (file, request: number, at: number) =>
    request === FCNTL_HAS_MOVED ? put(at, Number(isOnlyRead(file))) : CODE.notFound,
  ),
  onFile("", () => 4096),
  onFile("", () => POWERSAFE_OVERWRITE),
  onData("iiii", "writes", (file, region: number, size: number, extend: number, at: number) => {
    const index = indexes.get(file.name) ?? { regions: [], users: new Set() };
    indexes.set(file.name, index);
    index.users.add(file);
    while (extend && index.regions.length <= region) {
      const start = allocate(size);
      heap().fill(0, start, start + size);
      index.regions.push(start);
    }
    put(at, index.regions[region] ?? 0);
  }),
  onFile("iii", (file, first: number, count: number, flags: number) => {
    if (!(flags & SHM.unlock)) catchUp(file);
    return file.locks.lockIndex(first, count, flags);
  }),
  callback("i:", () => {}),
  onFile("i", (file) => {
    const index = indexes.get(file.name);
    if (!index?.users.delete(file) || index.users.size > 0) return;
    for (const region of index.regions) c.free(region);
    indexes.delete(file.name);
    noteVersion(file);
  }),
);

function fullPath(name: string): string {
  const absolute = path.resolve(name);
  return fs.existsSync(absolute) ? fs.realpathSync(absolute) : absolute;
}

const VFS = struct(
  ...[2, 4, MAX_PATH_BYTES, 0, copyIn("workbench")[0], 0],
  method(
    "iiii",
    (_: number, name: number, at: number, flags: number, granted: number) => {
      put(at, 0);
      const file = openFile(name ? textAt(name) : `/tmp/sqlite-${crypto.randomUUID()}`, flags);
      files.set(at, file);
      if (flags & OPEN.main) file.database?.files.add(file);
      put(at, FILE_METHODS);
      if (granted) put(granted, file.flags);
    },
    CODE.cannotOpen,
  ),
  method("ii", (_: number, name: number) => fs.rmSync(textAt(name), { force: true })),
  method("iii", (_: number, name: number, _mode: number, at: number) => {
    put(at, Number(fs.existsSync(textAt(name)) && fs.statSync(textAt(name)).size > 0));
  }),
  method("iii", (_: number, name: number, room: number, at: number) => {
    const full = Buffer.from(`${fullPath(textAt(name))}\0`);
    return full.length > room ? CODE.cannotOpen : heap().set(full, at);
  }),
  // No extension is loaded.
  ...[0, 0, 0, 0],
  method("ii", (_: number, length: number, at: number) => heap().set(host("codec", "random", length), at)),
  // With one thread, nothing could change during a sleep.
  method("i", (_: number, microseconds: number) => microseconds),
  0,
  method("ii", () => {}),
  method("i", (_: number, at: number) => void heap().writeBigInt64LE(BigInt(UNIX_EPOCH_JULIAN_MS + Date.now()), at)),
);

c.initialize();
c.vfs_register(VFS, 1);

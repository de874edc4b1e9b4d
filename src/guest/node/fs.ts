import { load } from "../kernel.ts";
import { callable } from "./shared/callable.ts";
import { errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { PROMISIFIED } from "./shared/symbols.ts";

/** Each operation is written once, in its synchronous form, in a unit that loads when a script first calls it. */

type FsFunction = ((...args: unknown[]) => unknown) & { native?: FsFunction; [PROMISIFIED]?: FsFunction };

const callbacks = (): Units["fs/callbacks"] => load("fs/callbacks");
const streams = (): Record<"ReadStream" | "WriteStream", unknown> => load("fs/streams");
const shapes = (): Units["fs/stats"] => load("fs/stats");
const constants = (): Record<string, number> => load("fs/constants").constants;

function call(unit: keyof Units, name: string, args: unknown[]): unknown {
  return Reflect.get(load(unit), name)(...args);
}

function callBack(unit: keyof Units, name: string, args: unknown[]): void {
  callbacks().withCallback(name, Reflect.get(load(unit), name), args);
}

// Scripts also call these two with `new`.
function createReadStream(...args: unknown[]): unknown {
  return Reflect.construct(fs.ReadStream as FsFunction, args);
}

function createWriteStream(...args: unknown[]): unknown {
  return Reflect.construct(fs.WriteStream as FsFunction, args);
}

/** As in Node, it throws where it might be expected to reject. */
function openAsBlob(path: unknown, options?: { type?: string }): Promise<Blob> {
  const { pathOf, readFile } = load("fs/common");
  const Tracked = load("kernel/promises").Promise as unknown as PromiseConstructor;
  try {
    return Tracked.resolve(new Blob([readFile(pathOf(path)) as Uint8Array], options));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw errors().coded(TypeError, "ERR_INVALID_ARG_VALUE", "Unable to open file as blob");
  }
}

// Written out, because only a literal key names a function for free. With no prototype, V8 makes the object a hash
// table at once, in half the time that a shape for each key would take.
const forms: Record<string, FsFunction> = {
  __proto__: null as never,
  access: (...args) => callBack("fs/common", "access", args),
  accessSync: (...args) => call("fs/common", "access", args),
  appendFile: (...args) => callBack("fs/common", "appendFile", args),
  appendFileSync: (...args) => call("fs/common", "appendFile", args),
  copyFile: (...args) => callBack("fs/common", "copyFile", args),
  copyFileSync: (...args) => call("fs/common", "copyFile", args),
  exists: (...args) => callBack("fs/common", "exists", args),
  existsSync: (...args) => call("fs/common", "exists", args),
  fstat: (...args) => callBack("fs/common", "fstat", args),
  fstatSync: (...args) => call("fs/common", "fstat", args),
  lstat: (...args) => callBack("fs/common", "lstat", args),
  lstatSync: (...args) => call("fs/common", "lstat", args),
  mkdir: (...args) => callBack("fs/common", "mkdir", args),
  mkdirSync: (...args) => call("fs/common", "mkdir", args),
  readdir: (...args) => callBack("fs/common", "readdir", args),
  readdirSync: (...args) => call("fs/common", "readdir", args),
  readFile: (...args) => callBack("fs/common", "readFile", args),
  readFileSync: (...args) => call("fs/common", "readFile", args),
  rename: (...args) => callBack("fs/common", "rename", args),
  renameSync: (...args) => call("fs/common", "rename", args),
  rm: (...args) => callBack("fs/common", "rm", args),
  rmSync: (...args) => call("fs/common", "rm", args),
  rmdir: (...args) => callBack("fs/common", "rmdir", args),
  rmdirSync: (...args) => call("fs/common", "rmdir", args),
  stat: (...args) => callBack("fs/common", "stat", args),
  statSync: (...args) => call("fs/common", "stat", args),
  unlink: (...args) => callBack("fs/common", "unlink", args),
  unlinkSync: (...args) => call("fs/common", "unlink", args),
  writeFile: (...args) => callBack("fs/common", "writeFile", args),
  writeFileSync: (...args) => call("fs/common", "writeFile", args),
  close: (...args) => callBack("fs/descriptors", "close", args),
  closeSync: (...args) => call("fs/descriptors", "close", args),
  fdatasync: (...args) => callBack("fs/descriptors", "fdatasync", args),
  fdatasyncSync: (...args) => call("fs/descriptors", "fdatasync", args),
  fsync: (...args) => callBack("fs/descriptors", "fsync", args),
  fsyncSync: (...args) => call("fs/descriptors", "fsync", args),
  ftruncate: (...args) => callBack("fs/descriptors", "ftruncate", args),
  ftruncateSync: (...args) => call("fs/descriptors", "ftruncate", args),
  open: (...args) => callBack("fs/descriptors", "open", args),
  openSync: (...args) => call("fs/descriptors", "open", args),
  read: (...args) => callBack("fs/descriptors", "read", args),
  readSync: (...args) => call("fs/descriptors", "read", args),
  readv: (...args) => callBack("fs/descriptors", "readv", args),
  readvSync: (...args) => call("fs/descriptors", "readv", args),
  truncate: (...args) => callBack("fs/descriptors", "truncate", args),
  truncateSync: (...args) => call("fs/descriptors", "truncate", args),
  write: (...args) => callBack("fs/descriptors", "write", args),
  writeSync: (...args) => call("fs/descriptors", "write", args),
  writev: (...args) => callBack("fs/descriptors", "writev", args),
  writevSync: (...args) => call("fs/descriptors", "writev", args),
  chmod: (...args) => callBack("fs/metadata", "chmod", args),
  chmodSync: (...args) => call("fs/metadata", "chmod", args),
  chown: (...args) => callBack("fs/metadata", "chown", args),
  chownSync: (...args) => call("fs/metadata", "chown", args),
  fchmod: (...args) => callBack("fs/metadata", "fchmod", args),
  fchmodSync: (...args) => call("fs/metadata", "fchmod", args),
  fchown: (...args) => callBack("fs/metadata", "fchown", args),
  fchownSync: (...args) => call("fs/metadata", "fchown", args),
  futimes: (...args) => callBack("fs/metadata", "futimes", args),
  futimesSync: (...args) => call("fs/metadata", "futimes", args),
  lchown: (...args) => callBack("fs/metadata", "lchown", args),
  lchownSync: (...args) => call("fs/metadata", "lchown", args),
  link: (...args) => callBack("fs/metadata", "link", args),
  linkSync: (...args) => call("fs/metadata", "link", args),
  lutimes: (...args) => callBack("fs/metadata", "lutimes", args),
  lutimesSync: (...args) => call("fs/metadata", "lutimes", args),
  mkdtemp: (...args) => callBack("fs/metadata", "mkdtemp", args),
  mkdtempSync: (...args) => call("fs/metadata", "mkdtemp", args),
  readlink: (...args) => callBack("fs/metadata", "readlink", args),
  readlinkSync: (...args) => call("fs/metadata", "readlink", args),
  realpath: (...args) => callBack("fs/metadata", "realpath", args),
  realpathSync: (...args) => call("fs/metadata", "realpath", args),
  statfs: (...args) => callBack("fs/metadata", "statfs", args),
  statfsSync: (...args) => call("fs/metadata", "statfs", args),
  symlink: (...args) => callBack("fs/metadata", "symlink", args),
  symlinkSync: (...args) => call("fs/metadata", "symlink", args),
  utimes: (...args) => callBack("fs/metadata", "utimes", args),
  utimesSync: (...args) => call("fs/metadata", "utimes", args),
  cp: (...args) => callBack("fs/copy", "cp", args),
  cpSync: (...args) => call("fs/copy", "cp", args),
  opendir: (...args) => callBack("fs/dir", "opendir", args),
  opendirSync: (...args) => call("fs/dir", "opendir", args),
  glob: (...args) => callBack("fs/glob", "glob", args),
  globSync: (...args) => call("fs/glob", "glob", args),
  mkdtempDisposableSync: (...args) => call("fs/metadata", "mkdtempDisposable", args),
  watch: (...args) => call("fs/watch", "watch", args),
  watchFile: (...args) => call("fs/watch", "watchFile", args),
  unwatchFile: (...args) => call("fs/watch", "unwatchFile", args),
  _toUnixTimestamp: (...args) => call("fs/metadata", "secondsOf", args),
};
for (const name of ["exists", "read", "readv", "write", "writev"]) {
  const form = forms[name] as FsFunction;
  form[PROMISIFIED] = (...args) => callbacks().promisified(name, form, args);
}
(forms.realpathSync as FsFunction).native = (...args) => call("fs/metadata", "nativeRealpath", args);
(forms.realpath as FsFunction).native = (...args) => callBack("fs/metadata", "nativeRealpath", args);

Object.assign(Object.setPrototypeOf(forms, Object.prototype), {
  createReadStream,
  createWriteStream,
  openAsBlob,
  // Only macOS has these.
  lchmod: undefined,
  lchmodSync: undefined,
  Utf8Stream: function Utf8Stream(): never {
    throw errors().unavailable("fs.Utf8Stream", "Use createWriteStream.");
  },
});
for (const name of ["F_OK", "R_OK", "W_OK", "X_OK"]) {
  const get = (): number | undefined => {
    load("node/shared/warnings").warn(`fs.${name} is deprecated, use fs.constants.${name} instead`, "DEP0176");
    return constants()[name];
  };
  Object.defineProperty(forms, name, { get });
}

const fs = withLazy(forms, {
  constants,
  promises: () => load("node/fs.promises"),
  Stats: () => callable(shapes().Stats, ["fs.Stats", "DEP0180"]),
  Dirent: () => shapes().Dirent,
  Dir: () => load("fs/dir").Dir,
  ReadStream: () => streams().ReadStream,
  WriteStream: () => streams().WriteStream,
  FileReadStream: () => streams().ReadStream,
  FileWriteStream: () => streams().WriteStream,
});

export default fs;

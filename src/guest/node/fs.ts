import { load } from "../kernel.ts";
import { callable } from "./shared/callable.ts";
import { errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { PROMISIFIED } from "./shared/symbols.ts";

/** Each operation is written once, in its synchronous form, in a unit that loads when a script first calls it. */

type FsFunction = ((...args: unknown[]) => unknown) & { native?: FsFunction; [PROMISIFIED]?: FsFunction };

const OPERATIONS = {
  "fs/common":
    "access appendFile copyFile exists fstat lstat mkdir readdir readFile rename rm rmdir stat unlink writeFile",
  "fs/descriptors": "close fdatasync fsync ftruncate open read readv truncate write writev",
  "fs/metadata":
    "chmod chown fchmod fchown futimes lchown link lutimes mkdtemp readlink realpath statfs symlink utimes",
  "fs/copy": "cp",
  "fs/dir": "opendir",
  "fs/glob": "glob",
};

const callbacks = (): Units["fs/callbacks"] => load("fs/callbacks");
const streams = (): Record<"ReadStream" | "WriteStream", unknown> => load("fs/streams");
const shapes = (): Units["fs/stats"] => load("fs/stats");
const constants = (): Record<string, number> => load("fs/constants").constants;

function syncForm(unit: keyof Units, name: string): FsFunction {
  let operation: FsFunction | undefined;
  return (...args) => {
    operation ??= Reflect.get(load(unit), name) as FsFunction;
    return operation(...args);
  };
}

function callbackForm(name: string, operation: FsFunction): FsFunction {
  return (...args) => callbacks().withCallback(name, operation, args);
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

const forms: Record<string, FsFunction> = {};
for (const [unit, names] of Object.entries(OPERATIONS)) {
  for (const name of names.split(" ")) {
    const operation = syncForm(unit as keyof Units, name);
    forms[name] = callbackForm(name, operation);
    forms[`${name}Sync`] = operation;
  }
}
for (const name of ["exists", "read", "readv", "write", "writev"]) {
  const form = forms[name] as FsFunction;
  form[PROMISIFIED] = (...args) => callbacks().promisified(name, form, args);
}
const nativeRealpath = syncForm("fs/metadata", "nativeRealpath");
(forms.realpathSync as FsFunction).native = nativeRealpath;
(forms.realpath as FsFunction).native = callbackForm("realpath", nativeRealpath);

Object.assign(forms, {
  mkdtempDisposableSync: syncForm("fs/metadata", "mkdtempDisposable"),
  createReadStream,
  createWriteStream,
  openAsBlob,
  watch: syncForm("fs/watch", "watch"),
  watchFile: syncForm("fs/watch", "watchFile"),
  unwatchFile: syncForm("fs/watch", "unwatchFile"),
  _toUnixTimestamp: syncForm("fs/metadata", "secondsOf"),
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

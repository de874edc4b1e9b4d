import { checkNotAborted, promised, signalIn } from "../fs/async.ts";
import * as common from "../fs/common.ts";
import { load } from "../kernel.ts";
import { errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";

const descriptors = (): Units["fs/descriptors"] => load("fs/descriptors");
const metadata = (): Units["fs/metadata"] => load("fs/metadata");

/** A file handle stands for its descriptor. */
function fileOf(file: unknown): unknown {
  return (file as { fd?: number } | undefined)?.fd ?? file;
}

/** Only this form takes an iterable or a stream for its data. */
async function put(name: "writeFile" | "appendFile", args: unknown[]): Promise<void> {
  const [file, data, given] = [fileOf(args[0]), args[1], args[2]];
  const signal = signalIn(name, args);
  const whole = name === "writeFile" ? common.writeFile : common.appendFile;
  const isPieces =
    typeof data === "object" &&
    data &&
    !ArrayBuffer.isView(data) &&
    (Symbol.iterator in data || Symbol.asyncIterator in data);
  if (!isPieces) return promised(() => whole(file, data, given), signal);
  const { encoding, flag, mode } = common.optionsOf(given);
  const open = (): number => descriptors().open(file, flag ?? (name === "writeFile" ? "w" : "a"), mode);
  const fd = typeof file === "number" ? file : await promised(open, signal);
  try {
    for await (const piece of data as AsyncIterable<unknown>) {
      checkNotAborted(signal);
      common.writeFile(fd, piece, { encoding });
    }
    checkNotAborted(signal);
  } finally {
    if (fd !== file) descriptors().close(fd);
  }
}

function call(unit: keyof Units, name: string, args: unknown[]): Promise<unknown> {
  return promised(() => Reflect.get(load(unit), name)(...args));
}

const promises: Record<string, (...args: never[]) => unknown> = {
  access: (...args) => call("fs/common", "access", args),
  copyFile: (...args) => call("fs/common", "copyFile", args),
  lstat: (...args) => call("fs/common", "lstat", args),
  mkdir: (...args) => call("fs/common", "mkdir", args),
  rename: (...args) => call("fs/common", "rename", args),
  rm: (...args) => call("fs/common", "rm", args),
  rmdir: (...args) => call("fs/common", "rmdir", args),
  stat: (...args) => call("fs/common", "stat", args),
  unlink: (...args) => call("fs/common", "unlink", args),
  truncate: (...args) => call("fs/descriptors", "truncate", args),
  chmod: (...args) => call("fs/metadata", "chmod", args),
  chown: (...args) => call("fs/metadata", "chown", args),
  lchown: (...args) => call("fs/metadata", "lchown", args),
  link: (...args) => call("fs/metadata", "link", args),
  lutimes: (...args) => call("fs/metadata", "lutimes", args),
  mkdtemp: (...args) => call("fs/metadata", "mkdtemp", args),
  readlink: (...args) => call("fs/metadata", "readlink", args),
  statfs: (...args) => call("fs/metadata", "statfs", args),
  symlink: (...args) => call("fs/metadata", "symlink", args),
  utimes: (...args) => call("fs/metadata", "utimes", args),
  opendir: (...args) => call("fs/dir", "opendir", args),
  readFile: (...args: unknown[]) =>
    promised(() => common.readFile(fileOf(args[0]), args[1]), signalIn("readFile", args)),
  writeFile: (...args: unknown[]) => put("writeFile", args),
  appendFile: (...args: unknown[]) => put("appendFile", args),
  readdir: (path: unknown, options: unknown) => promised(() => common.readdir(path, options, "promise")),
  realpath: (path: unknown, options: unknown) => promised(() => metadata().nativeRealpath(path, options)),
  cp: (from: unknown, to: unknown, options: unknown) => load("fs/copy").cpLater(from, to, options),

  async open(path: unknown, flags: unknown, mode: unknown): Promise<unknown> {
    const { FileHandle } = load("fs/handle");
    return new FileHandle(await promised(() => descriptors().open(path, flags, mode)));
  },
  async *glob(pattern: unknown, options: unknown): AsyncGenerator<unknown> {
    yield* await promised(() => load("fs/glob").globLater(pattern, options));
  },
  async mkdtempDisposable(prefix: unknown, options: unknown): Promise<AsyncDisposable & object> {
    const folder = await promised(() => metadata().mkdtempDisposable(prefix, options));
    const remove = (): Promise<void> => promised(folder.remove);
    return Object.assign({ path: folder.path, remove }, { [Symbol.asyncDispose]: remove });
  },
  async lchmod(): Promise<never> {
    throw errors().coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "The lchmod() method is not implemented");
  },
  watch: (path: unknown, options?: common.FsOptions) => load("fs/watch").changes(path, options),
};

export default withLazy(promises, {
  constants: () => load("fs/constants").constants,
});

import type { ErrnoCode } from "../../../protocol/file-errors.ts";
import type { Bytes } from "./bytes.ts";

/**
 * A usage that the real program has and ours lacks. It ends the whole call, reaches the model past any redirection,
 * and keeps none of the call's changes. Never catch it.
 */
export class Unsupported extends Error {}

/** `what` starts with the command, as in "sed: the e command". `instead` is a sentence on what to use. */
export function refuse(what: Bytes, instead?: string): never {
  throw new Unsupported(`${what} is not supported in this shell.${instead ? ` ${instead}` : ""}`);
}

/** An error that the real program has too. The shell prints `NAME: message`, and the command exits with `status`. */
export class Failure extends Error {
  readonly status: number;

  constructor(message: Bytes, status = 1) {
    super(message);
    this.status = status;
  }
}

/** Throws a `Failure`, where an expression is wanted. */
export function fail(message: Bytes, status = 1): never {
  throw new Failure(message, status);
}

/** The answer to `--help`, which goes to standard output. */
export class Usage extends Failure {}

const STRERROR: Record<ErrnoCode, string> = {
  EPERM: "Operation not permitted",
  ENOENT: "No such file or directory",
  EIO: "Input/output error",
  ENXIO: "No such device or address",
  EBADF: "Bad file descriptor",
  EACCES: "Permission denied",
  EBUSY: "Device or resource busy",
  EEXIST: "File exists",
  ENOTDIR: "Not a directory",
  EISDIR: "Is a directory",
  EINVAL: "Invalid argument",
  EMFILE: "Too many open files",
  EFBIG: "File too large",
  ESPIPE: "Illegal seek",
  EROFS: "Read-only file system",
  EPIPE: "Broken pipe",
  ENAMETOOLONG: "File name too long",
  ENOTEMPTY: "Directory not empty",
  ELOOP: "Too many levels of symbolic links",
  EILSEQ: "Invalid or incomplete multibyte or wide character",
  ENOTSUP: "Operation not supported",
};

/** A file call that failed. Its message is the C library's, and then the reason if Linux would not have failed. */
export class SystemError extends Failure {
  readonly code: ErrnoCode;

  constructor(code: ErrnoCode, reason?: Bytes) {
    super(reason === undefined ? STRERROR[code] : `${STRERROR[code]} (${reason})`);
    this.code = code;
  }
}

/** For a `catch`: gives a `SystemError` back, and throws anything else again. */
export function systemError(thrown: unknown): SystemError {
  if (thrown instanceof SystemError) return thrown;
  throw thrown;
}

/** Gives `undefined` if a file call fails. */
export function unlessFailed<Result>(call: () => Result): Result | undefined {
  try {
    return call();
  } catch (thrown) {
    return void systemError(thrown);
  }
}

/** Ends the command with `what: reason` if a file call fails, at once or later. */
export function insist<Result>(what: Bytes, call: () => Result, status = 1): Result {
  const explain = (thrown: unknown): never => fail(`${what}: ${systemError(thrown).message}`, status);
  try {
    const result = call();
    return result instanceof Promise ? (result.catch(explain) as Result) : result;
  } catch (thrown) {
    return explain(thrown);
  }
}

/** For a `catch`: ends the command with the status for a program that is missing, or that cannot be run. */
export function cannotRun(what: Bytes, thrown: unknown): never {
  const { code, message } = systemError(thrown);
  fail(`${what}: ${message}`, code === "ENOENT" ? 127 : 126);
}

export const SIGPIPE = 13;

/** Ends a process as a signal does, such as when it writes to a pipe that has no reader. Never catch it. */
export class Killed {
  readonly signal: number;

  constructor(signal: number) {
    this.signal = signal;
  }
}

/** Ends a shell, or a program that is built for WebAssembly, with a status. */
export class Exit {
  readonly status: number;

  constructor(status: number) {
    this.status = status;
  }
}

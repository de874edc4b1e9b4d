import { describeFailure, ERRNOS, type ErrnoCode, type Failed } from "../../protocol/file-errors.ts";
import { coded, withDeepStack } from "../node/shared/errors.ts";

export function systemError(failed: Failed, call: string, givenPath?: string, dest?: string): NodeJS.ErrnoException {
  // A step after the file was opened knows only its descriptor.
  const [syscall, path] = failed.syscall ? [failed.syscall] : [call, givenPath];
  const error = withDeepStack(() => new Error(describeFailure(failed, syscall, path, dest)));
  Object.assign(error, { errno: -ERRNOS[failed.errno][0], code: failed.errno, syscall });
  return Object.assign(error, path === undefined ? {} : { path }, dest === undefined ? {} : { dest });
}

/** The errors that Node words itself, for `rm` and `cp`. */
export function nodeError(
  code: string,
  summary: string,
  info: { code: ErrnoCode; message: string; path: string; syscall: string },
): Error {
  const { message, path, syscall } = info;
  const errno = ERRNOS[info.code][0];
  const error = coded(Error, code, `${summary}: ${syscall} returned ${info.code} (${message}) ${path}`, "SystemError");
  Object.defineProperty(error, "name", { value: "SystemError", writable: true, configurable: true });
  return Object.assign(error, {
    info: syscall === "rm" ? { ...info, errno } : { message, path, syscall, errno, code: info.code },
    errno,
    syscall,
    path,
  });
}

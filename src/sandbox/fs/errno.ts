import type { ErrnoCode, Failed } from "../../protocol/file-errors.ts";

/** Thrown inside the workbench and returned at its edge. Not an `Error`, whose stack would cost more than the call. */
export class Errno implements Failed {
  readonly errno: ErrnoCode;
  readonly reason: string | undefined;
  readonly syscall: string | undefined;

  constructor(errno: ErrnoCode, reason?: string, syscall?: string) {
    this.errno = errno;
    this.reason = reason;
    this.syscall = syscall;
  }
}

export function fail(errno: ErrnoCode, reason?: string): never {
  throw new Errno(errno, reason);
}

/** Gives nothing where `look` fails. Whatever ends the run still passes through. */
export function quietly<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (thrown) {
    if (thrown instanceof Errno) return undefined;
    throw thrown;
  }
}

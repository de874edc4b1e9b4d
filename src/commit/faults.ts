import { getSystemErrorMessage } from "node:util";
import { WrongBytes } from "../ledger/bodies.ts";
import { messageOf } from "../protocol/errors.ts";
import { printableLine } from "../util/printable.ts";
import { withoutFullStop } from "../util/words.ts";

/** A path that changed between its inspection and its turn. */
export class ChangedMeanwhile extends Error {
  constructor(path: string) {
    super(`${printableLine(path)} changed while it was being committed`);
  }
}

/** SQLite databases that could not be locked. */
export class DatabasesInUse extends Error {
  readonly paths: readonly string[];

  constructor(paths: readonly string[]) {
    super("A SQLite database is in use");
    this.paths = paths;
  }
}

/** The system's own message names a temporary file, which would mean nothing to the reader. */
export function faultAt(path: string, error: unknown): unknown {
  if (error instanceof WrongBytes) return new ChangedMeanwhile(path);
  const { errno, code } = error as NodeJS.ErrnoException;
  if (errno === undefined && code === undefined) return error;
  const cause = errno === undefined ? messageOf(error) : `${getSystemErrorMessage(errno)} (${code})`;
  return new Error(`Cannot change ${printableLine(path)}: ${withoutFullStop(cause)}`, { cause: error });
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** What `work` gives, or nothing if it fails with one of `codes`. */
export function unless<T>(codes: readonly string[], work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

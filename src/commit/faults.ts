import { getSystemErrorMessage } from "node:util";
import { messageOf } from "../protocol/errors.ts";
import { printableLine } from "../protocol/printable.ts";

/** A path that changed between its inspection and its turn. */
export class ChangedMeanwhile extends Error {
  readonly path: string;

  constructor(path: string) {
    super(`${printableLine(path)} changed while it was being committed`);
    this.path = path;
  }
}

/** The system's own message names a temporary file, which would mean nothing to the reader. */
export function faultAt(path: string, error: unknown): unknown {
  const { errno, code } = error as NodeJS.ErrnoException;
  if (errno === undefined && code === undefined) return error;
  const cause = errno === undefined ? messageOf(error) : `${getSystemErrorMessage(errno)} (${code})`;
  return new Error(`Cannot change ${printableLine(path)}: ${cause.replace(/\.$/, "")}`, { cause: error });
}

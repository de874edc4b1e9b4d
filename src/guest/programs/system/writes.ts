import type { Unsupported } from "./errors.ts";

/**
 * After a program turns out to be missing, the call may go on looking, but nothing that it writes can be trusted:
 * `prettier a > b; mv b a` would empty the file.
 */
let barrier: Unsupported | undefined;
let filesOpenToWrite = 0;

/** Throws `refusal` at the next change to a file, or now if a file is open to be written. */
export function forbidWrites(refusal: Unsupported): void {
  if (filesOpenToWrite > 0) throw refusal;
  barrier ??= refusal;
}

export function admitWrite(): void {
  if (barrier) throw barrier;
}

export function countOpenToWrite(more: 1 | -1): void {
  filesOpenToWrite += more;
}

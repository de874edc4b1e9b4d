import type { Bytes } from "../../system.ts";

/** The longest command line that GNU's `find` and `xargs` build. */
export const COMMAND_BYTES = 131_072;

export const sizeOf = (argv: readonly Bytes[]): number => argv.reduce((size, word) => size + word.length + 1, 0);

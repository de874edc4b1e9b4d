import type { Bytes } from "../../system.ts";

/** Each line with its line feed, which only the last can lack. */
export const linesOf = (text: Bytes): Bytes[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

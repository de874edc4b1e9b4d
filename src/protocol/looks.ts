import { DIRECTORY } from "./file-calls.ts";

/**
 * Something that a run learned about the disk, as text that is equal for as long as it holds.
 *
 * | Aspect | Value |
 * |---|---|
 * | `type` | `mode >> 12` as a hex digit, or `ABSENT` |
 * | `stats` | `statsValue` |
 * | `target` | Where a link leads |
 * | `entries` | `entriesValue` |
 * | `digest` | The digest of a file that a later run found with other bytes |
 */
export type Look = [aspect: (typeof ASPECTS)[number], path: string, value: string];

export const ASPECTS = ["type", "stats", "target", "entries", "digest"] as const;
export const ABSENT = "";

export function lookKey([aspect, path]: Look): string {
  return `${aspect} ${path}`;
}

/** A folder's size and time follow its entries, which count only if it is listed. */
export function statsValue({ mode, size, mtimeMs }: { mode: number; size: number; mtimeMs: number }): string {
  return mode >> 12 === DIRECTORY ? `${mode}` : `${mode} ${size} ${mtimeMs}`;
}

/** Each entry is its type as a hex digit, and then its name. Their order means nothing. */
export function entriesValue(entries: Iterable<{ name: string; type: number }>): string {
  return Array.from(entries, ({ name, type }) => type.toString(16) + name).join("/");
}

/** The type of each entry, by its name. */
export function parseEntries(value: string): Map<string, number> {
  const entries = value === "" ? [] : value.split("/");
  return new Map(entries.map((entry) => [entry.slice(1), Number.parseInt(entry.charAt(0), 16)]));
}

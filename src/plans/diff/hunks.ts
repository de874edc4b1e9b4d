import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { asBuffer } from "../../util/bytes.ts";

export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** Each starts with a space, `-`, `+`, or `\` for a missing final newline. They are a guest's text. */
  lines: string[];
}

export interface Diff {
  hunks: Hunk[];
  /** Why there are no hunks although the bytes differ, and the same in a sentence. */
  omitted?: "binary" | "withheld" | "too-large" | "unavailable";
  note?: string;
}

export const TIME_FOR_FILE_MS = 250;
const NO_NEWLINE = "\\ No newline at end of file";

/** A file's exact text, or nothing if it is binary. */
export function textOf(bytes: Uint8Array): string | undefined {
  if (bytes.includes(0) || !isUtf8(bytes)) return undefined;
  return asBuffer(bytes).toString();
}

/** When time runs short the hunks are coarser, but still right. `deadline` is on the clock of `performance.now`. */
export function hunksBetween(before: string, after: string, deadline: number): Hunk[] {
  const timeMs = Math.min(TIME_FOR_FILE_MS, deadline - performance.now());
  return exactHunks(before, after, timeMs) ?? [replacement(before, after)];
}

/** Nothing if the lines cannot be matched within `timeout` milliseconds. */
export function exactHunks(before: string, after: string, timeout: number): Hunk[] | undefined {
  if (before === after) return [];
  if (before === "" || after === "") return [replacement(before, after)];
  if (timeout <= 0) return undefined;
  return structuredPatch("", "", before, after, undefined, undefined, { context: 3, timeout })?.hunks;
}

export function replacement(before: string, after: string): Hunk {
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [removed, added] = [linesOf(before), linesOf(after)];
  const marked = (lines: string[], mark: string): string[] =>
    lines.flatMap((line) => (line.endsWith("\n") ? mark + line.slice(0, -1) : [mark + line, NO_NEWLINE]));
  return {
    oldStart: Math.min(1, removed.length),
    oldLines: removed.length,
    newStart: Math.min(1, added.length),
    newLines: added.length,
    lines: marked(removed, "-").concat(marked(added, "+")),
  };
}

export function formatHunks(hunks: readonly Hunk[]): string {
  return hunks
    .map(
      (hunk) =>
        `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${hunk.lines.join("\n")}\n`,
    )
    .join("");
}

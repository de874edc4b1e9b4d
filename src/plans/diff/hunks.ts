import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { asBuffer } from "../../util/bytes.ts";
import { linesOf } from "../../util/lines.ts";
import { speltOut } from "../../util/text.ts";

export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** Each starts with a space, `-`, `+`, or `\` for a missing final newline. They are a guest's text, with `\xe9` for a byte that is not UTF-8. */
  lines: string[];
}

export interface Diff {
  hunks: Hunk[];
  /** Why there are no hunks although the bytes differ, and the same in a sentence. */
  omitted?: "binary" | "withheld" | "too-large" | "unavailable";
  note?: string;
  /** The lines could not be matched in time, so one hunk replaces them all. Such a hunk has no number. */
  coarse?: true;
}

export const TIME_FOR_FILE_MS = 250;
const NO_NEWLINE = "\\ No newline at end of file";

/** A file's exact text, or nothing if a patch must hold it as binary. */
export function textOf(bytes: Uint8Array): string | undefined {
  if (bytes.includes(0) || !isUtf8(bytes)) return undefined;
  return asBuffer(bytes).toString();
}

/** The hunks that a reviewer sees. When time runs short they are coarser, but still right. */
export function readableDiff(before: Uint8Array, after: Uint8Array, timeMs: number): Diff {
  const isPlain = isUtf8(before) && isUtf8(after);
  const decode = (bytes: Uint8Array): string => asBuffer(bytes).toString(isPlain ? "utf8" : "latin1");
  const [old, now] = [decode(before), decode(after)];
  const exact = exactHunks(old, now, timeMs);
  const hunks = exact ?? [replacement(old, now)];
  if (!isPlain) for (const hunk of hunks) hunk.lines = hunk.lines.map(speltOut);
  return exact ? { hunks } : { hunks, coarse: true };
}

/** `after`, with the lines of some of its hunks put back as they were `before`. The hunks must be in order. */
export function revertHunks(before: Uint8Array, after: Uint8Array, hunks: readonly Hunk[]): Uint8Array {
  const split = (bytes: Uint8Array): string[] => linesOf(asBuffer(bytes).toString("latin1"));
  const [old, now] = [split(before), split(after)];
  const lines = (all: string[], from: number, to?: number): string => all.slice(from, to).join("");
  let [text, copied] = ["", 0];
  for (const hunk of hunks) {
    const [oldAt, newAt] = [Math.max(0, hunk.oldStart - 1), Math.max(0, hunk.newStart - 1)];
    text += lines(now, copied, newAt) + lines(old, oldAt, oldAt + hunk.oldLines);
    copied = newAt + hunk.newLines;
  }
  return Buffer.from(text + lines(now, copied), "latin1");
}

/** Nothing if the lines cannot be matched within `timeout` milliseconds. */
export function exactHunks(before: string, after: string, timeout: number): Hunk[] | undefined {
  if (before === after) return [];
  if (before === "" || after === "") return [replacement(before, after)];
  if (timeout <= 0) return undefined;
  return structuredPatch("", "", before, after, undefined, undefined, { context: 3, timeout })?.hunks;
}

export function replacement(before: string, after: string): Hunk {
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

import { diffArrays } from "diff";
import { linesOf } from "../../../util/lines.ts";
import { ODD_SPACES } from "./lookalikes.ts";

/** What a model cannot see at the end of a line, for a character class. */
export const BLANKS = ` \\t\\r${ODD_SPACES}`;
/** A line's end with the blanks before it, a word, or any other character with its accents. */
const TOKEN = new RegExp(`(?<![${BLANKS}])[${BLANKS}]*\\n|[\\p{L}\\p{M}\\p{N}_]+|[^]\\p{M}*`, "gu");
/** A diff takes quadratic time. Past this many differences, two texts count as different throughout. */
const MAX_DIFFERENCES = 2_000;

/** The old items from `start` up to `end` give way to `added`. */
interface Change {
  start: number;
  end: number;
  added: string[];
}

/** Equal lines may be saved differently, so items stay in their places unless moving them makes the change smaller. */
function changesBetween(before: string[], after: string[]): Change[] {
  const fewest = fewestChanges(before, after);
  if (before.length !== after.length) return fewest;
  const inPlace = after.flatMap((item, start) =>
    item === before[start] ? [] : { start, end: start + 1, added: [item] },
  );
  const size = (changes: Change[]): number =>
    changes.reduce(
      (sum, { start, end, added }) => sum + distance(before.slice(start, end).join(""), added.join("")),
      0,
    );
  return size(inPlace) <= size(fewest) ? inPlace : fewest;
}

/** How many characters of the two lie between their common start and their common end. */
function distance(a: string, b: string): number {
  const shorter = Math.min(a.length, b.length);
  let common = 0;
  while (common < shorter && a[common] === b[common]) common++;
  for (let back = 1; common < shorter && a.at(-back) === b.at(-back); back++) common++;
  return a.length + b.length - 2 * common;
}

function fewestChanges(before: string[], after: string[]): Change[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_DIFFERENCES });
  if (!parts) return [{ start: 0, end: before.length, added: after }];
  const changes: Change[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const next = added ? at : at + value.length;
    if (added || removed) {
      const change = changes.at(-1)?.end === at ? (changes.pop() as Change) : { start: at, added: [] };
      changes.push({ start: change.start, end: next, added: added ? value : change.added });
    }
    at = next;
  }
  return changes;
}

/** `saved` with each change made. `replace` gives the text for one. */
function applied(saved: string[], changes: Change[], replace: (change: Change) => string): string {
  let text = "";
  let done = 0;
  for (const change of changes) {
    text += saved.slice(done, change.start).join("") + replace(change);
    done = change.end;
  }
  return text + saved.slice(done).join("");
}

function lineEndsIn(text: string): string[] {
  return text.match(/\r?\n/g) ?? [];
}

function mergeWords(saved: string, before: string, after: string, lineEnd: string): string {
  const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];
  const tokens = tokensOf(saved);
  const usual = lineEndsIn(saved)[0] ?? lineEnd;
  return applied(tokens, changesBetween(tokensOf(before), tokensOf(after)), ({ start, end, added }) => {
    const replaced = lineEndsIn(tokens.slice(start, end).join("")).values();
    return added.join("").replaceAll("\n", () => replaced.next().value ?? usual);
  });
}

/**
 * Makes the change from `before` to `after` in `saved`, which is `before` as the file really has it: with its own line
 * ends, quotes and trailing spaces. All that the change leaves alone stays as it was saved. The lines of `before` and
 * `after` end in LF. A new line ends as its neighbour does, or else in `lineEnd`.
 */
export function merged(saved: string, before: string, after: string, lineEnd: string): string {
  if (saved === before.replaceAll("\n", lineEnd)) return after.replaceAll("\n", lineEnd);
  const [savedLines, oldLines] = [linesOf(saved), linesOf(before)];
  return applied(savedLines, changesBetween(oldLines, linesOf(after)), ({ start, end, added }) => {
    const near = lineEndsIn(savedLines[start - 1] ?? savedLines[start] ?? "")[0] ?? lineEnd;
    const merge = (from: number, to: number, text: string): string =>
      mergeWords(savedLines.slice(from, to).join(""), oldLines.slice(from, to).join(""), text, near);
    if (added.length !== end - start) return merge(start, end, added.join(""));
    return added.map((line, index) => merge(start + index, start + index + 1, line)).join("");
  });
}

/** How the line that holds `index` ends, or else the line before it. */
export function lineEndAt(text: string, index: number): string {
  const next = text.indexOf("\n", index);
  return text[(next === -1 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}

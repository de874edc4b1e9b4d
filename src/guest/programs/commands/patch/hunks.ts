import { plural } from "../../../../util/words.ts";
import type { Bytes } from "../../system.ts";
import { firstAndCount } from "../diff/formats.ts";
import type { Hunk } from "./parse.ts";

export interface Tolerance {
  /** How many lines of context may differ at each end. */
  fuzz: number;
  same(a: Bytes, b: Bytes): boolean;
}

const without = (hunk: Hunk, sign: string): Bytes[] => hunk.lines.filter((line) => line[0] !== sign);
const isChange = (line: Bytes): boolean => line[0] !== " ";

/** The place nearest to `guess` where a hunk fits with the least fuzz. The lines before `settled` are done with. */
export function locate(
  hunk: Hunk,
  lines: Bytes[],
  guess: number,
  settled: number,
  tolerance: Tolerance,
): { at: number; fuzz: number } | undefined {
  const wanted = without(hunk, "+").map((line) => line.slice(1));
  if (wanted.length === 0) return { at: Math.max(settled, Math.min(guess, lines.length)), fuzz: 0 };
  const before = Math.max(0, hunk.lines.findIndex(isChange));
  const after = hunk.lines.length - 1 - hunk.lines.findLastIndex(isChange);
  const context = Math.max(before, after);
  for (let fuzz = 0; fuzz <= Math.min(tolerance.fuzz, context); fuzz++) {
    const [head, tail] = [fuzz + before - context, fuzz + after - context];
    // Less context at one end says that the file starts or ends there.
    const fits = (at: number): boolean =>
      at >= 0 &&
      at + before >= settled &&
      (head >= 0 || hunk.starts[0] > 0 || at === 0) &&
      (tail >= 0 || at + wanted.length === lines.length) &&
      wanted.every(
        (line, n) =>
          n < head ||
          n >= wanted.length - tail ||
          (at + n < lines.length && tolerance.same(line, lines[at + n] as Bytes)),
      );
    const from = Math.min(guess, lines.length);
    for (let distance = 0; distance <= lines.length; distance++) {
      if (fits(from + distance)) return { at: from + distance, fuzz };
      if (fits(from - distance)) return { at: from - distance, fuzz };
    }
  }
  return undefined;
}

/** Gives the new text, the hunks that did not fit, and a note on each hunk that was not where it said. */
export function applyHunks(
  hunks: Hunk[],
  lines: Bytes[],
  tolerance: Tolerance,
): { text: Bytes; notes: Bytes[]; rejected: Hunk[] } {
  const output: Bytes[] = [];
  const notes: Bytes[] = [];
  const rejected: Hunk[] = [];
  let [settled, offset, growth] = [0, 0, 0];
  function copyTo(end: number): void {
    while (settled < Math.min(end, lines.length)) output.push(lines[settled++] as Bytes);
  }
  for (const [index, hunk] of hunks.entries()) {
    const [start, newStart] = hunk.starts;
    const place = locate(hunk, lines, start + offset, settled, tolerance);
    if (!place) {
      const [ours, theirs] = [without(hunk, "+")[0], lines[start + offset] ?? lines.at(-1)].map((line) =>
        line?.endsWith("\r\n"),
      );
      const cause = theirs !== undefined && ours !== theirs ? " (different line endings)" : "";
      notes.push(`Hunk #${index + 1} FAILED at ${start + growth + 1}${cause}.\n`);
      rejected.push({ ...hunk, starts: [start + growth, newStart + growth] });
      continue;
    }
    let { at } = place;
    offset = at - start;
    const how = (place.fuzz ? ` with fuzz ${place.fuzz}` : "") + (offset ? ` (offset ${plural(offset, "line")})` : "");
    if (how) notes.push(`Hunk #${index + 1} succeeded at ${at + growth + 1}${how}.\n`);
    for (const line of hunk.lines) {
      if (isChange(line)) copyTo(at);
      if (line[0] === "+") output.push(line.slice(1));
      else at++;
      if (line[0] === "-") settled = at;
    }
    growth += without(hunk, "-").length - without(hunk, "+").length;
  }
  copyTo(lines.length);
  const text = output
    .map((line, at) => (line.endsWith("\n") || at === output.length - 1 ? line : `${line}\n`))
    .join("");
  return { text, notes, rejected };
}

/** As in a `.rej` file. */
export function describeHunk(hunk: Hunk): Bytes {
  const range = (start: number, { length }: Bytes[]): Bytes => firstAndCount([start, start + length]);
  const ranges = `-${range(hunk.starts[0], without(hunk, "+"))} +${range(hunk.starts[1], without(hunk, "-"))}`;
  const body = hunk.lines.map((line) => (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`));
  return `@@ ${ranges} @@${hunk.heading}\n${body.join("")}`;
}

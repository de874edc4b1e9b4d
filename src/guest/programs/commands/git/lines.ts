import type { Bytes } from "../../system.ts";
import type { Change } from "../diff/changes.ts";
import { markChanges } from "./myers.ts";

const MAX_SLIDE = 100;
const MAX_INDENT = 200;
const MAX_BLANKS = 20;
const BLANK = -1;

function indentOf(line: Bytes | undefined): number {
  const [space = ""] = /^[ \t\n\r]*/.exec(line ?? "") ?? [];
  let width = 0;
  for (const each of space) width += each === " " ? 1 : each === "\t" ? 8 - (width % 8) : 0;
  return width >= MAX_INDENT ? MAX_INDENT : space.length === (line ?? "").length ? BLANK : width;
}

/** How badly a change would read if it began or ended before line `at`. The weights are those that git has tuned. */
function costOfCut(lines: Bytes[], at: number): [indent: number, penalty: number] {
  function nearest(from: number, step: 1 | -1): [blanks: number, indent: number] {
    let blanks = 0;
    for (let n = from; n >= 0 && n < lines.length; n += step) {
      if (indentOf(lines[n]) !== BLANK) return [blanks, indentOf(lines[n])];
      if (++blanks === MAX_BLANKS) return [blanks, 0];
    }
    return [blanks, BLANK];
  }
  const own = indentOf(lines[at]);
  const [[blanksAbove, above], [blanksBelow, below]] = [nearest(at - 1, -1), nearest(at + 1, 1)];
  const after = own === BLANK ? 1 + blanksBelow : 0;
  const hasBlanks = blanksAbove + after > 0;
  const indent = own === BLANK ? below : own;
  let penalty = (at === 0 ? 1 : 0) + (at >= lines.length ? 21 : 0) - 30 * (blanksAbove + after) + 6 * after;
  if (indent !== BLANK && above !== BLANK && indent !== above) {
    if (indent > above) penalty += hasBlanks ? 10 : -4;
    else penalty += hasBlanks ? 17 : below > indent ? 24 : 23;
  }
  return [indent, penalty];
}

function bestEnd(lines: Bytes[], size: number, highest: number, lowest: number): number {
  let best: { end: number; indent: number; penalty: number } | undefined;
  for (let end = Math.max(highest, lowest - size - 1, lowest - MAX_SLIDE); end <= lowest; end++) {
    const [top, bottom] = [costOfCut(lines, end - size), costOfCut(lines, end)];
    const [indent, penalty] = [top[0] + bottom[0], top[1] + bottom[1]];
    if (!best || 60 * Math.sign(indent - best.indent) + penalty - best.penalty <= 0) best = { end, indent, penalty };
  }
  return best?.end ?? lowest;
}

/** Among repeated lines a run of changes can stand in several places: opposite one of the other file's, or else where it reads best. */
function slide(lines: Bytes[], ids: number[], changed: Uint8Array, opposite: Uint8Array): void {
  // Whether the other file has changes after its first N unchanged lines.
  const isFaced = [false];
  for (const mark of opposite) isFaced[isFaced.length - mark] = mark === 1;
  let [start, end, unchanged] = [0, 0, 0];
  function rise(): boolean {
    if (start === 0 || ids[start - 1] !== ids[end - 1]) return false;
    changed[--start] = 1;
    changed[--end] = 0;
    unchanged--;
    while (changed[start - 1]) start--;
    return true;
  }
  function sink(): boolean {
    if (end === ids.length || ids[start] !== ids[end]) return false;
    changed[start++] = 0;
    changed[end] = 1;
    unchanged++;
    while (changed[end]) end++;
    return true;
  }
  for (; start < ids.length; start = end + 1, unchanged++) {
    for (end = start; changed[end]; ) end++;
    let [size, highest, canFace] = [0, end, false];
    while (size < end - start) {
      size = end - start;
      while (rise());
      highest = end;
      canFace = false;
      do canFace ||= isFaced[unchanged] === true;
      while (sink());
    }
    if (end === highest) continue;
    const rest = canFace ? 0 : bestEnd(lines, size, highest, end);
    while ((canFace ? !isFaced[unchanged] : end > rest) && rise());
  }
}

export function diffLines(old: Bytes[], fresh: Bytes[], keyOf = (line: Bytes): Bytes => line): Change[] {
  const ids = new Map<Bytes, number>();
  const idsOf = (lines: Bytes[]): number[] =>
    lines.map(keyOf).map((key) => ids.get(key) ?? ids.set(key, ids.size).size - 1);
  const [a, b] = [idsOf(old), idsOf(fresh)];
  const [changedA, changedB] = markChanges(a, b);
  slide(old, a, changedA, changedB);
  slide(fresh, b, changedB, changedA);
  const changes: Change[] = [];
  for (let [x, y] = [0, 0]; x < a.length || y < b.length; x++, y++) {
    const [fromX, fromY] = [x, y];
    while (changedA[x]) x++;
    while (changedB[y]) y++;
    if (x > fromX || y > fromY)
      changes.push([
        [fromX, x],
        [fromY, y],
      ]);
  }
  return changes;
}

import type { Bytes } from "../../system.ts";
import { commonLines } from "./common.ts";

/** The lines from `start` up to `end`, counted from 0. */
export type Span = [start: number, end: number];
/** The old file's span gives way to the new file's. */
export type Change = [old: Span, new: Span];

/** Of the shortest ways to turn one list of lines into another, the one that GNU diff usually picks. */
export function findChanges(old: Bytes[], fresh: Bytes[], context: number, keyOf: (line: Bytes) => Bytes): Change[] {
  const shortest = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === fresh[head]) head++;
  head = Math.max(0, head - context);
  while (head + tail < shortest && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  tail = Math.max(0, tail - context);

  const ids = new Map<Bytes, number>();
  const idOf = (key: Bytes): number => ids.get(key) ?? ids.set(key, ids.size).size - 1;
  const middle = (lines: Bytes[]): number[] => lines.slice(head, lines.length - tail).map((line) => idOf(keyOf(line)));
  const [a, b] = [middle(old), middle(fresh)];
  const [keptA, keptB] = [[-1], [-1]];
  for (const [inA, inB] of commonLines(a, b)) {
    keptA.push(inA);
    keptB.push(inB);
  }
  keptA.push(a.length);
  keptB.push(b.length);
  slideGaps(a, keptA, keptB);
  slideGaps(b, keptB, keptA);
  const span = (kept: number[], gap: number): Span => [head + Number(kept[gap - 1]) + 1, head + Number(kept[gap])];
  return keptA.flatMap((_, gap): Change[] =>
    widthOf(keptA, gap) > 0 || widthOf(keptB, gap) > 0 ? [[span(keptA, gap), span(keptB, gap)]] : [],
  );
}

/** `kept` lists the unchanged lines, between two sentinels. Gap N is the changed lines before the Nth of them. */
const widthOf = (kept: number[], gap: number): number => Number(kept[gap]) - Number(kept[gap - 1]) - 1;

/**
 * Among repeated lines a gap can stand in several places. Each joins the gaps that it can reach, and then rests
 * opposite a gap of the other file, or else as low as it can.
 */
function slideGaps(lines: number[], kept: number[], opposite: number[]): void {
  let gap = 1;
  const ends = (): [number, number] => [kept[gap - 1] as number, kept[gap] as number];
  function rise(): boolean {
    const [above, below] = ends();
    if (lines[above] !== lines[below - 1]) return false;
    kept[--gap] = below - 1;
    return true;
  }
  function sink(): boolean {
    const [above, below] = ends();
    if (lines[below] !== lines[above + 1]) return false;
    kept[gap++] = above + 1;
    return true;
  }
  for (; gap < kept.length; gap++) {
    let rest: number | undefined;
    for (let width = 0; width < widthOf(kept, gap); ) {
      width = widthOf(kept, gap);
      rest = undefined;
      while (rise());
      do if (widthOf(opposite, gap) > 0) rest = gap;
      while (sink());
    }
    while (rest !== undefined && gap > rest && rise());
  }
}

/** Groups the changes whose lines of context would touch. */
export function groupChanges(changes: Change[], context: number): Change[][] {
  const groups: Change[][] = [];
  let end = -Infinity;
  for (const change of changes) {
    if (change[0][0] - end > 2 * context) groups.push([]);
    groups.at(-1)?.push(change);
    end = change[0][1];
  }
  return groups;
}

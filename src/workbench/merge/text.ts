import { createRequire } from "node:module";
import type { ArrayChange } from "diff";
import { asBuffer } from "../../util/bytes.ts";
import { linesOf } from "../../util/lines.ts";

/** A guest chooses what is merged, and matching lines can take quadratic time. */
const MERGE_TIME_MS = 1_000;

export interface MergedText {
  /** Where the two sides conflict, it has ours. */
  bytes: Uint8Array;
  /** Where they do, by the first line of each place in theirs, counted from 1. */
  conflicts: number[];
}

type Side = "ours" | "theirs";
type Texts = Record<Side | "base", string[]>;

/** One side changes the base's lines from `start` up to `end`, and thereby gains `growth` lines. */
interface LineEdit {
  side: Side;
  start: number;
  end: number;
  growth: number;
}

/** A three-way merge by lines, whatever their encoding. Nothing if it takes longer than `MERGE_TIME_MS`. */
export function mergeText(base: Uint8Array, ours: Uint8Array, theirs: Uint8Array): MergedText | undefined {
  const split = (bytes: Uint8Array): string[] => linesOf(asBuffer(bytes).toString("latin1"));
  const texts = { base: split(base), ours: split(ours), theirs: split(theirs) };
  const deadline = performance.now() + MERGE_TIME_MS;
  const [ourWays, theirWays] = [readingsOf(texts, "ours", deadline), readingsOf(texts, "theirs", deadline)];
  if (!ourWays || !theirWays) return undefined;
  const merges = ourWays.flatMap((ourEdits) =>
    theirWays.map((theirEdits) => merged(texts, ourEdits.concat(theirEdits))),
  );
  const first = merges[0] as Merged;
  // If the result depends on where an edit is placed among repeated lines, that is a conflict.
  const doubt = merges.find(({ text, conflicts }) => conflicts.length > 0 || text !== first.text);
  const firstEdited = (theirWays[0]?.[0]?.start ?? 0) + 1;
  const conflicts = doubt?.conflicts.length === 0 ? [firstEdited] : (doubt?.conflicts ?? []);
  return { bytes: Buffer.from(first.text, "latin1"), conflicts };
}

/** Among repeated lines an edit has several possible places. This gives a side's edits as late and as early as they can lie. */
function readingsOf(texts: Texts, side: Side, deadline: number): LineEdit[][] | undefined {
  // Loaded on first use, and without waiting: a workbench adopts a decision synchronously.
  const { diffArrays } = createRequire(import.meta.url)("diff") as typeof import("diff");
  const compare = (old: string[], now: string[]): ArrayChange<string>[] | undefined =>
    diffArrays(old, now, { timeout: Math.max(1, deadline - performance.now()) });
  const late = compare(texts.base, texts[side]);
  const early = late && compare(texts.base.toReversed(), texts[side].toReversed())?.reverse();
  if (!late || !early) return undefined;
  return [late, early].map((parts) => {
    let at = 0;
    return parts.flatMap(({ added, removed, count }) => {
      const start = at;
      if (!added) at += count;
      return added || removed ? { side, start, end: at, growth: added ? count : -count } : [];
    });
  });
}

interface Merged {
  text: string;
  conflicts: number[];
}

/** Edits that overlap or adjoin make one region. It conflicts if the two sides leave it different. */
function merged(texts: Texts, edits: LineEdit[]): Merged {
  edits.sort((a, b) => a.start - b.start);
  const slice = (version: keyof Texts, from: number, to?: number): string => texts[version].slice(from, to).join("");
  const result: Merged = { text: "", conflicts: [] };
  const shift = { ours: 0, theirs: 0 };
  let end = 0;
  for (let next = 0; next < edits.length; ) {
    const { start } = edits[next] as LineEdit;
    result.text += slice("base", end, start);
    const from = { ours: start + shift.ours, theirs: start + shift.theirs };
    const changed = new Set<Side>();
    end = start;
    for (let edit = edits[next]; edit && edit.start <= end; edit = edits[++next]) {
      end = Math.max(end, edit.end);
      shift[edit.side] += edit.growth;
      changed.add(edit.side);
    }
    const [ours, theirs] = [
      slice("ours", from.ours, end + shift.ours),
      slice("theirs", from.theirs, end + shift.theirs),
    ];
    if (changed.size === 2 && ours !== theirs) result.conflicts.push(from.theirs + 1);
    result.text += changed.has("ours") ? ours : theirs;
  }
  result.text += slice("base", end);
  return result;
}

import type { Hunk } from "../../../index.ts";
import { counted } from "../../../util/words.ts";
import { type Child, h } from "../dom.ts";
import { longList } from "../lazy.ts";
import { coloursOf } from "./colour.ts";
import { lineView } from "./line.ts";
import { type Line, type Row, rowsOf } from "./lines.ts";
import { changedWords, type Span } from "./words.ts";

const ROWS = { size: 100, heightPx: 20 };
const HUNKS = { size: 10, heightPx: 190 };

/** Lines come in the order of a unified diff. The style sheet alone sets them side by side, where there is room. */
function rowsView(rows: Row[], language: string, isListing: boolean): Child {
  const colours = (side: keyof Row): Map<Line, Span[]> => {
    const lines = rows.flatMap((row) => row[side] ?? []);
    const spans = coloursOf(
      lines.map(({ text }) => text),
      language,
    );
    return new Map(lines.map((line, index) => [line, spans[index] ?? []]));
  };
  const [oldColours, newColours] = [isListing ? undefined : colours("old"), colours("new")];
  const runs: { isKept: boolean; old: Child[]; new: Child[] }[] = [];
  for (const { old, new: now } of rows) {
    const isKept = old === now;
    if (runs.at(-1)?.isKept !== isKept) runs.push({ isKept, old: [], new: [] });
    const [oldWords, newWords] = old && now && !isKept ? changedWords(old.text, now.text) : [[], []];
    runs.at(-1)?.old.push(old && oldColours && lineView(old, "old", [oldColours.get(old) ?? [], oldWords]));
    runs.at(-1)?.new.push(now && lineView(now, "new", [newColours.get(now) ?? [], newWords]));
  }
  return runs.map((run) => h("div", "run", run.old, run.new));
}

function linesView(hunk: Hunk, language: string, isListing = false): Child {
  return longList(rowsOf(hunk), ROWS, (rows) => rowsView(rows, language, isListing)).parts;
}

function placeOf({ oldStart, newStart, newLines, lines }: Hunk): string {
  const count = (mark: string): number => lines.filter((line) => line[0] === mark).length;
  return `From line ${newLines > 0 ? newStart : oldStart}: ${counted(count("-"), "line")} removed, ${count("+")} added`;
}

/** `controls` gives what stands on a hunk's heading, by its number. */
export function diffView(hunks: Hunk[], language: string, controls?: (hunk: number) => Child): HTMLElement {
  const hunkView = (hunk: Hunk, index: number): Child =>
    h(
      "div",
      "hunk",
      hunks.length > 1 && h("div", "heading", h("span", {}, placeOf(hunk)), controls?.(index + 1)),
      linesView(hunk, language),
    );
  const isOneSided = hunks.every(({ oldLines, newLines }) => oldLines === 0 || newLines === 0);
  const { parts } = longList(hunks, HUNKS, (some, first) => some.map((hunk, at) => hunkView(hunk, first + at)));
  return h("div", isOneSided ? "diff" : "diff two-sided", parts);
}

/** Any text that a guest or a program wrote, with a diff's colours, folds and bounds. */
export function textView(text: string, language = ""): HTMLElement {
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => ` ${line}`);
  const hunk = { oldStart: 1, newStart: 1, oldLines: lines.length, newLines: lines.length, lines };
  return h("div", "diff listing", linesView(hunk, language, true));
}

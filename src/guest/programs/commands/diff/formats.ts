import { type Bytes, refuse } from "../../system.ts";
import type { Change, Span } from "./changes.ts";

/** Each line keeps its line feed. */
export type Texts = [old: Bytes[], new: Bytes[]];

function marked(mark: Bytes, lines: Bytes[], [start, end]: Span): Bytes {
  const text = lines.slice(start, end).reduce((all, line) => all + mark + line, "");
  return start >= end || lines[end - 1]?.endsWith("\n") ? text : `${text}\n\\ No newline at end of file\n`;
}

const isEmpty = ([start, end]: Span): boolean => start === end;
const firstAndLast = ([start, end]: Span): Bytes => (end - start > 1 ? `${start + 1},${end}` : `${end}`);
export const firstAndCount = ([start, end]: Span): Bytes =>
  end - start === 1 ? `${end}` : `${Math.min(start + 1, end)},${end - start}`;

export function normal([old, fresh]: Texts, [removed, added]: Change): Bytes {
  const letter = isEmpty(removed) ? "a" : isEmpty(added) ? "d" : "c";
  const body = marked("< ", old, removed) + (letter === "c" ? "---\n" : "") + marked("> ", fresh, added);
  return `${firstAndLast(removed)}${letter}${firstAndLast(added)}\n${body}`;
}

/** A group of changes with its context. `heading` finds the function that a line is in. */
export function hunk(
  style: "unified" | "context",
  texts: Texts,
  group: Change[],
  context: number,
  heading: (line: number) => Bytes,
): Bytes {
  const reach = (side: 0 | 1): Span => [
    Math.max(0, (group[0] as Change)[side][0] - context),
    Math.min(texts[side].length, (group.at(-1) as Change)[side][1] + context),
  ];
  function body(side: 0 | 1, mark: Bytes, describe: (change: Change) => Bytes): Bytes {
    let [at, end] = reach(side);
    let text = "";
    for (const change of group) {
      text += marked(mark, texts[side], [at, change[side][0]]) + describe(change);
      at = change[side][1];
    }
    return text + marked(mark, texts[side], [at, end]);
  }
  const title = heading(reach(0)[0]);
  if (style === "unified") {
    const lines = body(0, " ", ([removed, added]) => marked("-", texts[0], removed) + marked("+", texts[1], added));
    return `@@ -${firstAndCount(reach(0))} +${firstAndCount(reach(1))} @@${title}\n${lines}`;
  }
  const half = (side: 0 | 1, mark: Bytes): Bytes =>
    group.every((change) => isEmpty(change[side]))
      ? ""
      : body(side, "  ", (change) => marked(change.some(isEmpty) ? mark : "! ", texts[side], change[side]));
  return `***************${title}\n*** ${firstAndLast(reach(0))} ****\n${half(0, "- ")}--- ${firstAndLast(reach(1))} ----\n${half(1, "+ ")}`;
}

/** Every line of both files in order, as runs that are the same and runs that changed. */
export function* runs([old, fresh]: Texts, changes: Change[]): Generator<[isChanged: boolean, ...Change]> {
  let [inOld, inFresh] = [0, 0];
  for (const [removed, added] of changes) {
    yield [false, [inOld, removed[0]], [inFresh, added[0]]];
    yield [true, removed, added];
    [inOld, inFresh] = [removed[1], added[1]];
  }
  yield [false, [inOld, old.length], [inFresh, fresh.length]];
}

export function byLineFormats(texts: Texts, changes: Change[], formats: Record<"old" | "new" | "same", Bytes>): Bytes {
  const print = (format: Bytes, lines: Bytes[], [start, end]: Span): Bytes[] =>
    lines.slice(start, end).map((line, at) =>
      format.replace(/%(?:(-?)(\d*)dn|.?)/gs, (directive, left, width) => {
        if (width !== undefined) return `${start + at + 1}`[left ? "padEnd" : "padStart"](Number(width));
        return (
          { "%L": line, "%l": line.replace(/\n$/, ""), "%%": "%" }[directive] ??
          refuse(`diff: ${directive} in a line format`)
        );
      }),
    );
  return [...runs(texts, changes)]
    .flatMap(([isChanged, left, right]) =>
      isChanged
        ? [...print(formats.old, texts[0], left), ...print(formats.new, texts[1], right)]
        : print(formats.same, texts[0], left),
    )
    .join("");
}

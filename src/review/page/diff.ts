import type { Diff, Hunk } from "../../index.ts";
import { counted } from "../../util/words.ts";
import { button, type Child, h } from "./dom.ts";

const ROWS_AT_ONCE = 400;

interface Cell {
  number: number;
  text: string;
  changed: boolean;
  /** The file ends here, with no line break. */
  unended?: boolean;
}

type Row = { old?: Cell; new?: Cell } | "gap";

/** Sets each run of removed lines beside the added lines that follow it. */
function rowsOf({ oldStart, newStart, lines }: Hunk): Row[] {
  const next = { old: oldStart, new: newStart };
  const rows: Exclude<Row, "gap">[] = [];
  let unpaired = 0;
  let last: Cell[] = [];
  for (const line of lines) {
    const cell = (side: "old" | "new"): Cell => {
      const made = { number: next[side]++, text: line.slice(1).replace(/\r$/, "␍"), changed: line[0] !== " " };
      last.push(made);
      return made;
    };
    if (line[0] === "\\") {
      for (const ended of last) ended.unended = true;
      continue;
    }
    last = [];
    if (line[0] === "-") rows.push({ old: cell("old") });
    else if (line[0] === " ") unpaired = rows.push({ old: cell("old"), new: cell("new") });
    else rows[unpaired] = { ...rows[unpaired++], new: cell("new") };
  }
  return rows;
}

function side(cell: Cell | undefined, tone: "removed" | "added"): Child {
  if (!cell) return h("td", { className: "absent", colSpan: 2 });
  const className = cell.changed ? tone : "";
  const text = cell.changed ? h(tone === "added" ? "ins" : "del", {}, cell.text) : cell.text;
  const mark = cell.unended && cell.changed && h("span", "quiet", " (no final newline)");
  return [h("td", `number ${className}`, `${cell.number}`), h("td", className, text, mark)];
}

export function diffView({ hunks, note }: Diff): Child {
  const rows = hunks.flatMap((hunk, index): Row[] => (index === 0 ? rowsOf(hunk) : ["gap", ...rowsOf(hunk)]));
  if (rows.length === 0) return h("p", "note", note ?? "No text changes.");
  const body = h("tbody");
  const showMore = (): void => {
    for (const row of rows.splice(0, ROWS_AT_ONCE)) {
      const cells =
        row === "gap"
          ? h("td", { className: "gap", colSpan: 4 }, "⋯")
          : [side(row.old, "removed"), side(row.new, "added")];
      body.append(h("tr", {}, cells));
    }
    more.textContent = `Show more (${counted(rows.length, "line")} left)`;
    more.hidden = rows.length === 0;
  };
  const more = button("", showMore, { className: "more" });
  showMore();
  return [
    h("table", "diff", h("colgroup", {}, h("col", "number"), h("col"), h("col", "number"), h("col")), body),
    more,
  ];
}

import type { Hunk } from "../../../index.ts";

export interface Line {
  text: string;
  /** Its number in the file before and after. A removed or an added line has only one. */
  old?: number;
  new?: number;
  /** The file ends here, with no line break. */
  unended?: boolean;
}

/** What stands side by side: a line that stays, twice, or a removed line and the added one that takes its place. */
export interface Row {
  old?: Line;
  new?: Line;
}

export function rowsOf({ oldStart, newStart, lines }: Hunk): Row[] {
  const rows: Row[] = [];
  let [oldAt, newAt, unpaired] = [oldStart, newStart, 0];
  for (const [index, marked] of lines.entries()) {
    const line: Line = { text: marked.slice(1).replace(/\r$/, "␍"), unended: lines[index + 1]?.[0] === "\\" };
    if (marked[0] === " " || marked[0] === "-") line.old = oldAt++;
    if (marked[0] === " " || marked[0] === "+") line.new = newAt++;
    if (marked[0] === " ") unpaired = rows.push({ old: line, new: line });
    else if (marked[0] === "-") rows.push({ old: line });
    else if (marked[0] === "+") rows[unpaired] = { ...rows[unpaired++], new: line };
  }
  return rows;
}

import { load } from "../../kernel.ts";
import type { ObjectShape, PrintOptions } from "./printer.ts";

/** Where Node breaks the lines of what it prints. Its thresholds are kept exactly, since scripts compare output. */

const MOST_UNGROUPED = 6;
const MOST_COLUMNS = 15;
const SEPARATOR = ", ";

// biome-ignore lint/suspicious/noControlCharactersInRegex: colours start with an escape
const withoutColors = (text: string): string => text.replace(/\x1b\[\d\d?m/g, "");
const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers: number[]): number => numbers.reduce((most, number) => Math.max(most, number), 0);

export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : load("node/util/width").widthOf(text);
}

/** Aims at a block that is as high as it is wide, with a character 2.5 times as high as wide. */
function columnCount(widths: number[], entryCount: number, options: PrintOptions, indent: number): number {
  const widest = largest(widths);
  const cell = widest + SEPARATOR.length;
  const total = sum(widths) + widths.length * SEPARATOR.length;
  const room = options.breakLength - indent;
  const isUneven = widest > 6 && total / cell <= 5;
  if (3 * cell >= room || isUneven) return 1;
  const typical = Math.max(1, cell - 3 - Math.sqrt(cell - total / entryCount));
  const square = Math.round(Math.sqrt(2.5 * typical * widths.length) / typical);
  return Math.min(square, Math.floor(room / cell), 4 * Number(options.compact), MOST_COLUMNS);
}

/** Sets a list's entries in rows, with numbers to the right of their columns and all else to the left. */
function inRows(entries: string[], list: ArrayLike<unknown>, options: PrintOptions, indent: number): string[] {
  // The entry that says how many more there are has a row to itself.
  const cells = entries.length > options.maxArrayLength ? entries.slice(0, -1) : entries;
  const widths = cells.map((cell) => widthOf(options.colors ? withoutColors(cell) : cell));
  const count = columnCount(widths, entries.length, options, indent);
  if (count <= 1) return entries;
  const columns = Array.from({ length: count }, (_, column) => largest(widths.filter((_, i) => i % count === column)));
  const areNumbers = entries.every((_, i) => typeof list[i] === "number" || typeof list[i] === "bigint");
  const rows: string[] = [];
  for (let first = 0; first < cells.length; first += count) {
    const row = cells.slice(first, first + count).map((cell, column, { length }) => {
      const padding = " ".repeat((columns[column] as number) - (widths[first + column] as number));
      if (column === length - 1) return areNumbers ? padding + cell : cell;
      return areNumbers ? padding + cell + SEPARATOR : cell + SEPARATOR + padding;
    });
    rows.push(row.join(""));
  }
  return [...rows, ...entries.slice(cells.length)];
}

function fits(entries: string[], taken: number, { colors, breakLength }: PrintOptions): boolean {
  let length = taken + entries.length;
  for (const entry of entries) length += (colors ? withoutColors(entry) : entry).length;
  return length <= breakLength;
}

/** `levels` is how many levels of objects lie within the last entry that is one. */
export function arrange(
  shape: ObjectShape,
  entries: string[],
  levels: number,
  options: PrintOptions,
  indent: number,
): string {
  const { head = "", open = "{", close = "}", list } = shape;
  const newline = `\n${" ".repeat(indent)}`;
  const isPlainHead = !head.includes("\n");
  if (options.compact === true) {
    const start = head ? `${open} ${head}` : open;
    if (isPlainHead && fits(entries, 0, options)) return `${start} ${entries.join(SEPARATOR)} ${close}`;
    return `${start}${start.length === 1 ? " " : `${newline}  `}${entries.join(`,${newline}  `)} ${close}`;
  }
  const start = head ? `${head} ${open}` : open;
  const compact = Number(options.compact);
  const lines =
    list && compact >= 1 && entries.length > MOST_UNGROUPED ? inRows(entries, list, options, indent) : entries;
  const taken = entries.length + indent + open.length + head.length + 10;
  if (lines.length === entries.length && levels < compact && isPlainHead && fits(entries, taken, options)) {
    const line = entries.join(SEPARATOR);
    if (!line.includes("\n")) return `${start} ${line} ${close}`;
  }
  return `${start}${newline}  ${lines.join(`,${newline}  `)}${newline}${close}`;
}

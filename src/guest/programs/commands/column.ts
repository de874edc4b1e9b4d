import { type Bytes, fromText, isUtf8, type Process, parseOptions, refuse, splitLines, toText } from "../system.ts";
import { eachInput, joinLines } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";
import { displayWidth, widest } from "./shared/widths.ts";

const OPTIONS = {
  width: "-c --output-width=",
  names: "-N --table-columns=",
  between: "-o --output-separator=",
  right: "-R --table-right=",
  separators: "-s --separator=",
  table: "-t --table",
  across: "-x --fillrows",
} as const;

export async function column(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  let lines: Bytes[] = [];
  await eachInput(process, operands, async (input) => {
    lines = lines.concat(splitLines(await input.readAll()).filter((line) => /[^\t-\r ]/.test(line)));
  });
  if (lines.some((line) => !isUtf8(line))) refuse("column: text that is not UTF-8");
  if (lines.length === 0) return;
  if (!options.table) {
    const width = parseSize(options.width ?? (process.env.get("COLUMNS") || "80"), "invalid columns argument");
    return process.stdout.write(joinLines(filled(lines, width, options.across === true)));
  }
  const separator =
    options.separators && new RegExp(`[${toText(options.separators).replace(/[\\\]^-]/g, "\\$&")}]`, "u");
  const rows = lines.map((line) =>
    separator ? toText(line).split(separator).map(fromText) : (line.match(/[^ \t]+/g) ?? []),
  );
  const names = options.names?.split(",");
  if (names) rows.unshift(names);
  const count = rows.reduce((most, { length }) => Math.max(most, length), 0);
  const widths = Array.from({ length: count }, (_, index) => widest(rows.map((row) => row[index] ?? "")));
  const right =
    options.right
      ?.split(",")
      .map((name) => (/^[1-9]\d*$/.test(name) ? Number(name) - 1 : (names?.indexOf(name) ?? -1))) ?? [];
  if (right.includes(-1)) refuse(`column: -R ${options.right}`, "Give the columns' numbers.");
  const align = (row: Bytes[]): Bytes[] =>
    widths.map((width, index) => {
      const cell = row[index] ?? "";
      const padding = " ".repeat(width - displayWidth(cell));
      return right.includes(index) ? padding + cell : index === count - 1 ? cell : cell + padding;
    });
  await process.stdout.write(joinLines(rows.map((row) => align(row).join(options.between ?? "  "))));
}

function filled(items: Bytes[], width: number, across: boolean): Bytes[] {
  const step = (widest(items) + 8) & ~7;
  const count = Math.max(1, Math.floor(width / step));
  const height = Math.ceil(items.length / count);
  return Array.from({ length: height }, (_, row) => {
    const cells = Array.from(
      { length: count },
      (_, at) => items[across ? row * count + at : at * height + row] ?? [],
    ).flat();
    const tabsAfter = (cell: Bytes): string => "\t".repeat(Math.ceil((step - displayWidth(cell)) / 8));
    return cells.map((cell, index) => (index < cells.length - 1 ? cell + tabsAfter(cell) : cell)).join("");
  });
}

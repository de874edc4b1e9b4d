import { inspect, preview, widthOf } from "../inspect/inspect.ts";
import { checkArray } from "../shared/checks.ts";

type Column = [heading: string, cells: (string | undefined)[]];

type ShowCell = (value: unknown) => string;

function showCell(value: unknown, options: object | undefined): string {
  const isWide = typeof value === "object" && value !== null && !isList(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: isWide ? -1 : 0, maxArrayLength: 3, breakLength: Infinity, ...options });
}

function isList(value: unknown): boolean {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}

function draw(columns: Column[]): string {
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((most, text) => Math.max(most, widthOf(text ?? "")), widthOf(heading)),
  );
  const rule = (left: string, join: string, right: string): string =>
    left + widths.map((width) => "─".repeat(width + 2)).join(join) + right;
  const row = (texts: string[]): string =>
    `│ ${texts.map((text, i) => text + " ".repeat((widths[i] as number) - widthOf(text))).join(" │ ")} │`;
  const body = (columns[0] as Column)[1].map((_, i) => row(columns.map(([, cells]) => cells[i] ?? "")));
  const head = row(columns.map(([heading]) => heading));
  return [rule("┌", "┬", "┐"), head, rule("├", "┼", "┤"), ...body, rule("└", "┴", "┘")].join("\n");
}

function collectionColumns(items: unknown[], areEntries: boolean, cell: ShowCell): Column[] {
  const entries = items as [unknown, unknown][];
  const values = areEntries ? entries.map(([, value]) => value) : items;
  const keys: Column[] = areEntries ? [["Key", entries.map(([key]) => cell(key))]] : [];
  return [["(iteration index)", values.map((_, i) => `${i}`)], ...keys, ["Values", values.map(cell)]];
}

function recordColumns(data: object, wanted: string[] | undefined, cell: ShowCell): Column[] {
  const byKey: Record<string, Column[1]> = Object.create(null);
  const primitives: Column[1] = [];
  for (const [index, item] of Object.values(data).entries()) {
    const isPrimitive = Object(item) !== item;
    if (isPrimitive && !wanted) primitives[index] = cell(item);
    for (const key of wanted ?? (isPrimitive ? [] : Object.keys(item))) {
      byKey[key] ??= [];
      if (!isPrimitive && Object.hasOwn(item, key)) byKey[key][index] = cell(item[key]);
    }
  }
  const values: Column[] = primitives.length > 0 ? [["Values", primitives]] : [];
  return [["(index)", Object.keys(data)], ...Object.entries(byKey), ...values];
}

/** What `console.table` prints: a table, or the value itself if it has no rows. */
export function tabulate(data: unknown, wanted: string[] | undefined, options: object | undefined): unknown {
  if (wanted !== undefined) checkArray(wanted, "properties");
  if (typeof data !== "object" || data === null) return data;
  const cell: ShowCell = (value) => showCell(value, options);
  if (data instanceof Map) return draw(collectionColumns([...data], true, cell));
  if (data instanceof Set) return draw(collectionColumns([...data], false, cell));
  const previewed = preview(data);
  return draw(
    previewed ? collectionColumns(previewed.items, previewed.areEntries, cell) : recordColumns(data, wanted, cell),
  );
}

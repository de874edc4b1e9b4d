import papa from "papaparse";
import { isLargeInteger } from "../../../util/json.ts";
import { isRecord } from "../../../util/values.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** Excel's way to name the delimiter, on a line before the header. */
const DECLARATION = /^\ufeff?sep=(.)(?:\r\n?|\n)/i;
const TWO_UNNAMED = "The CSV's first row leaves two columns unnamed. Name them, or remove the rows above the header.";

interface Table {
  delimiter: string;
  rows: string[][];
  fault: string | undefined;
}

export function parseCsv(text: string): Record<string, string>[] {
  const [header = [], ...rows] = onlyTable(text);
  const named = header.map((name, at) => [at, name.trim()] as const);
  // Spreadsheets save empty columns that were once in use. Those are dropped.
  const columns = named.filter(([at, name]) => name !== "" || rows.some((row) => row[at] !== ""));
  const names = new Set<string>();
  for (const [, name] of columns) {
    if (names.has(name) && name === "") throw new SyntaxError(TWO_UNNAMED);
    if (names.has(name)) throw new SyntaxError(`The CSV's header has the column '${name}' twice. Rename one.`);
    names.add(name);
  }
  return rows.map((row) => Object.fromEntries(columns.map(([at, name]) => [name, row[at] as string])));
}

/** The rows under the one delimiter that is in the header and gives each row the header's length. */
function onlyTable(text: string): string[][] {
  const declared = DECLARATION.exec(text)?.[1];
  const body = text.replace(DECLARATION, "");
  const tables = (declared ? [declared] : delimitersIn(body)).map((delimiter) => split(body, delimiter));
  const [table, rival] = tables.filter(({ fault }) => fault === undefined);
  if (!table) throw new SyntaxError(tables[0]?.fault);
  if (!rival) return table.rows;
  const choices = [table, rival].map(({ delimiter }) => JSON.stringify(delimiter)).join(" or at ");
  throw new SyntaxError(`The CSV could be split at ${choices}. Put the header's names in double quotes.`);
}

function delimitersIn(text: string): string[] {
  const lines = text.replace(/"[^"]*"/g, "_").split(/[\r\n]/);
  const header = lines.find((line) => /[^\s,;|]/.test(line)) ?? "";
  const found = DELIMITERS.filter((delimiter) => header.includes(delimiter));
  return found.length > 0 ? found : [","];
}

function split(text: string, delimiter: string): Table {
  // papaparse takes one kind of line end for a whole file. Those in quotes are data.
  const quotedOrLineEnd = new RegExp(`(?<=^\ufeff?|[\r\n${RegExp.escape(delimiter)}])(?:"[^"]*")+|\r\n?`, "g");
  const lines = text.replace(quotedOrLineEnd, (found) => (found.startsWith('"') ? found : "\n"));
  const { data: rows, errors } = papa.parse<string[]>(lines, { delimiter, newline: "\n", skipEmptyLines: "greedy" });
  const width = rows[0]?.length;
  const odd = rows.findIndex((row) => row.length !== width);
  const misfit =
    odd < 0 ? undefined : `Row ${odd} of the CSV has ${rows[odd]?.length} fields, and its header ${width}.`;
  const [error] = errors;
  return { delimiter, rows, fault: error ? `Row ${error.row} of the CSV: ${error.message}` : misfit };
}

export function serializeCsv(data: unknown): string {
  if (!Array.isArray(data)) throw new TypeError("CSV is made from a list of rows.");
  const areLists = data.length === 0 || Array.isArray(data[0]);
  const stray = data.findIndex((row) => !(areLists ? Array.isArray(row) : isRecord(row) && !isLargeInteger(row)));
  if (stray >= 0) throw new TypeError(`Row ${stray + 1} does not fit: the rows of a CSV are all maps or all lists.`);
  const columns = [...new Set(data.flatMap((row) => Object.keys(row)))];
  const cell = (value: unknown): unknown => (typeof value === "object" && value ? JSON.stringify(value) : value);
  const rows = data.map((row) => columns.map((column) => (Object.hasOwn(row, column) ? cell(row[column]) : undefined)));
  return papa.unparse(areLists ? rows : [columns, ...rows], { newline: "\n" });
}

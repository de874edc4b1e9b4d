import type { OperationInputs } from "../../../protocol/operation-calls.ts";
import { isLargeInteger } from "../../../util/json.ts";
import { isRecord } from "../../../util/values.ts";
import { load } from "../../kernel.ts";

function own(holder: unknown, key: string): unknown {
  return Object.hasOwn(Object(holder), key) ? Object(holder)[key] : undefined;
}

export async function parse({ text, format }: OperationInputs["parse"]): Promise<unknown> {
  if (format === "text") return text;
  if (format === "json") return JSON.parse(text.replace(/^\ufeff/, ""));
  const { default: papa } = await import("papaparse");
  const { data, errors, meta } = papa.parse(text, { header: true, skipEmptyLines: "greedy" });
  // A file of one column has no delimiter to detect.
  const error = errors.find(({ code }) => code !== "UndetectableDelimiter");
  if (error) throw new SyntaxError(`Row ${(error.row ?? 0) + 1} of the CSV: ${error.message}`);
  const [repeated] = Object.values(meta.renamedHeaders ?? {});
  if (repeated !== undefined) throw new SyntaxError(`The CSV's header has the column '${repeated}' twice. Rename one.`);
  return data;
}

export async function serialize({ data, format }: OperationInputs["serialize"]): Promise<string> {
  if (format === "json") return JSON.stringify(data, null, 2);
  if (!Array.isArray(data)) throw new TypeError("CSV is made from a list of rows.");
  const areLists = data.length === 0 || Array.isArray(data[0]);
  const stray = data.findIndex((row) => !(areLists ? Array.isArray(row) : isRecord(row) && !isLargeInteger(row)));
  if (stray >= 0) throw new TypeError(`Row ${stray + 1} does not fit: the rows of a CSV are all maps or all lists.`);
  const { default: papa } = await import("papaparse");
  const columns = [...new Set(data.flatMap((row) => Object.keys(row)))];
  const cell = (value: unknown): unknown => (typeof value === "object" && value ? JSON.stringify(value) : value);
  const rows = data.map((row) => columns.map((column) => cell(own(row, column))));
  return papa.unparse(areLists ? rows : [columns, ...rows], { newline: "\n" });
}

/** Gives the JSON as text, or null. */
export function extract({ source }: OperationInputs["extract"]): string | null {
  const spans = ["{}", "[]"].map(([open = "", close = ""]) =>
    source.includes(open) ? source.slice(source.indexOf(open), source.lastIndexOf(close) + 1) : "",
  );
  for (const span of spans.sort((a, b) => b.length - a.length)) {
    try {
      JSON.parse(span);
      return span;
    } catch {
      // Prose has brackets too, so the narrower span may yet be the data.
    }
  }
  return null;
}

export function regex({ pattern, text, flags = "" }: OperationInputs["regex"]): string[] {
  return text.match(new RegExp(pattern, `${flags.replace("g", "")}g`)) ?? [];
}

export function render({ template, vars }: OperationInputs["render"]): string {
  return template.replace(/\{\{\s*([^\s{}]+)\s*\}\}/g, (placeholder, name: string) => {
    const value = Object.hasOwn(vars, name) ? vars[name] : name.split(".").reduce(own, vars);
    if (value === undefined) return placeholder;
    return typeof value === "string" ? value : JSON.stringify(value);
  });
}

export async function validate({ data, schema }: OperationInputs["validate"]): Promise<string | null> {
  const { Validator } = await import("@cfworker/json-schema");
  const error = new Validator(schema, "2020-12").validate(data).errors.at(-1);
  return error ? `${error.instanceLocation}: ${error.error}` : null;
}

export function hash({ data, algo }: OperationInputs["hash"]): string {
  return load<typeof import("node:crypto")>("node/crypto").createHash(algo).update(data).digest("hex");
}

export function info({ key }: OperationInputs["info"]): string {
  const os = load<typeof import("node:os")>("node/os");
  if (key === "mem") return JSON.stringify({ total: os.totalmem(), free: os.freemem() });
  return key === "os" ? os.platform() : os.arch();
}

import type { OperationInputs } from "../../../protocol/operation-calls.ts";
import { load } from "../../kernel.ts";

function own(holder: unknown, key: string): unknown {
  return Object.hasOwn(Object(holder), key) ? Object(holder)[key] : undefined;
}

export async function parse({ text, format }: OperationInputs["parse"]): Promise<unknown> {
  if (format === "text") return text;
  if (format === "json") return JSON.parse(text.replace(/^\ufeff/, ""));
  return (await import("./csv.ts")).parseCsv(text);
}

export async function serialize({ data, format }: OperationInputs["serialize"]): Promise<string> {
  return format === "json" ? JSON.stringify(data, null, 2) : (await import("./csv.ts")).serializeCsv(data);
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

import type { Location } from "../report.ts";

export type Value =
  /** `braces` is a `{...}` as written. Only `bare` text can be a reference. */
  { form: "bare" | "quoted" | "braces"; text: string } | { form: "list"; items: Item[] };

/** In a list, `key=value` and `"key"->"value"` have a key, and a lone value has none. */
export interface Item {
  key?: string;
  /** The hint in `key:type`. */
  type?: string;
  value: Value;
  line: number;
  column: number;
}

export interface Field extends Item {
  key: string;
}

export interface YonRecord {
  tag: string;
  fields: Map<string, Field>;
  line: number;
  column: number;
  /** What stands between `@BEGIN` and `@END`. */
  content?: string;
}

export interface Tree {
  header: YonRecord;
  records: YonRecord[];
}

/** Ends the parse, which turns it into a finding. */
export class Malformed extends Error {
  readonly code: "E001" | "E006";
  readonly place: Location;

  constructor(line: number, column: number, message: string, code: Malformed["code"] = "E001") {
    super(message);
    this.code = code;
    this.place = { where: `line ${line}`, line, column };
  }
}

export function textOf(record: YonRecord, key: string): string | undefined {
  const value = record.fields.get(key)?.value;
  return value?.form === "list" ? undefined : value?.text;
}

/** A list's items. A lone value is a list of one. */
export function itemsOf(record: YonRecord, key: string): Item[] {
  const field = record.fields.get(key);
  if (!field) return [];
  return field.value.form === "list" ? field.value.items : [{ ...field, key: undefined }];
}

/** A record, or one of its fields, as a finding names it. */
export function placeOf(record: YonRecord, key?: string): Location {
  const name = textOf(record, "rid") ?? textOf(record, "id");
  const { line, column } = record.fields.get(key ?? "") ?? record;
  return { where: name ? `${record.tag} ${name.slice(0, 80)}` : record.tag, line, column };
}

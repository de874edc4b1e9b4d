import { hash } from "node:crypto";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { quote } from "../report.ts";
import { access, asData, convert, isKnownType, isMap } from "../values.ts";
import type { Port } from "./operands.ts";
import { nameOf, plain, type RecordReader } from "./reader.ts";

/** The values that a document holds, by name: its blocks, configs, maps and the targets of `@REF`. */
export class Constants {
  readonly #entries = new Map<string, { value: unknown; reader: RecordReader }>();
  #charactersLeft: number = WORKFLOW_LIMITS.citedCharacters;

  constructor(readers: RecordReader[]) {
    for (const reader of readers) {
      const value = constantOf(reader);
      if (value === undefined) continue;
      const names = ["id", "name", "key", "rid"].flatMap((key) => reader.text(key) ?? []);
      for (const name of names.length > 0 ? names : [reader.text("boundary")]) {
        if (name) this.#entries.set(nameOf(name), { value, reader });
      }
    }
  }

  has(name: string): boolean {
    return this.#entries.has(name);
  }

  /** Whoever cites text may parse it, so a long block that is cited often has a limit. */
  read(name: string, path: readonly string[] = []): unknown {
    const entry = this.#entries.get(name);
    if (!entry || this.#charactersLeft < 0) return undefined;
    const counted = (value: unknown): unknown => {
      if (typeof value === "string") this.#charactersLeft -= value.length;
      return value;
    };
    const value = path.reduce((holder, key) => counted(access(holder, [key])), counted(entry.value));
    if (this.#charactersLeft < 0) {
      const limit = `${WORKFLOW_LIMITS.citedCharacters} characters`;
      entry.reader.error(undefined, `Counted each time they are cited, blocks come to over ${limit}. Use a loop.`);
    }
    return value;
  }
}

function constantOf(reader: RecordReader): unknown {
  const single = (key: string): unknown => {
    const operand = reader.operand(key);
    return operand && plain(operand);
  };
  switch (reader.record.tag) {
    case "BEGIN":
      return readBlock(reader);
    case "CFG":
      reader.allowOnly(["set", "key", "val"]);
      if (reader.has("val") && reader.has("set")) reader.unsupported("set", "@CFG takes 'set' or 'val', not both.");
      return reader.has("val") ? single("val") : plain({ kind: "map", entries: reader.entries("set") });
    case "MAP":
      reader.allowOnly(["pairs", "key"]);
      return plain({ kind: "map", entries: reader.entries("pairs") });
    case "REF":
      return single("href") ?? single("path");
    default:
      return undefined;
  }
}

function readBlock(reader: RecordReader): string {
  const content = reader.record.content ?? "";
  // Writers differ on whether the last line's end is content, and an editor may have changed every line's.
  const spellings = [content, `${content}\n`, content.trim()].flatMap((text) => [text, text.replaceAll("\n", "\r\n")]);
  const digest = reader.text("sha256")?.toLowerCase();
  if (digest !== undefined && !spellings.some((text) => hash("sha256", text) === digest)) {
    reader.error("sha256", `The block does not match its sha256 hash: its content gives ${hash("sha256", content)}.`);
  }
  const bytes = reader.whole("bytes");
  if (bytes !== undefined && !spellings.some((text) => Buffer.byteLength(text) === bytes)) {
    reader.error("bytes", `The block claims ${bytes} bytes, but holds ${Buffer.byteLength(content)}.`);
  }
  if (!/^utf-?8$/i.test(reader.text("encoding") ?? "utf-8")) reader.unsupported("encoding", "A block is UTF-8 text.");
  return content;
}

/** An `@INPUT` or an `@OUTPUT`. */
export function readPort(reader: RecordReader, constants: Constants): Port {
  reader.allowOnly(["name", "type", "required", "default", "schema"]);
  const name = nameOf(reader.required("name"));
  const type = reader.text("type")?.toLowerCase();
  if (type && !isKnownType(type)) {
    reader.unsupported(
      "type",
      `The type ${quote(type)} cannot be checked. Use string, int, float, bool, list or json.`,
    );
  }
  const written = reader.operand("default");
  const fallback = constants.read(name) ?? (written && plain(written));
  if (fallback !== undefined && convert(fallback, type) === undefined) {
    reader.error("default", `The default is not of the type ${type}.`);
  }
  const required = reader.choice("required", ["true", "false"]) === "true";
  const schema = readSchema(reader, constants);
  return { name, rid: reader.text("rid"), type, schema, required, fallback, place: reader.place() };
}

function readSchema(reader: RecordReader, constants: Constants): Port["schema"] {
  const text = reader.text("schema");
  if (text === undefined) return undefined;
  const schema = asData(constants.read(nameOf(text)) ?? text);
  if (isMap(schema)) return schema;
  reader.unsupported("schema", `${quote(text)} is not a JSON Schema, nor a block that holds one.`);
  return undefined;
}

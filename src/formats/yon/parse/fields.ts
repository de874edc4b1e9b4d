import { WORKFLOW_LIMITS } from "../limits.ts";
import { quote } from "../report.ts";
import { type Field, type Item, Malformed, type Value } from "./tree.ts";

const TYPED_KEY = /^(.+):(str|int|float|bool|ts|bytes|ref|stream|vector)$/;
const ESCAPES: Record<string, string> = { '"': '"', "\\": "\\", n: "\n", t: "\t" };

const FIELD_GAP = /[\s|]*/y;
const ITEM_GAP = /[\s,]*/y;
const SPACE = /\s*/y;
const KEY = /[^\s|="[\]{}]*/y;
const ITEM_KEY = /[\p{L}\p{N}_$.:-]+=/uy;
const BARE = /[^\s|"]*/y;
const BARE_ITEM = /[^\s|",[\]]*/y;
const PLAIN_RUN = /[^"\\]*/y;

/** Adds the fields of one line, from `start` on, to a record's. */
export function readFields(text: string, line: number, start: number, fields: Map<string, Field>): void {
  new LineReader(text, line, start).fields(fields);
}

class LineReader {
  readonly #text: string;
  readonly #line: number;
  #at: number;

  constructor(text: string, line: number, start: number) {
    this.#text = text;
    this.#line = line;
    this.#at = start;
  }

  fields(fields: Map<string, Field>): void {
    for (this.#take(FIELD_GAP); this.#next !== undefined && this.#next !== "#"; this.#take(FIELD_GAP)) {
      const start = this.#at;
      const name = this.#take(KEY);
      if (!name) this.#fail(`Expected a field's name, but found ${quote(this.#next)}. Write key=value.`);
      const value: Value = this.#skip("=") ? this.#value(BARE, 0) : { form: "bare", text: "true" };
      const field = this.#field(name, value, start);
      if (fields.has(field.key)) this.#fail(`The field ${quote(field.key)} is given twice. Keep one.`, start);
      fields.set(field.key, field);
    }
  }

  get #next(): string | undefined {
    return this.#text[this.#at];
  }

  #field(name: string, value: Value, start: number): Field {
    const [, key = name, type] = TYPED_KEY.exec(name) ?? [];
    return { key, type, value, line: this.#line, column: start + 1 };
  }

  #value(bare: RegExp, depth: number): Value {
    if (this.#next === '"') return { form: "quoted", text: this.#quoted() };
    if (this.#next === "{") return { form: "braces", text: this.#braces() };
    if (this.#next === "[") return { form: "list", items: this.#list(depth + 1) };
    const text = this.#take(bare);
    if (!text) this.#fail('A value is missing. Write "" for an empty one.');
    if (this.#next === '"' || this.#next === "[") {
      this.#fail(`${quote(this.#next)} stands in the middle of a value. Put the whole value in double quotes.`);
    }
    return { form: "bare", text };
  }

  #quoted(): string {
    const start = this.#at++;
    let text = this.#take(PLAIN_RUN);
    while (this.#skip("\\")) {
      const escaped = this.#text[this.#at++] ?? "";
      // An unknown escape keeps its backslash, or the pattern "\d+" would silently become "d+".
      text += (ESCAPES[escaped] ?? `\\${escaped}`) + this.#take(PLAIN_RUN);
    }
    if (!this.#skip('"'))
      this.#fail("This quote is never closed. A value ends on its line: write \\n for a break.", start);
    return text;
  }

  #braces(): string {
    const start = this.#at;
    let depth = 0;
    do {
      const character = this.#next;
      if (character === undefined) this.#fail("This '{' is never closed.", start);
      if (character === '"') this.#quoted();
      else this.#at++;
      if (character === "{") depth++;
      if (character === "}") depth--;
    } while (depth > 0);
    return this.#text.slice(start, this.#at);
  }

  #list(depth: number): Item[] {
    if (depth > WORKFLOW_LIMITS.listDepth) this.#fail(`Lists nest at most ${WORKFLOW_LIMITS.listDepth} deep.`);
    const start = this.#at++;
    const items: Item[] = [];
    const keys = new Set<string>();
    for (this.#take(ITEM_GAP); !this.#skip("]"); this.#take(ITEM_GAP)) {
      if (this.#next === undefined || this.#next === "|") this.#fail("This '[' is never closed. Add ']'.", start);
      const item = this.#item(depth);
      if (item.key !== undefined && keys.has(item.key)) {
        this.#fail(`The key ${quote(item.key)} is given twice. Keep one.`, item.column - 1);
      }
      if (item.key !== undefined) keys.add(item.key);
      items.push(item);
    }
    return items;
  }

  #item(depth: number): Item {
    const start = this.#at;
    const name = this.#take(ITEM_KEY).slice(0, -1);
    const value = this.#value(BARE_ITEM, depth);
    if (name) return this.#field(name, value, start);
    const position = { line: this.#line, column: start + 1 };
    this.#take(SPACE);
    if (value.form !== "quoted" || !this.#skip("->")) return { value, ...position };
    this.#take(SPACE);
    return { key: value.text, value: this.#value(BARE_ITEM, depth), ...position };
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const taken = pattern.exec(this.#text)?.[0] ?? "";
    this.#at += taken.length;
    return taken;
  }

  #skip(text: string): boolean {
    const found = this.#text.startsWith(text, this.#at);
    if (found) this.#at += text.length;
    return found;
  }

  #fail(message: string, at = this.#at): never {
    throw new Malformed(this.#line, Math.min(at, this.#text.length) + 1, message);
  }
}

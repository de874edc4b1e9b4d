import { type Item, itemsOf, placeOf, textOf, type Value, type YonRecord } from "../parse/tree.ts";
import { type Location, quote, type Report } from "../report.ts";
import { convert } from "../values.ts";
import type { Operand } from "./operands.ts";

/** Fields that only describe a record. Any other unknown field, such as `when`, might be meant to restrict it. */
const DESCRIPTIVE = new Set("rid id note desc description label title name by reason because ts src tags".split(" "));

/** Typed access to one record's fields. What is wrong goes in the report, and a harmless value stands in for it. */
export class RecordReader {
  readonly record: YonRecord;
  readonly #report: Report;
  readonly #aliases: ReadonlyMap<string, string>;

  /** `aliases` come from `@DEF $name=text`. */
  constructor(record: YonRecord, report: Report, aliases: ReadonlyMap<string, string> = new Map()) {
    this.record = record;
    this.#report = report;
    this.#aliases = aliases;
  }

  place(key?: string): Location {
    return placeOf(this.record, key);
  }

  error(key: string | undefined, message: string): void {
    this.#report.error("E001", this.place(key), message);
  }

  unsupported(key: string | undefined, message: string): void {
    this.#report.unsupported(this.place(key), message);
  }

  has(key: string): boolean {
    return this.record.fields.has(key);
  }

  allowOnly(keys: readonly string[]): void {
    for (const key of this.record.fields.keys()) {
      if (keys.includes(key) || DESCRIPTIVE.has(key)) continue;
      const advice = `It takes: ${keys.join(", ")}. A value with a space or a pipe needs quotes.`;
      this.unsupported(
        key,
        `@${this.record.tag} has a field ${quote(key)} that this runner does not honour. ${advice}`,
      );
    }
  }

  text(key: string): string | undefined {
    const value = this.record.fields.get(key)?.value;
    // A record's own name stays as written, since duplicates are looked for before the aliases are known.
    if (value?.form !== "list") return key === "rid" || key === "id" ? value?.text : value && this.#expanded(value);
    this.error(key, `'${key}' takes one value, not a list.`);
    return undefined;
  }

  required(key: string): string {
    if (!this.has(key) || textOf(this.record, key) === "") this.error(key, `@${this.record.tag} needs '${key}'.`);
    return this.text(key) ?? "";
  }

  whole(key: string, max = Number.MAX_SAFE_INTEGER): number | undefined {
    const text = this.text(key);
    if (text === undefined) return undefined;
    if (!/^\d+$/.test(text)) this.error(key, `'${key}' must be a whole number, not ${quote(text)}.`);
    else if (Number(text) > max) this.error(key, `'${key}' is at most ${max}.`);
    else return Number(text);
    return undefined;
  }

  /** One of `choices`, in any letter case. The first is the default. */
  choice<const Choice extends string>(key: string, choices: readonly [Choice, ...Choice[]]): Choice {
    const text = this.text(key) ?? choices[0];
    const choice = choices.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (!choice) this.error(key, `'${key}' must be one of ${choices.join(", ")}, not ${quote(text)}.`);
    return choice ?? choices[0];
  }

  words(key: string): string[] {
    return itemsOf(this.record, key).flatMap(({ key: itemKey, value }) => {
      if (itemKey === undefined && value.form !== "list") return [this.#expanded(value)];
      this.error(key, `'${key}' is a list of names, such as [a,b].`);
      return [];
    });
  }

  operand(key: string): Operand | undefined {
    const field = this.record.fields.get(key);
    return field && this.#operand(field);
  }

  operands(key: string): Operand[] {
    return itemsOf(this.record, key).map((item) => this.#operand(item));
  }

  entries(key: string): Map<string, Operand> {
    return this.#entries(itemsOf(this.record, key));
  }

  #entries(items: Item[]): Map<string, Operand> {
    const entries = new Map<string, Operand>();
    for (const item of items) {
      if (item.key !== undefined) entries.set(item.key, this.#operand(item));
      else this.#errorAt(item, 'Expected key=value. A value with a space or a comma needs quotes: key="a b".');
    }
    return entries;
  }

  #operand(item: Item): Operand {
    const { value, type } = item;
    if (value.form === "list") {
      if (value.items.some(({ key }) => key !== undefined)) return { kind: "map", entries: this.#entries(value.items) };
      return { kind: "list", items: value.items.map((inner) => this.#operand(inner)) };
    }
    const text = this.#expanded(value);
    if (type === "ref") return { kind: "word", text: text.includes(":") ? text : `ref:${text}` };
    if (value.form === "braces") return { kind: "literal", value: convert(text, "object") ?? text };
    if (value.form === "bare" && type === undefined) return { kind: "word", text };
    const converted = convert(text, type);
    if (converted === undefined) this.#errorAt(item, `${quote(text)} is not of the type ${type}.`);
    return { kind: "literal", value: converted };
  }

  #expanded({ form, text }: Exclude<Value, { form: "list" }>): string {
    return form === "bare" ? text.replace(/^\$\w+/, (name) => this.#aliases.get(name) ?? name) : text;
  }

  #errorAt({ line, column }: Item, message: string): void {
    this.#report.error("E001", { ...this.place(), line, column }, message);
  }
}

/** An operand as data, with no reference followed. */
export function plain(operand: Operand): unknown {
  if (operand.kind === "literal") return operand.value;
  if (operand.kind === "word") return operand.text;
  if (operand.kind === "list") return operand.items.map(plain);
  return Object.fromEntries(Array.from(operand.entries, ([key, value]) => [key, plain(value)]));
}

/** Blocks, configs, inputs and results share one set of names, whichever prefix cites them. */
export function nameOf(token: string): string {
  return token.replace(/^(?:ref|block|cfg):/, "");
}

/** What a target such as `rid:step:a` names: `step:a` if there is one, or else `a`. */
export function findTarget<T>(named: ReadonlyMap<string, T>, target: string): T | undefined {
  const rid = target.replace(/^rid:/, "");
  return (
    named.get(target) ??
    named.get(rid) ??
    named.get(rid.replace(/^(?:step|cfg|block):/, "")) ??
    named.get(`step:${rid}`)
  );
}

import { nextCharacter, type Regex } from "../regex.ts";
import { FieldText, fatal, fromInput, NumericText, slice, toNumber, type Value } from "./values.ts";

/** Cuts text into fields. `separators` gets what is between them, from the place before the first on. */
export type Splitter = (text: string, separators?: string[]) => string[];

const MAX_FIELDS = 2 ** 24;

/** Each finds one of the first fields, as `byBlanks` would. */
const NTH_FIELD = Array.from({ length: 16 }, (_, n) => RegExp(`^[ \t\n]*(?:[^ \t\n]+[ \t\n]+){${n}}([^ \t\n]+)`));

const byBlanks: Splitter = (text, separators) => {
  separators?.push(...text.split(/[^ \t\n]+/));
  return text.match(/[^ \t\n]+/g) ?? [];
};

export function bySeparator(separator: string | Regex, regex: (source: string) => Regex): Splitter {
  if (separator === "") return (text) => [...text];
  if (separator === " ") return byBlanks;
  if (typeof separator === "string" && separator.length === 1) {
    return (text, separators) => {
      const fields = text === "" ? [] : text.split(separator);
      separators?.push("", ...fields.slice(1).fill(separator));
      return fields;
    };
  }
  const pattern = typeof separator === "string" ? regex(separator) : separator;
  return (text, separators) => {
    const fields: string[] = [];
    let start = 0;
    separators?.push("");
    for (let match = pattern.exec(text, 0); match; ) {
      const { 0: found, index } = match;
      if (found) {
        fields.push(text.slice(start, index));
        separators?.push(found);
        start = index + found.length;
      }
      match = index < text.length ? pattern.exec(text, found ? start : nextCharacter(text, index)) : null;
    }
    if (text !== "") fields.push(text.slice(start));
    return fields;
  };
}

export function byContent(pattern: Regex): Splitter {
  return (text, separators) => {
    const fields: string[] = [];
    let end = 0;
    while (end < text.length) {
      let match = pattern.exec(text, end);
      if (match?.[0] === "" && match.index === end && fields.length > 0)
        match = pattern.exec(text, nextCharacter(text, end));
      if (!match) break;
      separators?.push(text.slice(end, match.index));
      fields.push(match[0]);
      end = match.index + match[0].length;
    }
    separators?.push(text.slice(end));
    return fields;
  };
}

export function byWidths(list: string): Splitter {
  const widths = list
    .trim()
    .split(/\s+/)
    .map((each) => /^(?:(\d+):)?(\d+|\*)$/.exec(each) ?? fatal("invalid FIELDWIDTHS value"));
  return (text) => {
    const fields: string[] = [];
    let rest = text;
    for (const [, skipped = 0, width] of widths) {
      if (rest === "") break;
      const end = width === "*" ? Infinity : Number(skipped) + Number(width);
      fields.push(slice(rest, Number(skipped), end));
      rest = slice(rest, end);
    }
    return fields;
  };
}

interface Formatting {
  splitter(): Splitter;
  text(value: Value): string;
  outputSeparator(): string;
}

/** `$0` and its fields. Each is made from the other only when it is asked for. */
export class InputRecord {
  readonly #formatting: Formatting;
  #line: string | undefined = "";
  #fields: string[] | undefined = [];
  /** What the program assigned, which keeps its type. */
  #assigned: Value[] | undefined;
  #shared: FieldText[] | undefined;
  #split: Splitter = () => [];
  #separator = " ";
  /** Many programs want one field of a line, which costs less than all. Those that have wanted more always split. */
  #wantsMany = false;
  #hasGivenOne = false;

  constructor(formatting: Formatting) {
    this.#formatting = formatting;
  }

  read(line: string): void {
    this.#line = line;
    this.#fields = this.#assigned = this.#shared = undefined;
    this.#hasGivenOne = false;
    this.#split = this.#formatting.splitter();
  }

  get #all(): string[] {
    this.#fields ??= this.#split(this.#line as string);
    return this.#fields;
  }

  get count(): number {
    return this.#all.length;
  }

  set count(count: number) {
    if (count < 0 || count > MAX_FIELDS) fatal(`NF set to ${count < 0 ? "negative value" : `more than ${MAX_FIELDS}`}`);
    const fields = this.#all;
    while (fields.length < count) fields.push("");
    fields.length = count;
    this.#assigned ??= [];
    this.#assigned.length = Math.min(this.#assigned.length, count + 1);
    delete this.#assigned[0];
    this.#line = undefined;
    this.#separator = this.#formatting.outputSeparator();
  }

  string(index: number): string {
    if (index >= 1) return this.#field(Math.trunc(index) - 1);
    if (index <= -1) fatal(`attempt to access field ${Math.trunc(index)}`);
    this.#line ??= this.#all.join(this.#separator);
    return this.#line;
  }

  #field(at: number): string {
    this.#wantsMany ||= this.#hasGivenOne;
    const pattern = this.#fields || this.#wantsMany || this.#split !== byBlanks ? undefined : NTH_FIELD[at];
    this.#hasGivenOne = true;
    return (pattern ? pattern.exec(this.#line as string)?.[1] : this.#all[at]) ?? "";
  }

  value(index: number): Value {
    if (!this.#assigned) return fromInput(this.string(index));
    // A record that was rebuilt from its fields is a string, even if it looks like a number.
    return this.#assigned[index] ?? (index < 1 ? this.string(index) : fromInput(this.string(index)));
  }

  /** As `value`, but gives the same object for a field each time, so that its `isExamined` lasts. */
  shared(index: number): Value {
    const value = this.value(index);
    if (!(value instanceof NumericText) || this.#assigned?.[index]) return value;
    this.#shared ??= [];
    this.#shared[index] ??= new FieldText(value.text, value.number);
    return this.#shared[index];
  }

  number(index: number): number {
    return toNumber(this.#assigned?.[index] ?? this.string(index));
  }

  assign(given: number, value: Value): Value {
    const index = Math.trunc(given);
    if (index < 0) fatal(`attempt to access field ${index}`);
    const text = this.#formatting.text(value);
    if (index === 0) this.read(text);
    else {
      this.count = Math.max(index, this.count);
      this.#all[index - 1] = text;
    }
    this.#assigned ??= [];
    this.#assigned[index] = value;
    return value;
  }
}

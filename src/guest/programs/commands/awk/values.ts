/** Input that looks like a number, and so compares as one. */
export class NumericText {
  readonly text: string;
  readonly number: number;
  /** Whether the program has used it as a number or compared it, which key-types.ts needs to know. */
  isExamined = false;

  constructor(text: string, number: number) {
    this.text = text;
    this.number = number;
  }
}

/** A field itself, of which a variable or an array keeps only a copy. */
export class FieldText extends NumericText {}

/** A loop's key that is a number until it is first compared, or used as a string. */
export class IntegerKey extends NumericText {
  override isExamined = true;
  isString = false;
}

export type Table = Map<string, Value>;
export type Value = number | string | NumericText | Table;

/** Where the keys of an array came from, in a program for which key-types.ts follows that. */
interface Origins {
  /** Its first key was an integer. Such an array examines every integer that it is asked about. */
  isOfIntegers: boolean;
  /** It has had a key that is no whole number, and so also looks for a missing integer as a string. */
  hasOthers: boolean;
  inputs: Map<string, NumericText>;
}

export const originsOf = new WeakMap<Table, Origins>();

export const UNSET = new NumericText("", 0);

/** An error that ends the program without its END rules. */
export class Fatal extends Error {}

export function fatal(message: string): never {
  throw new Fatal(message);
}

export const notScalar = (): never => fatal("attempt to use an array in a scalar context");

const NUMERIC = /^[\t-\r ]*[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?[\t-\r ]*$/i;

export function fromInput(text: string): Value {
  return text.charCodeAt(0) <= 57 && NUMERIC.test(text) ? new NumericText(text, Number(text)) : text;
}

export function examine(value: NumericText): NumericText {
  value.isExamined = true;
  return value;
}

/** A value as it is once something has asked for its type. */
export function settled(value: Value): Value {
  if (!(value instanceof IntegerKey)) return value instanceof NumericText ? examine(value) : value;
  value.isString = true;
  return value.text;
}

export function toNumber(value: Value): number {
  if (typeof value === "number") return value;
  if (typeof value !== "string") return value instanceof NumericText ? examine(value).number : notScalar();
  // JavaScript would also skip other spaces, and read "Infinity".
  const number = Number.parseFloat(value);
  if (Number.isFinite(number)) return value.charCodeAt(0) > 57 ? 0 : number;
  if (/^\s*[-+]nan\s*$/i.test(value)) return Number.NaN;
  if (/^\s*[-+]inf\s*$/i.test(value)) return value.includes("-") ? -Infinity : Infinity;
  return /^[\s+-]*[\d.]/.test(value) ? number || 0 : 0;
}

export const toBoolean = (value: Value): boolean => (typeof value === "string" ? value !== "" : toNumber(value) !== 0);

export function divisor(value: number, operator: string): number {
  return value === 0 ? fatal(`division by zero attempted${operator === "%" ? " in `%'" : ""}`) : value;
}

/** To read an element creates it. */
export function element(table: Table, key: string): Value {
  return table.get(key) ?? store(table, key, UNSET);
}

export function store<Stored extends Value>(table: Table, key: string, value: Stored): Stored {
  table.set(key, value);
  return value;
}

export function subarray(table: Table, key: string): Table {
  const value = element(table, key);
  if (value instanceof Map) return value;
  return value === UNSET ? store(table, key, new Map()) : fatal("attempt to use a scalar as an array");
}

/** Replaces all of an array's elements, and gives their number. */
export function fill(table: Table, values: Value[], first = 1): number {
  table.clear();
  originsOf.delete(table);
  for (const [index, value] of values.entries()) table.set(`${index + first}`, value);
  return values.length;
}

/** awk counts characters, where JavaScript counts some twice. */
const hasPairs = (text: string): boolean => /[\ud800-\udbff]/.test(text);
export const lengthOf = (text: string): number => (hasPairs(text) ? [...text].length : text.length);
export function slice(text: string, start: number, end?: number): string {
  return hasPairs(text) ? [...text].slice(start, end).join("") : text.slice(start, end);
}

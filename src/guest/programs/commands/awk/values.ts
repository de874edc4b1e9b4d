/** Input that looks like a number, and so compares as one. */
export class NumericText {
  readonly text: string;
  readonly number: number;

  constructor(text: string, number: number) {
    this.text = text;
    this.number = number;
  }
}

export type Table = Map<string, Value>;
export type Value = number | string | NumericText | Table;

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

export function toNumber(value: Value): number {
  if (typeof value === "number") return value;
  if (typeof value !== "string") return value instanceof NumericText ? value.number : notScalar();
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
  for (const [index, value] of values.entries()) table.set(`${index + first}`, value);
  return values.length;
}

/** awk counts characters, where JavaScript counts some twice. */
const hasPairs = (text: string): boolean => /[\ud800-\udbff]/.test(text);
export const lengthOf = (text: string): number => (hasPairs(text) ? [...text].length : text.length);
export function slice(text: string, start: number, end?: number): string {
  return hasPairs(text) ? [...text].slice(start, end).join("") : text.slice(start, end);
}

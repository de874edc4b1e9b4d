import { plural } from "../../../util/words.ts";

export interface PrintOptions {
  stylize(text: string, style: string): string;
  showHidden: boolean;
  depth: number | null;
  colors: boolean;
  customInspect: boolean;
  showProxy: boolean;
  maxArrayLength: number;
  maxStringLength: number;
  breakLength: number;
  compact: boolean | number;
  sorted: boolean | ((a: string, b: string) => number);
  getters: boolean | "get" | "set";
  numericSeparator: boolean;
}

/** One call of `inspect`, at the value that it has reached. */
export interface Printer {
  readonly options: PrintOptions;
  /** The columns that a new line starts with. */
  readonly indent: number;
  /** Prints a part of the current value, indented by `step` more columns. */
  show(value: unknown, step?: number): string;
  /** Prints a key and its value as a list that lies no deeper than the current value. */
  showEntry(entry: unknown[]): string;
  /** Prints a property's value, or that it is an accessor. */
  showElement(owner: object, key: PropertyKey): string;
}

/** How an object prints: `head`, then in brackets its items and the properties under `keys`. */
export interface ObjectShape {
  /** All that a function, a date, an error or the like needs if it has no properties. */
  head?: string;
  /** With the class's name before the bracket. */
  open?: string;
  close?: string;
  keys: PropertyKey[];
  /** Called only if the object is not too deep. Without it, an object with no keys prints at any depth. */
  items?(): string[];
  /** Short items may be set in columns. */
  list?: ArrayLike<unknown>;
  /** Its accessors stand for values, as a module's exports do. */
  readsAccessors?: boolean;
  /** Too deep, it prints as its head and not as its class's name. */
  keepsHead?: boolean;
}

export const more = (count: number, noun: string): string => `... ${plural(count, `more ${noun}`)}`;
export const indented = (text: string, columns: number): string => text.replaceAll("\n", `\n${" ".repeat(columns)}`);

import { describeClasses, type Inspect } from "../../node/shared/show.ts";
import { INSPECT } from "../../node/shared/symbols.ts";

export type HeadersInit = Iterable<readonly string[]> | Record<string, string>;

const NAME = /^[\w!#$%&'*+.^`|~-]+$/;

function validName(name: string): string {
  if (!NAME.test(`${name}`)) throw new TypeError(`${JSON.stringify(name)} is an invalid header name.`);
  return `${name}`.toLowerCase();
}

function validValue(value: string): string {
  const trimmed = `${value}`.replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");
  if (/[\0\r\n\u0100-\uffff]/.test(trimmed))
    throw new TypeError(`${JSON.stringify(value)} is an invalid header value.`);
  return trimmed;
}

type Pair = [name: string, value: string];

function validPair(pair: Pair): Pair {
  if (pair.length < 2) throw new TypeError("A header needs a name and a value.");
  return [validName(pair[0]), validValue(pair[1])];
}

/** The headers of a response that the script did not put together. */
export const immutable = new WeakSet<Headers>();

/**
 * A planned response's headers, and each copy of them. The function is called before they report that a header is
 * absent, or list their names, and throws where that would mislead the caller.
 */
export const incomplete = new WeakMap<object, (absent?: string) => void>();

export class Headers {
  readonly #values = new Map<string, string[]>();
  #sorted: Pair[] | undefined;

  constructor(init: HeadersInit = []) {
    if (typeof init !== "object" || init === null) throw new TypeError("Headers takes an object or a list of pairs.");
    const guard = incomplete.get(init);
    if (guard) incomplete.set(this, guard);
    for (const pair of Symbol.iterator in init ? init : Object.entries(init)) {
      if (typeof pair !== "object" || pair.length !== 2) throw new TypeError("A header is a pair of name and value.");
      // A copy leaves out the placeholders.
      if (guard && typeof pair[1] !== "string") continue;
      this.append(...(pair as [string, string]));
    }
  }

  #changeable(): Map<string, string[]> {
    if (immutable.has(this)) throw new TypeError("immutable");
    this.#sorted = undefined;
    return this.#values;
  }

  #valuesOf(key: string): string[] | undefined {
    const values = this.#values.get(key);
    if (!values) incomplete.get(this)?.(key);
    return values;
  }

  append(...pair: Pair): void {
    const [name, value] = validPair(pair);
    this.#changeable().set(name, [...(this.#values.get(name) ?? []), value]);
  }

  set(...pair: Pair): void {
    const [name, value] = validPair(pair);
    this.#changeable().set(name, [value]);
  }

  delete(name: string): void {
    this.#changeable().delete(validName(name));
  }

  get(name: string): string | null {
    const key = validName(name);
    return this.#valuesOf(key)?.join(key === "cookie" ? "; " : ", ") ?? null;
  }

  has(name: string): boolean {
    return this.#valuesOf(validName(name)) !== undefined;
  }

  getSetCookie(): string[] {
    return [...(this.#valuesOf("set-cookie") ?? [])];
  }

  entries(): Generator<[string, string]> {
    incomplete.get(this)?.();
    return this.#entries();
  }

  #pairs(): Pair[] {
    this.#sorted ??= [...this.#values.keys()].sort().flatMap((name) => {
      const values = name === "set-cookie" ? this.getSetCookie() : [this.get(name) as string];
      return values.map((value): Pair => [name, value]);
    });
    return this.#sorted;
  }

  /** As in Node, a loop keeps its index in the sorted list, and so sees the changes made during it. */
  *#entries(): Generator<[string, string]> {
    for (let at = 0; at < this.#pairs().length; at++) yield [...(this.#pairs()[at] as Pair)];
  }

  keys(): IteratorObject<string> {
    return this.entries().map(([name]) => name);
  }

  values(): IteratorObject<string> {
    return this.entries().map(([, value]) => value);
  }

  forEach(visit: (value: string, name: string, headers: Headers) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator](): Generator<[string, string]> {
    return this.entries();
  }

  [INSPECT](_: number, options: object, inspect: Inspect): string {
    return `Headers ${inspect(Object.fromEntries(this.#pairs()), options)}`;
  }
}

describeClasses({ Headers });

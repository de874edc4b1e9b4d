import { decode } from "../node/buffer/encodings.ts";
import { checkFunction, checkGiven, errors } from "../node/shared/checks.ts";
import { describeClasses, type Inspect, listMembers } from "../node/shared/show.ts";
import { INSPECT } from "../node/shared/symbols.ts";

type Pair = [name: string, value: string];

const ITERATOR = "URLSearchParams Iterator";

const usv = (value: unknown): string => `${value}`.toWellFormed();

function unescapeForm(text: string): string {
  const toText = (run: string): string =>
    decode(
      Uint8Array.from(run.split("%").slice(1), (hex) => Number.parseInt(hex, 16)),
      "utf8",
    );
  return text.replaceAll("+", " ").replace(/(?:%[\da-f]{2})+/gi, toText);
}

function escapeForm(text: string): string {
  return encodeURIComponent(text).replace(/[!'()~]|%20/g, (found) =>
    found === "%20" ? "+" : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function parse(query: string): Pair[] {
  const fields = query.replace(/^\?/, "").split("&").filter(Boolean);
  return fields.map((field) => {
    const at = field.includes("=") ? field.indexOf("=") : field.length;
    return [unescapeForm(field.slice(0, at)), unescapeForm(field.slice(at + 1))];
  });
}

function toPair(item: Iterable<unknown>): Pair {
  const pair = Object(item) === item && typeof item[Symbol.iterator] === "function" ? Array.from(item, usv) : [];
  if (pair.length === 2) return pair as Pair;
  throw errors().coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
}

function pairsFrom(init: unknown): Pair[] {
  if (Object(init) !== init) return parse(usv(init ?? ""));
  const given = init as Pair[];
  if (typeof given[Symbol.iterator] === "function") return Array.from(given, toPair);
  if (given[Symbol.iterator]) throw errors().coded(TypeError, "ERR_ARG_NOT_ITERABLE", "Query pairs must be iterable");
  const names = Reflect.ownKeys(given).filter((name) => Object.prototype.propertyIsEnumerable.call(given, name));
  return [...new Map(names.map((name) => [usv(name), usv(Reflect.get(given, name))]))];
}

function matcher(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const [wantedName, wantedValue] = [usv(name), value === undefined ? undefined : usv(value)];
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

function showList(title: string, items: string[], { breakLength }: { breakLength: number }): string {
  const isLong = items.join(", ").length > breakLength;
  return isLong ? `${title} {\n  ${items.join(",\n  ")} }` : `${title} { ${items.join(", ")} }`;
}

/** It sees the changes that are made while it runs. */
class PairIterator<Item> {
  readonly #pairs: () => Pair[];
  readonly #pick: (pair: Pair) => Item;
  #at = 0;

  constructor(pairs: () => Pair[], pick: (pair: Pair) => Item) {
    this.#pairs = pairs;
    this.#pick = pick;
  }

  next(): IteratorResult<Item> {
    if (!(#at in Object(this))) throw errors().wrongThis("URLSearchParamsIterator");
    const pair = this.#pairs()[this.#at];
    if (!pair) return { value: undefined, done: true };
    this.#at++;
    return { value: this.#pick(pair), done: false };
  }

  [INSPECT](depth: number, options: { breakLength: number }, inspect: Inspect): string {
    if (depth < 0) return "[Object]";
    const left = this.#pairs().slice(this.#at);
    return showList(
      ITERATOR,
      left.map((pair) => inspect(this.#pick(pair), options)),
      options,
    );
  }
}
Object.setPrototypeOf(PairIterator.prototype, Iterator.prototype);
Object.defineProperty(PairIterator.prototype, Symbol.toStringTag, { value: ITERATOR, configurable: true });

/** Gives a URL's parameters their new query, and the function to call when they change. */
export let bind: (params: URLSearchParams, query: string, changed: () => void) => URLSearchParams;

export class URLSearchParams {
  #pairs: Pair[];
  #changed: (() => void) | undefined;

  static {
    bind = (params, query, changed) => {
      params.#pairs = parse(query);
      params.#changed = changed;
      return params;
    };
  }

  declare [Symbol.iterator]: () => IterableIterator<Pair>;

  constructor(init: unknown = "") {
    this.#pairs = pairsFrom(init);
  }

  /** The pairs of a method's receiver, once the call is known to be sound. */
  static #of(params: URLSearchParams, args: unknown[] = [], ...required: string[]): Pair[] {
    if (!(#pairs in Object(params))) throw errors().wrongThis("URLSearchParams");
    checkGiven(args, ...required);
    return params.#pairs;
  }

  static #iterate<Item>(params: URLSearchParams, pick: (pair: Pair) => Item): IterableIterator<Item> {
    URLSearchParams.#of(params);
    return new PairIterator(() => params.#pairs, pick) as Iterator<Item> as IterableIterator<Item>;
  }

  #replace(pairs: Pair[]): void {
    this.#pairs = pairs;
    this.#changed?.();
  }

  get size(): number {
    return URLSearchParams.#of(this).length;
  }

  append(...args: [name: unknown, value: unknown]): void {
    URLSearchParams.#of(this, args, "name", "value").push([usv(args[0]), usv(args[1])]);
    this.#changed?.();
  }

  delete(...args: [name: unknown, value?: unknown]): void {
    const [pairs, matches] = [URLSearchParams.#of(this, args, "name"), matcher(...args)];
    this.#replace(pairs.filter((pair) => !matches(pair)));
  }

  get(...args: [name: unknown]): string | null {
    return URLSearchParams.#of(this, args, "name").find(matcher(args[0]))?.[1] ?? null;
  }

  getAll(...args: [name: unknown]): string[] {
    const found = URLSearchParams.#of(this, args, "name").filter(matcher(args[0]));
    return found.map(([, value]) => value);
  }

  has(...args: [name: unknown, value?: unknown]): boolean {
    return URLSearchParams.#of(this, args, "name").some(matcher(...args));
  }

  set(...args: [name: unknown, value: unknown]): void {
    const pairs = URLSearchParams.#of(this, args, "name", "value");
    const fresh: Pair = [usv(args[0]), usv(args[1])];
    const first = pairs.findIndex(([name]) => name === fresh[0]);
    const others = pairs.filter(([name]) => name !== fresh[0]);
    this.#replace(others.toSpliced(first === -1 ? others.length : first, 0, fresh));
  }

  sort(): void {
    URLSearchParams.#of(this).sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.#changed?.();
  }

  forEach(visit: (value: string, name: string, params: this) => void, receiver?: unknown): void {
    const pairs = URLSearchParams.#iterate(this, (pair) => pair);
    checkFunction(visit, "callback");
    for (const [name, value] of pairs) visit.call(receiver, value, name, this);
  }

  entries(): IterableIterator<Pair> {
    return URLSearchParams.#iterate(this, (pair): Pair => [...pair]);
  }

  keys(): IterableIterator<string> {
    return URLSearchParams.#iterate(this, ([name]) => name);
  }

  values(): IterableIterator<string> {
    return URLSearchParams.#iterate(this, ([, value]) => value);
  }

  toString(): string {
    const fields = URLSearchParams.#of(this).map((pair) => pair.map(escapeForm).join("="));
    return fields.join("&");
  }

  [INSPECT](depth: number, options: { breakLength: number }, inspect: Inspect): string {
    const pairs = URLSearchParams.#of(this);
    if (depth < 0) return "[Object]";
    const items = pairs.map((pair) => pair.map((text) => inspect(text, options)).join(" => "));
    return items.length === 0 ? "URLSearchParams {}" : showList("URLSearchParams", items, options);
  }
}

const { prototype } = URLSearchParams;
Object.defineProperty(prototype, Symbol.iterator, { value: prototype.entries, writable: true, configurable: true });
listMembers(prototype, ...Object.getOwnPropertyNames(prototype).filter((name) => name !== "constructor"));
describeClasses({ URLSearchParams });

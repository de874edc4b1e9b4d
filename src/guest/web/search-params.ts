import { decode } from "../node/buffer/encodings.ts";
import { errors } from "../node/shared/checks.ts";
import { describeClasses } from "../node/shared/show.ts";
import { INSPECT } from "../node/shared/symbols.ts";

type Pair = [name: string, value: string];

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
  const pair = Object(item) === item && Symbol.iterator in item ? Array.from(item, usv) : [];
  if (pair.length === 2) return pair as Pair;
  throw errors().coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
}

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

  constructor(init: unknown = "") {
    if (Object(init) !== init) this.#pairs = parse(usv(init));
    else
      this.#pairs = Array.from(
        Symbol.iterator in Object(init) ? (init as Pair[]) : Object.entries(Object(init)),
        toPair,
      );
  }

  #replace(pairs: Pair[]): void {
    this.#pairs = pairs;
    this.#changed?.();
  }

  #matcher(name: unknown, value?: unknown): (pair: Pair) => boolean {
    const wanted = usv(name);
    return (pair) => pair[0] === wanted && (value === undefined || pair[1] === usv(value));
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(name: unknown, value: unknown): void {
    this.#pairs.push([usv(name), usv(value)]);
    this.#changed?.();
  }

  delete(name: unknown, value?: unknown): void {
    const matches = this.#matcher(name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  get(name: unknown): string | null {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  getAll(name: unknown): string[] {
    return this.#pairs.filter(this.#matcher(name)).map(([, value]) => value);
  }

  has(name: unknown, value?: unknown): boolean {
    return this.#pairs.some(this.#matcher(name, value));
  }

  set(name: unknown, value: unknown): void {
    const matches = this.#matcher(name);
    const first = this.#pairs.findIndex(matches);
    const others = this.#pairs.filter((pair) => !matches(pair));
    this.#replace(others.toSpliced(first === -1 ? others.length : first, 0, [usv(name), usv(value)]));
  }

  sort(): void {
    this.#replace(this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)));
  }

  forEach(visit: (value: string, name: string, params: this) => void, receiver?: unknown): void {
    for (const [name, value] of this.#each()) visit.call(receiver, value, name, this);
  }

  entries(): Generator<Pair> {
    return this.#each();
  }

  /** A subclass may build its `entries` on our `keys`, as node-fetch does, so no method calls another. */
  *#each(): Generator<Pair> {
    for (let i = 0; i < this.#pairs.length; i++) yield [...(this.#pairs[i] as Pair)];
  }

  keys(): Iterator<string> {
    return this.#each().map(([name]) => name);
  }

  values(): Iterator<string> {
    return this.#each().map(([, value]) => value);
  }

  [Symbol.iterator](): Generator<Pair> {
    return this.#each();
  }

  toString(): string {
    return this.#pairs.map((pair) => pair.map(escapeForm).join("=")).join("&");
  }

  [INSPECT](
    depth: number,
    options: { breakLength: number },
    inspect: (text: string, options: object) => string,
  ): string {
    if (depth < 0) return "[Object]";
    const items = this.#pairs.map((pair) => pair.map((text) => inspect(text, options)).join(" => "));
    if (items.length === 0) return "URLSearchParams {}";
    const isLong = items.join(", ").length > options.breakLength;
    return isLong ? `URLSearchParams {\n  ${items.join(",\n  ")} }` : `URLSearchParams { ${items.join(", ")} }`;
  }
}
describeClasses({ URLSearchParams });

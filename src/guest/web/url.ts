import { URL_PARTS, type UrlParts } from "../../protocol/codec-calls.ts";
import { host } from "../kernel.ts";
import { errors } from "../node/shared/checks.ts";
import { describeClasses } from "../node/shared/show.ts";
import { bind, URLSearchParams } from "./search-params.ts";

export { URLSearchParams };

function partOf(parts: UrlParts, part: (typeof URL_PARTS)[number]): string {
  return parts.split("\n")[URL_PARTS.indexOf(part)] as string;
}

function parse(input: unknown, base: unknown): UrlParts | null {
  return host("codec", "parseUrl", `${input}`, base === undefined ? undefined : `${base}`);
}

function parseOrThrow(input: unknown, base?: unknown): UrlParts {
  const parts = parse(input, base);
  if (parts) return parts;
  const details = base === undefined ? { input: `${input}` } : { input: `${input}`, base: `${base}` };
  throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL" }, details);
}

/** The worker parses, so that every address means here just what it means to Node, and to the gate. */
export class URL {
  #parts: UrlParts;
  #params: URLSearchParams | undefined;
  /** The parameters have changed since the parts were last worked out. */
  #stale = false;

  static {
    for (const part of URL_PARTS) {
      Object.defineProperty(URL.prototype, part, {
        get(this: URL): string {
          return partOf(this.#current(), part);
        },
        set:
          part === "origin"
            ? undefined
            : function (this: URL, value: unknown): void {
                this.#parts =
                  part === "href" ? parseOrThrow(value) : host("codec", "changeUrl", `${this}`, part, `${value}`);
                this.#stale = false;
                if (this.#params && (part === "href" || part === "search")) this.#bind(this.#params);
              },
        enumerable: true,
        configurable: true,
      });
    }
  }

  constructor(input: unknown, base?: unknown) {
    this.#parts = parseOrThrow(input, base);
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return parse(input, base) !== null;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  static createObjectURL(): never {
    throw errors().unavailable("URL.createObjectURL", "Pass the Blob itself, or write it to a file.");
  }

  #current(): UrlParts {
    if (this.#stale) this.#parts = host("codec", "changeUrl", partOf(this.#parts, "href"), "search", `${this.#params}`);
    this.#stale = false;
    return this.#parts;
  }

  #bind(params: URLSearchParams): URLSearchParams {
    return bind(params, partOf(this.#parts, "search"), () => {
      this.#stale = true;
    });
  }

  get searchParams(): URLSearchParams {
    this.#params ??= this.#bind(new URLSearchParams());
    return this.#params;
  }

  toString(): string {
    return partOf(this.#current(), "href");
  }

  toJSON(): string {
    return partOf(this.#current(), "href");
  }
}
describeClasses({ URL }, ...URL_PARTS.slice(0, -1), "searchParams", "hash");

import { URL_PARTS, type UrlParts } from "../../protocol/codec-calls.ts";
import { host, load } from "../kernel.ts";
import { checkGiven, errors } from "../node/shared/checks.ts";
import { describeClasses, listMembers } from "../node/shared/show.ts";
import { bind, URLSearchParams } from "./search-params.ts";

export { URLSearchParams };

type Address = [input: unknown, base?: unknown];

/** The blobs that `URL.createObjectURL` has named. */
export const objectUrls = new Map<string, object>();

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
      const accessors: ThisType<URL> & object = {
        get [part](): string {
          return partOf(this.#current(), part);
        },
        set [part](value: unknown) {
          const href = partOf(this.#current(), "href");
          this.#parts = part === "href" ? parseOrThrow(value) : host("codec", "changeUrl", href, part, `${value}`);
          if (this.#params && (part === "href" || part === "search")) this.#bind(this.#params);
        },
      };
      const both = Object.getOwnPropertyDescriptor(accessors, part);
      Object.defineProperty(URL.prototype, part, { ...both, ...(part === "origin" && { set: undefined }) });
    }
  }

  constructor(...args: Address) {
    checkGiven(args, "url");
    this.#parts = parseOrThrow(...args);
  }

  static canParse(...args: Address): boolean {
    checkGiven(args, "url");
    return parse(args[0], args[1]) !== null;
  }

  static parse(...args: Address): URL | null {
    return URL.canParse(...args) ? new URL(...args) : null;
  }

  static createObjectURL(blob: unknown): string {
    if (!(blob instanceof load("web/blob").Blob)) throw errors().wrongType("obj", "an instance of Blob", blob);
    const href = `blob:nodedata:${load<typeof import("node:crypto")>("node/crypto").randomUUID()}`;
    objectUrls.set(href, blob);
    return href;
  }

  static revokeObjectURL(...args: [url: unknown]): void {
    checkGiven(args, "url");
    objectUrls.delete(`${args[0]}`);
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
listMembers(URL, "canParse", "parse", "createObjectURL", "revokeObjectURL");
listMembers(URL.prototype, "searchParams", "toString", "toJSON");
describeClasses({ URL }, ...URL_PARTS.slice(0, -1), "searchParams", "hash");

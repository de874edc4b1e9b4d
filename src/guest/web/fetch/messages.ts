import { type HttpRequest, type HttpResponse, WITHOUT_BODY } from "../../../protocol/http.ts";
import { reference } from "../../kernel/later.ts";
import { describeClasses } from "../../node/shared/show.ts";
import { Body, Payload, payload } from "./body.ts";
import { Headers, type HeadersInit } from "./headers.ts";

export interface RequestInit {
  method?: string;
  headers?: HeadersInit;
  body?: unknown;
  redirect?: HttpRequest["redirect"];
  signal?: AbortSignal | null;
  integrity?: string;
  dispatcher?: unknown;
}

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit;
}

function absolute(url: unknown): string {
  try {
    return new URL(`${url}`).href;
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${url}`, { cause });
  }
}

export class Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly redirect: HttpRequest["redirect"];
  #signal: AbortSignal | null | undefined;

  constructor(input: Request | URL | string, options?: RequestInit | null) {
    const init = options ?? {};
    const base = input instanceof Request ? input : undefined;
    super(Payload.from(init.body ?? base?.[payload]), new Headers(init.headers ?? base?.headers));
    this.url = base?.url ?? absolute(input);
    this.method = `${init.method ?? base?.method ?? "GET"}`.toUpperCase();
    this.redirect = init.redirect ?? base?.redirect ?? "follow";
    this.#signal = init.signal === undefined && base ? base.#signal : init.signal;
    if (this[payload] && (this.method === "GET" || this.method === "HEAD")) {
      throw new TypeError("Request with GET/HEAD method cannot have body.");
    }
    if (init.integrity)
      throw new TypeError("integrity is not available in the sandbox. Hash the body with node:crypto.");
    if (init.dispatcher) throw new TypeError("dispatcher is not available in the sandbox: the host connects for you.");
  }

  /** Unlike `signal`, this makes none: most requests need not load AbortController. */
  static givenSignal(request: Request): AbortSignal | undefined {
    return request.#signal ?? undefined;
  }

  get signal(): AbortSignal {
    this.#signal ??= new AbortController().signal;
    return this.#signal;
  }

  clone(): Request {
    return new Request(this, { body: this[payload]?.clone() });
  }
}

export class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly type: "default" | "basic" | "error" = "default";
  readonly url: string = "";
  readonly redirected: boolean = false;

  constructor(body?: unknown, init?: ResponseInit | null) {
    super(Payload.from(body), new Headers(init?.headers));
    this.status = Math.trunc(init?.status ?? 200);
    this.statusText = `${init?.statusText ?? ""}`;
    if (!(this.status >= 200 && this.status <= 599)) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    if (this[payload] && WITHOUT_BODY.includes(this.status)) {
      throw new TypeError(`Response constructor: Invalid response status code ${this.status}`);
    }
  }

  static json(data: unknown, init?: ResponseInit): Response {
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    return new Response(new Payload(text, "application/json"), init);
  }

  static redirect(url: URL | string, status = 302): Response {
    if (![301, 302, 303, 307, 308].includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return new Response(null, { status, headers: { location: absolute(url) } });
  }

  static error(): Response {
    return Object.assign(new Response(), { status: 0, type: "error" });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    const { status, statusText, type, url, redirected, headers } = this;
    const copy = new Response(this[payload]?.clone(), { headers });
    return Object.assign(copy, { status, statusText, type, url, redirected });
  }
}

/** What a server sent. Its status need not be one that the constructor accepts. */
export function received(method: string, answer: HttpResponse): Response {
  const { status, statusText, url, redirected, body, encoding, cookies } = answer;
  const headers = Object.entries(answer.headers).filter(([name]) => name !== "set-cookie");
  const content = new Payload(encoding === "text" ? body : Buffer.from(body, "base64"));
  const response = new Response(method === "HEAD" || WITHOUT_BODY.includes(status) ? null : content, {
    headers: [...headers, ...cookies.map((cookie) => ["set-cookie", cookie])],
  });
  return Object.assign(response, { status, statusText, url, redirected, type: "basic" });
}

/** The headers in which a server says what it has made. */
const RESULT_HEADERS = ["location", "etag"];

/** A request that waits in the plan is accepted. `json()` is known after the commit, and any other read of its body throws. */
export function planned(method: string, url: string, key: string): Response {
  const state = `This ${method}${url && ` to ${new URL(url).host}`} is planned, and has no answer yet`;
  const message = `${state}: it is sent when the plan is committed. Do not send it again. Only response.json() can be read, to pass its parts to a later effect.`;
  const next = (): Promise<never> => Promise.reject(Object.assign(new Error(message), { code: "REQUEST_PLANNED" }));
  const init = { status: 202, statusText: "Accepted", headers: { "idempotency-key": key } };
  const response = Object.assign(new Response({ [Symbol.asyncIterator]: () => ({ next }) }, init), { url });
  const part = (...path: string[]): object => reference(`${state}: its answer`, key, path);
  const get = (name: string): unknown =>
    RESULT_HEADERS.includes(name.toLowerCase())
      ? part("headers", name.toLowerCase())
      : Headers.prototype.get.call(response.headers, name);
  Object.defineProperty(response.headers, "get", { value: get });
  return Object.defineProperty(response, "json", { value: async () => part("json") });
}

describeClasses({ Request, Response });

import { type HttpRequest, type HttpResponse, WITHOUT_BODY } from "../../../protocol/http.ts";
import { describeClasses } from "../../node/shared/show.ts";
import { Body, payload } from "./body.ts";
import { Headers, type HeadersInit, immutable } from "./headers.ts";
import { isStreamed, Payload } from "./payload.ts";

/** The options that a request keeps as they are given, with their defaults. */
const SETTINGS = {
  referrer: "about:client",
  referrerPolicy: "",
  mode: "cors",
  credentials: "same-origin",
  cache: "default",
  redirect: "follow" as HttpRequest["redirect"],
  keepalive: false,
};
const FIXED = { destination: "", integrity: "", duplex: "half", isReloadNavigation: false, isHistoryNavigation: false };

/** Any other method keeps its case, `patch` included. */
const NORMALISED = /^(delete|get|head|options|post|put)$/i;

/** As in Node, a message has no properties of its own: getters read them from here. */
const fields = new WeakMap<object, object>();

function addGetters({ prototype }: { prototype: object }, names: string[]): void {
  for (const name of names) {
    Object.defineProperty(prototype, name, {
      get(this: object): unknown {
        return Reflect.get(fields.get(this) ?? {}, name);
      },
      configurable: true,
    });
  }
}

/** Gives a response what its constructor cannot, and makes its headers immutable. */
export function amended(response: Response, changes: Partial<Response>): Response {
  fields.set(response, { ...fields.get(response), ...changes });
  immutable.add(response.headers);
  return response;
}

export interface RequestInit extends Partial<typeof SETTINGS> {
  method?: string;
  headers?: HeadersInit;
  body?: unknown;
  duplex?: string;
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
  declare readonly url: string;
  declare readonly method: string;
  declare readonly redirect: HttpRequest["redirect"];
  declare readonly cache: string;
  declare readonly referrer: string;
  declare readonly referrerPolicy: string;
  #signal: AbortSignal | null | undefined;

  constructor(input: Request | URL | string, options?: RequestInit | null) {
    const init = options ?? {};
    const base = input instanceof Request ? input : undefined;
    super(Payload.from(init.body ?? base?.[payload]?.move()), new Headers(init.headers ?? base?.headers));
    const settings = Object.entries(SETTINGS).map(([name, usual]) => [
      name,
      Reflect.get(init, name) ?? Reflect.get(base ?? {}, name) ?? usual,
    ]);
    const method = `${init.method ?? base?.method ?? "GET"}`.replace(NORMALISED, (name) => name.toUpperCase());
    fields.set(this, { ...FIXED, ...Object.fromEntries(settings), method, url: base?.url ?? absolute(input) });
    this.#signal = init.signal === undefined && base ? base.#signal : init.signal;
    if (this[payload] && (this.method === "GET" || this.method === "HEAD")) {
      throw new TypeError("Request with GET/HEAD method cannot have body.");
    }
    if (isStreamed(init.body) && !init.duplex) {
      throw new TypeError("RequestInit: duplex option is required when sending a body.");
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
  declare readonly status: number;
  declare readonly statusText: string;
  declare readonly type: "default" | "basic" | "error";
  declare readonly url: string;
  declare readonly redirected: boolean;

  constructor(body?: unknown, init?: ResponseInit | null) {
    super(Payload.from(body), new Headers(init?.headers));
    const status = Math.trunc(init?.status ?? 200);
    fields.set(this, { status, statusText: `${init?.statusText ?? ""}`, type: "default", url: "", redirected: false });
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
    return amended(new Response(null, { status, headers: { location: absolute(url) } }), {});
  }

  static error(): Response {
    return amended(new Response(), { status: 0, type: "error" });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    const copy = amended(new Response(this[payload]?.clone(), { headers: this.headers }), { ...fields.get(this) });
    if (!immutable.has(this.headers)) immutable.delete(copy.headers);
    return copy;
  }
}

/** What a server sent. Its status need not be one that the constructor accepts. */
export function received(method: string, answer: HttpResponse, signal?: AbortSignal): Response {
  const { status, statusText, url, redirected, body, encoding, cookies } = answer;
  const headers = Object.entries(answer.headers).filter(([name]) => name !== "set-cookie");
  const content = new Payload(encoding === "text" ? body : Buffer.from(body, "base64"), undefined, signal);
  const response = new Response(method === "HEAD" || WITHOUT_BODY.includes(status) ? null : content, {
    headers: [...headers, ...cookies.map((cookie) => ["set-cookie", cookie])],
  });
  return amended(response, { status, statusText, url, redirected, type: "basic" });
}

addGetters(Request, ["method", "url", ...Object.keys({ ...SETTINGS, ...FIXED })]);
addGetters(Response, ["status", "statusText", "type", "url", "redirected"]);
describeClasses(
  { Request },
  ...["method", "url", "headers", "destination", "referrer", "referrerPolicy", "mode", "credentials", "cache"],
  ...["redirect", "integrity", "keepalive", "isReloadNavigation", "isHistoryNavigation", "signal"],
);
describeClasses({ Response }, "status", "statusText", "headers", "body", "bodyUsed", "ok", "redirected", "type", "url");

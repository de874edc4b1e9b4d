import { EventEmitter } from "node:events";
import { Readable, Writable } from "node:stream";
import { errors } from "../shared/checks.ts";
import { keepNames } from "../shared/show.ts";

type HeaderValue = string | number | readonly string[];

function isToken(text: unknown): text is string {
  return typeof text === "string" && /^[\w!#$%&'*+.^`|~-]+$/.test(text);
}

export function validateHeaderName(name: unknown, label = "Header name"): void {
  if (!isToken(name))
    throw errors().coded(TypeError, "ERR_INVALID_HTTP_TOKEN", `${label} must be a valid HTTP token ["${name}"]`);
}

export function validateHeaderValue(name: string, value: unknown): void {
  const { coded } = errors();
  if (value === undefined)
    throw coded(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
  if (/[^\t -~\x80-\xff]/.test(`${value}`))
    throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
}

/** The host makes the connection. Clients hang their timeouts and listeners on this, and no data passes through it. */
export class Connection extends EventEmitter {
  readonly connecting = false;
  destroyed = false;
  #timer: NodeJS.Timeout | undefined;

  static {
    for (const name of ["setNoDelay", "setKeepAlive", "ref", "unref"]) {
      Reflect.set(Connection.prototype, name, function (this: Connection): Connection {
        return this;
      });
    }
  }

  get writable(): boolean {
    return !this.destroyed;
  }

  setTimeout(ms: number, listener?: () => void): this {
    clearTimeout(this.#timer);
    if (listener) this.once("timeout", listener);
    if (ms > 0 && !this.destroyed) this.#timer = setTimeout(() => this.emit("timeout"), ms).unref();
    return this;
  }

  destroy(error?: Error): this {
    if (this.destroyed) return this;
    this.setTimeout(0).destroyed = true;
    this.emit("close", error !== undefined);
    return this;
  }
}

export class IncomingMessage extends Readable {
  httpVersion = "1.1";
  httpVersionMajor = 1;
  httpVersionMinor = 1;
  complete = false;
  aborted = false;
  url = "";
  method: string | null = null;
  statusCode: number | null = null;
  statusMessage: string | null = null;
  headers: Record<string, string | string[]> = {};
  rawHeaders: string[] = [];
  trailers = {};
  rawTrailers: string[] = [];
  socket: Connection | undefined;
  req: object | undefined;

  constructor(socket?: Connection) {
    super();
    this.socket = socket;
  }

  get connection(): Connection | undefined {
    return this.socket;
  }

  get headersDistinct(): Record<string, string[]> {
    return Object.fromEntries(Object.entries(this.headers).map(([name, value]) => [name, [value].flat()]));
  }

  setTimeout(_ms: number, listener?: () => void): this {
    // The whole body is here already, so the time never runs out.
    return listener ? this.on("timeout", listener) : this;
  }

  override _read(): void {}
}

export class OutgoingMessage extends Writable {
  headersSent = false;
  readonly #headers = new Map<string, [name: string, value: HeaderValue]>();

  setHeader(name: string, value: HeaderValue): this {
    this.#checkUnsent("set");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  setHeaders(headers: Iterable<[string, HeaderValue]>): this {
    for (const [name, value] of headers) this.setHeader(name, value);
    return this;
  }

  appendHeader(name: string, value: HeaderValue): this {
    const earlier = this.getHeader(name);
    return this.setHeader(name, earlier === undefined ? value : [earlier, value].flat().map(String));
  }

  getHeader(name: string): HeaderValue | undefined {
    return this.#headers.get(name.toLowerCase())?.[1];
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(name.toLowerCase());
  }

  removeHeader(name: string): void {
    this.#checkUnsent("remove");
    this.#headers.delete(name.toLowerCase());
  }

  getHeaders(): Record<string, HeaderValue> {
    const entries = Array.from(this.#headers, ([name, [, value]]) => [name, value]);
    return Object.setPrototypeOf(Object.fromEntries(entries), null);
  }

  getHeaderNames(): string[] {
    return [...this.#headers.keys()];
  }

  getRawHeaderNames(): string[] {
    return Array.from(this.#headers.values(), ([name]) => name);
  }

  flushHeaders(): void {
    this.headersSent = true;
  }

  #checkUnsent(verb: string): void {
    if (!this.headersSent) return;
    throw errors().coded(Error, "ERR_HTTP_HEADERS_SENT", `Cannot ${verb} headers after they are sent to the client`);
  }
}

keepNames({ IncomingMessage, OutgoingMessage });

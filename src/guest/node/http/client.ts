import type { RequestOptions } from "node:https";
import { urlToHttpOptions } from "node:url";
import { nextTick } from "../../kernel/loop.ts";
import { errors } from "../shared/checks.ts";
import { keepNames } from "../shared/show.ts";
import type { Done } from "../shared/types.ts";
import { PORTS } from "./agent.ts";
import { exchange } from "./exchange.ts";
import { Connection, IncomingMessage, OutgoingMessage, validateHeaderName } from "./messages.ts";
import { expectEnd, noteEnd } from "./unended.ts";

/** To ignore one of these would reach another server, or trust another, than the script asked for. */
const OF_SOCKETS = ["socketPath", "localAddress", "lookup", "createConnection", "ca", "cert", "pfx"] as const;

/** Takes a URL, options, or both. */
function optionsIn(args: unknown[]): RequestOptions {
  const parts = args.map((arg) => (typeof arg === "string" ? new URL(arg) : arg));
  return Object.assign(
    {},
    ...parts.map((part) => (part instanceof URL ? urlToHttpOptions(part) : typeof part === "object" && part)),
  );
}

function urlOf(options: RequestOptions, protocol: string): URL {
  const { coded, unavailable } = errors();
  if (options.protocol && options.protocol !== protocol) {
    throw coded(
      TypeError,
      "ERR_INVALID_PROTOCOL",
      `Protocol "${options.protocol}" not supported. Expected "${protocol}"`,
    );
  }
  const refused = OF_SOCKETS.find(
    (name) => options[name] || (options.agent as { options?: RequestOptions })?.options?.[name],
  );
  if (refused) throw unavailable(`The option ${refused}`, "The host connects for you, so leave it out.");
  const path = options.path || "/";
  if (/[^!-\xff]/.test(path))
    throw coded(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");
  // Agents such as https-proxy-agent's and socks-proxy-agent's keep their proxy's address under this name.
  if (!path.startsWith("/") || (options.agent as { proxy?: unknown })?.proxy)
    throw unavailable("A request to a proxy", "Name the server itself: the host connects for you.");
  // The gate and the host go by the URL, which would name another resource.
  if (/#|^[^?]*(\\|\/(\.|%2e){1,2}(\/|\?|$))/i.test(path))
    throw unavailable(`The path ${path}`, "Resolve its . and .. segments, and percent-encode # and \\.");
  const name = options.hostname || options.host || "localhost";
  if (/[/\\?#@]/.test(name)) throw errors().wrongValue("options.host", name);
  const host = name.includes(":") && !name.startsWith("[") ? `[${name}]` : name;
  return new URL(`${protocol}//${host}:${options.port || options.defaultPort || PORTS[protocol]}${path}`);
}

/** It keeps what is written, and sends it all at `end`. */
export class ClientRequest extends OutgoingMessage {
  readonly method: string;
  readonly path: string;
  readonly host: string;
  readonly protocol: string;
  readonly socket = new Connection();
  readonly reusedSocket = false;
  aborted = false;
  res: IncomingMessage | null = null;
  readonly #url: URL;
  readonly #chunks: Buffer[] = [];
  readonly #controller = new AbortController();

  constructor(...args: unknown[]) {
    const options = optionsIn(args);
    super({ autoDestroy: false });
    this.protocol = (options._defaultAgent as { protocol?: string } | undefined)?.protocol ?? "http:";
    this.#url = urlOf(options, this.protocol);
    this.method = `${options.method || "GET"}`.toUpperCase();
    validateHeaderName(this.method, "Method");
    this.path = options.path || "/";
    this.host = this.#url.hostname;
    this.#takeHeaders(options);
    const onResponse = args.findLast((arg) => typeof arg === "function");
    if (onResponse) this.once("response", onResponse as () => void);
    this.socket.on("timeout", () => this.emit("timeout")).on("close", () => this.destroy());
    if (options.signal) this.#obey(options.signal);
    if (options.timeout) this.setTimeout(options.timeout);
    nextTick(() => {
      if (!this.writableEnded && !this.destroyed) expectEnd(this, `${this.method} to ${this.#url.host}`);
      if (!this.destroyed) this.emit("socket", this.socket);
      if (!this.destroyed && this.hasHeader("expect")) this.emit("continue");
    });
  }

  #takeHeaders({ headers, auth }: RequestOptions): void {
    const list = Array.isArray(headers) ? headers.flat() : Object.entries(headers ?? {}).flat();
    const add = Array.isArray(headers) ? this.appendHeader : this.setHeader;
    for (let at = 0; at < list.length; at += 2) add.call(this, list[at] as string, list[at + 1] as string);
    if (!this.hasHeader("host")) this.setHeader("Host", this.#url.host);
    if (auth && !this.hasHeader("authorization"))
      this.setHeader("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
  }

  /** A stream's own `signal` counts only until it has been ended, and a request is ended before its wait begins. */
  #obey(signal: AbortSignal): void {
    const abort = (): void => void this.destroy(errors().aborted(signal));
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { signal: this.#controller.signal });
  }

  get connection(): Connection {
    return this.socket;
  }

  get finished(): boolean {
    return this.writableEnded;
  }

  setTimeout(ms: number, listener?: () => void): this {
    this.socket.setTimeout(ms);
    return listener ? this.once("timeout", listener) : this;
  }

  setNoDelay(): void {}
  setSocketKeepAlive(): void {}

  abort(): void {
    if (!this.aborted) nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  override _write(chunk: Buffer, _encoding: string, done: Done): void {
    this.headersSent = true;
    this.#chunks.push(Buffer.from(chunk));
    done();
  }

  override _final(done: Done): void {
    noteEnd(this);
    this.headersSent = true;
    const message = Object.assign(new IncomingMessage(this.socket), { req: this });
    const body = Buffer.concat(this.#chunks.splice(0));
    // Through ticks, so that what a listener throws is an uncaught error and not a rejection.
    exchange(
      { method: this.method, url: this.#url, headers: this.getHeaders(), body, signal: this.#controller.signal },
      message,
    ).then(
      () => nextTick(() => this.#deliver(message)),
      (error) => nextTick(() => this.destroy(error.cause ?? error)),
    );
    done();
  }

  #deliver(message: IncomingMessage): void {
    if (this.destroyed) return;
    this.res = message;
    this.socket.setTimeout(0);
    message.once("close", () => this.destroy());
    if (!this.emit("response", message)) message.resume();
  }

  override _destroy(error: Error | null, done: Done): void {
    noteEnd(this);
    this.#controller.abort();
    this.res?.destroy();
    this.socket.destroy();
    done(error ?? (this.res ? null : Object.assign(new Error("socket hang up"), { code: "ECONNRESET" })));
  }
}

keepNames({ ClientRequest });

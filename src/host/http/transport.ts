import http from "node:http";
import https from "node:https";
import type { LookupFunction, Socket } from "node:net";
import { PassThrough, pipeline, type Readable, type Transform } from "node:stream";
import { TLSSocket } from "node:tls";
import zlib from "node:zlib";
import { getProxyForUrl } from "proxy-from-env";

/**
 * One HTTP exchange, sent once. `fetch` cannot give that: it repeats a request that is answered with 421, does not say
 * whether a failed one was sent, and takes a dispatcher only from undici, whose import replaces the host's own.
 */

export interface Outgoing {
  method: string;
  headers: Headers;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** Resolves the server's name. Behind a proxy, the proxy does that. */
  lookup?: LookupFunction;
  /** From here on, the request may have reached the server. */
  onConnect?(): void;
}

export interface Incoming {
  status: number;
  statusText: string;
  headers: Headers;
  /** Decompressed. The connection stays open until this is read or destroyed. */
  body: Readable;
}

const MAX_CODINGS = 5;
const DECODERS = new Map<string, () => Transform>([
  ["gzip", zlib.createUnzip],
  ["x-gzip", zlib.createUnzip],
  ["deflate", zlib.createUnzip],
  ["br", zlib.createBrotliDecompress],
  ["identity", () => new PassThrough()],
]);
/** Node's decoder reports no error for a body that is cut short, and drops every frame after the first. */
const ZSTD = /\bzstd\b/i;

const DEFAULT_HEADERS = { accept: "*/*", "accept-encoding": "gzip, br", "user-agent": "node" };

/** What `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` say of `url`, in either letter case. */
export function proxyFor(url: URL): URL | undefined {
  const named = getProxyForUrl(url.href);
  if (named === "") return undefined;
  const proxy = URL.parse(named);
  // The value may hold a password, so it is not quoted.
  if (!proxy || !/^https?:$/.test(proxy.protocol)) throw new Error("the host's proxy is not an http: or https: URL.");
  return proxy;
}

/** No agent is shared: a connection that one actor may open must not serve another. */
async function agentFor(url: URL): Promise<http.Agent | false> {
  const proxy = proxyFor(url);
  if (!proxy) return false;
  return url.protocol === "https:"
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy)
    : new (await import("http-proxy-agent")).HttpProxyAgent(proxy);
}

/** Resolves once the headers have come. It follows no redirect, and has no deadline but `signal`. */
export async function transmit(url: URL, outgoing: Outgoing): Promise<Incoming> {
  const { method, body, signal, lookup, onConnect = () => {} } = outgoing;
  const headers: http.OutgoingHttpHeaders = { ...DEFAULT_HEADERS, ...Object.fromEntries(outgoing.headers) };
  const codings = String(headers["accept-encoding"]).split(",");
  headers["accept-encoding"] = codings.filter((coding) => !ZSTD.test(coding)).join();
  // A stated length that was wrong would let the rest of the body pass for a second request.
  delete headers["content-length"];
  if (body !== undefined) headers["content-length"] = Buffer.byteLength(body);
  const options = { method, headers, signal, lookup, agent: await agentFor(url), autoSelectFamily: true };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const request = (url.protocol === "https:" ? https : http).request(url, options, resolve).on("error", reject);
    let isRefusedByProxy = false;
    request.on("proxyConnect", ({ statusCode = 200 }: { statusCode?: number }) => {
      isRefusedByProxy = statusCode !== 200;
      if (isRefusedByProxy) reject(new Error(`the host's proxy answered ${statusCode}.`));
    });
    request.on("socket", (socket: Socket) => {
      if (isRefusedByProxy) request.destroy();
      else if (socket instanceof TLSSocket) socket.once("secureConnect", onConnect);
      else if (socket.connecting) socket.once("connect", onConnect);
      else onConnect();
    });
    request.on("close", () => reject(new Error("the connection closed with no answer.")));
    signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
    request.end(body);
  });
  const received = Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const { statusCode: status = 0, statusMessage: statusText = "" } = response;
  return { status, statusText, headers: new Headers(received), body: decoded(response) };
}

/** As in `fetch`, a body with a coding that we do not know is left as it came. */
function decoded(response: http.IncomingMessage): Readable {
  const codings = response.headers["content-encoding"]?.toLowerCase().split(",") ?? [];
  if (codings.length > MAX_CODINGS) return response.destroy(new Error(`it is compressed ${codings.length} times.`));
  if (ZSTD.test(codings.join()))
    return response.destroy(new Error("it is compressed with zstd, which was not asked for."));
  const decoders = codings.toReversed().flatMap((coding) => DECODERS.get(coding.trim()) ?? []);
  if (decoders.length < codings.length) return response;
  // An error travels on to the last stream, whose reader sees it.
  return decoders.reduce<Readable>((source, decoder) => pipeline(source, decoder(), () => {}), response);
}

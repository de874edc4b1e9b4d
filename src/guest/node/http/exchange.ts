import { QUERY_METHODS } from "../../../protocol/http.ts";
import { fetch } from "../../web/fetch/fetch.ts";
import type { IncomingMessage } from "./messages.ts";

/** The host manages the connection. */
const OF_CONNECTION = ["connection", "keep-alive", "transfer-encoding", "expect"];
/** The host undoes these, so they no longer describe the body. */
const UNDONE = /^(\s*(gzip|x-gzip|deflate|br|zstd)\s*(,|$))+$/i;

export interface Outbound {
  method: string;
  url: URL;
  headers: Record<string, unknown>;
  body: Buffer;
  signal: AbortSignal;
}

/** Gives the body's length. A planned request has none yet: to read it fails as with `fetch`, but `resume()` may discard it. */
async function receive(
  response: Awaited<ReturnType<typeof fetch>>,
  message: IncomingMessage,
): Promise<number | undefined> {
  try {
    const content = Buffer.from(await response.arrayBuffer());
    if (content.length > 0) message.push(content);
    message.push(null);
    return content.length;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "REQUEST_PLANNED") throw error;
    message._read = () => {
      if (message.readableFlowing && message.listenerCount("data") === 0) message.push(null);
      else message.destroy(error as Error);
    };
    return undefined;
  }
}

/** Sends a request through `fetch`, and so through the gate, and fills `message` with the whole answer. */
export async function exchange(
  { method, url, headers, body, signal }: Outbound,
  message: IncomingMessage,
): Promise<void> {
  const isQuery = QUERY_METHODS.some((query) => query === method);
  const sent = Object.entries(isQuery ? { "accept-encoding": "identity", ...headers } : headers)
    .filter(
      ([name, value]) =>
        !OF_CONNECTION.includes(name) &&
        !(name === "host" && URL.parse(`${url.protocol}//${value}`)?.host === url.host),
    )
    .map(([name, value]): [string, string] => [name, [value].flat().join(name === "cookie" ? "; " : ", ")]);
  // A client follows a query's redirects itself. It is gone by the time that a planned request is sent.
  const init = { method, headers: sent, signal, redirect: isQuery ? "manual" : "follow" } as const;
  const hasBody = body.length > 0 || Number(headers["content-length"]) > 0;
  const response = await fetch(url, hasBody ? { ...init, body } : init);
  const length = await receive(response, message);
  const received: IncomingMessage["headers"] = Object.fromEntries(response.headers);
  const isPlanned = length === undefined;
  if (!isPlanned && Object.hasOwn(received, "set-cookie")) received["set-cookie"] = response.headers.getSetCookie();
  if (length && UNDONE.test(`${received["content-encoding"]}`)) {
    delete received["content-encoding"];
    if (received["content-length"]) received["content-length"] = `${length}`;
  }
  // Clients would watch the socket for the last chunk.
  delete received["transfer-encoding"];
  const rawHeaders = (): string[] =>
    Object.entries(received).flatMap(([name, values]) => [values].flat().flatMap((value) => [name, value]));
  const set = (value: string[]): unknown => Object.defineProperty(message, "rawHeaders", { value, writable: true });
  // Listing a planned request's headers throws in a script, so the list is made only when it is read.
  if (isPlanned) Object.defineProperty(message, "rawHeaders", { get: rawHeaders, set });
  else message.rawHeaders = rawHeaders();
  Object.assign(message, {
    statusCode: response.status,
    statusMessage: response.statusText,
    headers: received,
    complete: true,
  });
}

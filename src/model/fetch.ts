import { Readable } from "node:stream";
import { transmit } from "../host/http/transport.ts";

/** A server may ignore `stream` and send its answer, or an error, in one piece. */
export class NotStreamed extends Error {
  readonly response: Response;

  constructor(response: Response) {
    super("The answer is not a stream.");
    this.response = response;
  }
}

/**
 * The providers' `fetch`. Unlike Node's, it honours the proxy variables, does not give up after 300 s, and takes no key
 * along a redirect. It calls `onProgress` for any bytes, since a server may send only comments while its model thinks.
 */
export function streamingFetch(onProgress: () => void): typeof fetch {
  return async (url, { method = "GET", headers, body, signal } = {}) => {
    const outgoing = { method, headers: new Headers(headers), body: body as string, signal: signal ?? undefined };
    const incoming = await transmit(new URL(String(url)), outgoing).catch((cause) => {
      // The AI SDK knows a failed connection by this shape.
      throw new TypeError("fetch failed", { cause: cause instanceof AggregateError ? cause.errors[0] : cause });
    });
    const stream = Readable.toWeb(incoming.body.on("data", onProgress)) as ReadableStream;
    const response = new Response([204, 205, 304].includes(incoming.status) ? null : stream, incoming);
    if (!response.ok || response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
    const text = await response.text();
    // Some servers give their events another type.
    if (/^data:/m.test(text)) return new Response(text);
    throw new NotStreamed(new Response(text));
  };
}

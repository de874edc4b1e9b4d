import { isUtf8 } from "node:buffer";
import dns from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { Agent, fetch, type Response } from "undici";
import { messageOf } from "../../protocol/errors.ts";
import { type HttpRequest, type HttpResponse, httpAction, QUERY_METHODS } from "../../protocol/http.ts";
import { MB } from "../../protocol/limits.ts";
import { type CallContext, Refused } from "../functions.ts";
import { ALLOWANCE, type Allowance, Exhausted, type MeteredContext } from "../runs/allowance.ts";
import { withinWait } from "../wait.ts";
import { permittedAddresses } from "./addresses.ts";

export const HTTP_LIMITS = { responseMb: 32, exchangeMs: 60_000, redirects: 20 };

/** Any other header may be a credential, such as X-Api-Key, and stays with the origin that it was meant for. */
const CROSSES_ORIGINS = /^(?:accept(?:-encoding|-language)?|content-(?:type|encoding|language)|range|user-agent)$/i;

/** Sends a request that the gate has allowed. The gate is asked again about each place to which it leads. */
export async function send(
  method: string,
  first: HttpRequest,
  context: MeteredContext,
  limits = HTTP_LIMITS,
): Promise<HttpResponse> {
  const action = httpAction(method);
  let request = first;
  for (let hops = 0; hops <= limits.redirects; hops++) {
    const response = await exchange(method, request, context, limits);
    if (!redirects(method, request, response)) return { ...response, redirected: hops > 0 };
    request = redirected(request, response.headers.location ?? "");
    const resource = new URL(request.url).host;
    const { verdict, rule, reason } = await context.authorize(action, resource);
    if (verdict !== "allow") {
      throw new Refused({ rule, action, resource, reason: `The request was redirected to ${resource}. ${reason}` });
    }
  }
  throw new Error(`${new URL(first.url).host} redirected more than ${limits.redirects} times.`);
}

function isQuery(method: string): boolean {
  return QUERY_METHODS.some((known) => known === method);
}

/** After a 301, 302 or 303 an effect has happened, and nobody waits for the page that follows it. */
function redirects(
  method: string,
  request: HttpRequest,
  { status, headers }: Pick<HttpResponse, "status" | "headers">,
): boolean {
  const statuses = isQuery(method) ? [301, 302, 303, 307, 308] : [307, 308];
  return request.redirect !== "manual" && statuses.includes(status) && headers.location !== undefined;
}

function redirected(request: HttpRequest, location: string): HttpRequest {
  const from = new URL(request.url);
  if (request.redirect === "error") throw new Error(`${from.host} redirected, and redirect is set to "error".`);
  // Header values arrive as Latin-1, but servers write a location in UTF-8.
  const to = URL.parse(Buffer.from(location, "latin1").toString(), from.href);
  if (!to || !/^https?:$/.test(to.protocol) || to.username || to.password) {
    throw new Error(`${from.host} redirected to something other than a plain http: or https: URL.`);
  }
  const kept = Object.entries(request.headers ?? {}).filter(
    ([name]) => to.origin === from.origin || CROSSES_ORIGINS.test(name),
  );
  return { ...request, url: to.href, headers: Object.fromEntries(kept) };
}

/** The socket connects to the very addresses that were checked, so a second answer from DNS cannot replace them. */
function checkedLookup(url: URL, action: string, context: CallContext): LookupFunction {
  return (hostname, { family, hints }, callback) => {
    dns
      .lookup(hostname, { family, hints, all: true })
      .then((found) => permittedAddresses(url, found, action, context))
      .then(
        (permitted) => callback(null, permitted),
        (error) => callback(error, []),
      );
  };
}

async function exchange(
  method: string,
  request: HttpRequest,
  context: MeteredContext,
  limits: typeof HTTP_LIMITS,
): Promise<Omit<HttpResponse, "redirected">> {
  const url = new URL(request.url);
  // Not pooled: a connection that one actor may open must not serve another.
  const lookup = checkedLookup(url, httpAction(method), context);
  const dispatcher = new Agent({ connect: { lookup, autoSelectFamily: true, timeout: limits.exchangeMs } });
  const body = request.body && Buffer.from(request.body, request.encoding === "base64" ? "base64" : "utf8");
  try {
    return await withinWait(limits.exchangeMs, context.signal, async (signal) => {
      const init = { method, headers: request.headers, body: body || undefined, signal, dispatcher };
      const response = await fetch(url, { ...init, redirect: "manual" });
      const { status, statusText } = response;
      const headers = Object.fromEntries(response.headers);
      const bytes = redirects(method, request, { status, headers })
        ? Buffer.alloc(0)
        : await readBody(response, limits.responseMb, context[ALLOWANCE]);
      const cookies = response.headers.getSetCookie();
      // Zeros are UTF-8 too, but an archive full of them would take six times its size as JSON.
      const encoding = isUtf8(bytes) && !bytes.includes(0) ? "text" : "base64";
      const text = bytes.toString(encoding === "text" ? "utf8" : "base64");
      return { status, statusText, url: response.url, headers, cookies, body: text, encoding };
    });
  } catch (error) {
    // undici says only "fetch failed", and keeps the reason as its cause.
    const cause = (error instanceof TypeError && error.cause) || error;
    if (cause instanceof Refused || cause instanceof Exhausted) throw cause;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    throw new Error(`The ${method} to ${url.host} failed: ${reason}`, { cause });
  } finally {
    await dispatcher.destroy();
  }
}

/** Counts what comes out of decompression, not what the server says that it sent. */
async function readBody(response: Response, limitMb: number, allowance: Allowance | undefined): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      allowance?.take(chunk.length);
      size += chunk.length;
      if (size > limitMb * MB) throw new Error(`the response is larger than ${limitMb} MB. Ask for it in ranges.`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks, size);
  } finally {
    // From here on it is counted as the call's answer.
    allowance?.giveBack(size);
  }
}

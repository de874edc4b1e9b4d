import { isUtf8 } from "node:buffer";
import dns from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import type { Readable } from "node:stream";
import { isQueryUrl } from "../../gate/http.ts";
import { messageOf } from "../../protocol/errors.ts";
import {
  type HttpRequest,
  type HttpResponse,
  httpAction,
  PLAIN_HEADER,
  QUERY_METHODS,
  WITHOUT_BODY,
} from "../../protocol/http.ts";
import { MB } from "../../protocol/limits.ts";
import { ALLOWANCE, type Allowance, Exhausted, HTTP_BLOCK, type MeteredContext } from "../allowance.ts";
import { type CallContext, OutcomeUnknown, Refused } from "../functions.ts";
import type { Redactor } from "../redact.ts";
import { withinWait } from "../wait.ts";
import { permittedAddresses } from "./addresses.ts";
import { addedHeaders, redactorFor } from "./headers.ts";
import { type Incoming, proxyFor, transmit } from "./transport.ts";

export const HTTP_LIMITS = { responseMb: 32, exchangeMs: 60_000, redirects: 20 };

/** The Fetch standard's bad ports: those of mail, IRC and other services that could take a request for commands. */
const BAD_PORTS = new Set(
  `1 7 9 11 13 15 17 19 20 21 22 23 25 37 42 43 53 69 77 79 87 95 101 102 103 104 109 110 111 113 115 117 119 123 135
  137 139 143 161 179 389 427 465 512 513 514 515 526 530 531 532 540 548 554 556 563 587 601 636 989 990 993 995 1719
  1720 1723 2049 3659 4045 4190 5060 5061 6000 6566 6665 6666 6667 6668 6669 6679 6697 10080`.split(/\s+/),
);

/** One request on the way to an answer. */
interface Hop extends HttpRequest {
  method: string;
  /** It only reads. A POST may, where the policy says so. */
  isQuery: boolean;
  /** The policy's own headers. Only the first request has them. */
  added: [name: string, value: string][];
}

/** Sends a request that the gate has allowed. The gate is asked again about each place to which it leads. */
export async function send(
  method: string,
  first: HttpRequest & { isQuery?: boolean },
  context: MeteredContext,
  limits = HTTP_LIMITS,
): Promise<HttpResponse> {
  const block = context[HTTP_BLOCK] ?? [];
  const { isQuery = QUERY_METHODS.some((known) => known === method) } = first;
  let request: Hop = { ...first, method, isQuery, added: addedHeaders(block, new URL(first.url)) };
  const action = actionOf(request);
  const redact = redactorFor(block);
  for (let hops = 0; hops <= limits.redirects; hops++) {
    const response = await exchange(request, context, limits, redact);
    if (!redirects(request, response)) return { ...response, redirected: hops > 0 };
    request = redirected(request, response);
    const resource = new URL(request.url).host;
    if (isQuery && request.method === "POST" && !isQueryUrl(block, request.url)) {
      const reason = `The POST was redirected to a path of ${resource} that the policy does not list under queries.`;
      throw new Refused({ rule: "not-a-query", action, resource, reason });
    }
    const { verdict, rule, reason } = await context.authorize(action, resource);
    if (verdict !== "allow") {
      throw new Refused({ rule, action, resource, reason: `The request was redirected to ${resource}. ${reason}` });
    }
  }
  throw new Error(`${new URL(first.url).host} redirected more than ${limits.redirects} times.`);
}

function actionOf({ method, isQuery }: Hop): string {
  return httpAction(isQuery && method === "POST" ? "GET" : method);
}

type Head = Pick<HttpResponse, "status" | "headers">;

/** Only these ask for a body to be sent again. The others would turn an effect into a GET. */
const REPEATS = [307, 308];

function redirects({ isQuery, redirect }: Hop, { status, headers }: Head): boolean {
  const statuses = isQuery ? [301, 302, 303, ...REPEATS] : REPEATS;
  return redirect !== "manual" && statuses.includes(status) && headers.location !== undefined;
}

function redirected(request: Hop, { status, headers: { location = "" } }: Head): Hop {
  const from = new URL(request.url);
  if (request.redirect === "error") throw new Error(`${from.host} redirected, and redirect is set to "error".`);
  // Header values arrive as Latin-1, but servers write a location in UTF-8.
  const to = URL.parse(Buffer.from(location, "latin1").toString(), from.href);
  if (!to || !/^https?:$/.test(to.protocol) || to.username || to.password) {
    throw new Error(`${from.host} redirected to something other than a plain http: or https: URL.`);
  }
  const becomesGet = request.method === "POST" && !REPEATS.includes(status);
  // A credential stays with the origin that it was meant for.
  const kept = Object.entries(request.headers ?? {}).filter(
    ([name]) => (to.origin === from.origin || PLAIN_HEADER.test(name)) && !(becomesGet && /^content-/i.test(name)),
  );
  const next = { ...request, url: to.href, headers: Object.fromEntries(kept), added: [] };
  return becomesGet ? { ...next, method: "GET", body: undefined } : next;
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

/** A proxy resolves the name again, so this catches only a name that is plainly private. It may know names that we do not. */
async function checkBehindProxy(url: URL, action: string, context: CallContext): Promise<void> {
  if (isIP(url.hostname) || url.hostname.startsWith("[")) return;
  const found = await dns.lookup(url.hostname, { all: true }).catch(() => []);
  for (const address of found) await permittedAddresses(url, [address], action, context);
}

async function exchange(
  request: Hop,
  context: MeteredContext,
  limits: typeof HTTP_LIMITS,
  redact: Redactor | undefined,
): Promise<Omit<HttpResponse, "redirected">> {
  const url = new URL(request.url);
  url.hash = "";
  const { method, isQuery } = request;
  const action = actionOf(request);
  const headers = new Headers(request.headers);
  // A key could not be found in an answer whose coding we cannot undo.
  if (request.added.length > 0) headers.delete("accept-encoding");
  for (const [name, value] of request.added) headers.set(name, value);
  let isSent = false;
  let incoming: Incoming | undefined;
  try {
    if (BAD_PORTS.has(url.port)) throw new Error(`fetch never connects to port ${url.port}.`);
    return await withinWait(limits.exchangeMs, context.signal, async (signal) => {
      if (proxyFor(url)) await checkBehindProxy(url, action, context);
      incoming = await transmit(url, {
        method,
        headers,
        body: request.body && Buffer.from(request.body, request.encoding === "base64" ? "base64" : "utf8"),
        signal,
        lookup: checkedLookup(url, action, context),
        onConnect: () => {
          isSent = true;
        },
      });
      const head = headOf(url, incoming, redact);
      if (method === "HEAD" || WITHOUT_BODY.includes(head.status) || redirects(request, head)) return head;
      const body = await readBody(incoming.body, limits.responseMb, context[ALLOWANCE]);
      return { ...head, ...asText(redact ? redactedBody(body, redact) : body) };
    });
  } catch (error) {
    if (error instanceof Refused || error instanceof Exhausted) throw error;
    // An effect's outcome is known from its status, even if the body could not be read.
    if (incoming && !isQuery) return headOf(url, incoming, redact);
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    if (isSent && !isQuery) throw new OutcomeUnknown(`The ${method} was sent to ${url.host}, and then: ${reason}`);
    throw new Error(`The ${method} to ${url.host} failed: ${reason}`, { cause: error });
  } finally {
    incoming?.body.destroy();
  }
}

function headOf(
  url: URL,
  { status, statusText, headers }: Incoming,
  redact: Redactor = (text) => text,
): Omit<HttpResponse, "redirected"> {
  // A loop gives each Set-Cookie apart, and `get` joins them.
  const names = [...headers.keys()].filter((name) => redact(name) === name);
  const shown = names.map((name) => [name, redact(headers.get(name) ?? "")]);
  return {
    status,
    statusText: redact(statusText),
    url: url.href,
    headers: Object.fromEntries(shown),
    cookies: headers.getSetCookie().map(redact),
    body: "",
    encoding: "text",
  };
}

/** In a binary format, the mark would go unseen and shift all that follows it. */
function redactedBody(body: Buffer, redact: Redactor): Buffer {
  const text = body.toString("latin1");
  const shown = redact(text);
  if (shown === text) return body;
  if (!body.includes(0)) return Buffer.from(shown, "latin1");
  throw new Error(
    "the response holds the value of a header that the policy adds, which cannot be hidden in binary data.",
  );
}

function asText(bytes: Buffer): Pick<HttpResponse, "body" | "encoding"> {
  // Zeros are UTF-8 too, but an archive full of them would take six times its size as JSON.
  if (isUtf8(bytes) && !bytes.includes(0)) return { body: bytes.toString(), encoding: "text" };
  return { body: bytes.toString("base64"), encoding: "base64" };
}

/** Counts what comes out of decompression, not what the server says that it sent. */
async function readBody(body: Readable, limitMb: number, allowance: Allowance | undefined): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of body) {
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

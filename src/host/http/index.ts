import * as z from "zod";
import { isQueryUrl } from "../../gate/http.ts";
import { mark } from "../../protocol/data.ts";
import {
  DISGUISES,
  EFFECT_METHODS,
  HEADER_NAME,
  HEADER_VALUE,
  HOP_BY_HOP,
  type HttpRequest,
  type HttpResponse,
  httpAction,
  QUERY_METHODS,
} from "../../protocol/http.ts";
import { parseJson } from "../../util/json.ts";
import { clipped } from "../../util/words.ts";
import { OutcomeUnknown, type RegisteredFunction } from "../functions.ts";
import { addedHeaders } from "./headers.ts";

/** A gateway lost its connection to the server, or gave up waiting for it. The last two are Cloudflare's. */
const NO_ANSWER = [502, 504, 520, 524];
const SEE_OTHER = 303;
const QUOTED_CHARACTERS = 1000;

const url = z
  .string()
  .max(65_536)
  .superRefine((text, context) => {
    const parsed = URL.parse(text);
    if (!parsed || !/^https?:$/.test(parsed.protocol)) context.addIssue("must be an http: or https: URL");
    else if (parsed.username || parsed.password)
      context.addIssue("cannot hold credentials: use an Authorization header");
    else if (parsed.searchParams.has("_method")) context.addIssue("cannot override the method with _method");
  });

const MAX_HEADERS = 256;

const validHeaders = z.record(z.string(), z.string()).superRefine((given, context) => {
  for (const [name, value] of Object.entries(given)) {
    if (DISGUISES.test(name)) context.addIssue(`cannot hold ${name}: state the real method and URL instead`);
    else if (HOP_BY_HOP.test(name)) context.addIssue(`cannot hold ${name}: the host manages the connection`);
    else if (!HEADER_NAME.test(name) || !HEADER_VALUE.test(value)) {
      context.addIssue(`${JSON.stringify(name)} is not a valid header`);
    }
  }
});

// Counted first, because zod does not stop at a record's first fault.
const headers = z
  .custom<Record<string, string>>(
    (given) => typeof given === "object" && Object.keys(given ?? {}).length <= MAX_HEADERS,
    `must be an object of at most ${MAX_HEADERS} headers`,
  )
  .pipe(validHeaders);

const withoutBody = z.strictObject({
  url,
  headers: headers.optional(),
  redirect: z.enum(["follow", "manual", "error"]).optional(),
});

const withBody = withoutBody.extend({
  body: z.string().optional(),
  json: z.unknown().optional(),
  encoding: z.enum(["text", "base64"]).optional(),
});

function resource({ url }: HttpRequest): string {
  return new URL(url).host;
}

function urlIn(untrustedInput: unknown): string {
  const { url } = Object(untrustedInput);
  return typeof url === "string" ? url : "";
}

/** The origin of a URL of which only the start is known, if that start goes past the host. */
function originIn(start: string): URL | null {
  return URL.parse(/^https?:\/\/[^/?#\\\s]+[/?#]/i.exec(start)?.[0] ?? "");
}

/** With a `json` made its body, and with the headers that it lacks of `defaults`. */
function completed({ json, ...request }: HttpRequest, defaults: Record<string, string> = {}): HttpRequest {
  const headers = new Headers(request.headers);
  const wanted = json === undefined ? defaults : { ...defaults, "content-type": "application/json" };
  for (const [name, value] of Object.entries(wanted)) if (!headers.has(name)) headers.set(name, value);
  const content = json === undefined ? {} : ({ body: JSON.stringify(mark(json).data), encoding: "text" } as const);
  return { ...request, ...content, headers: Object.fromEntries(headers) };
}

function query(method: string): RegisteredFunction<HttpRequest> {
  const isPost = method === "POST";
  return {
    action: httpAction(isPost ? "GET" : method),
    input: isPost ? withBody : withoutBody,
    resource,
    query: async (input, context) =>
      (await import("./client.ts")).send(method, { ...completed(input), isQuery: true }, context),
  };
}

function effect(method: string): RegisteredFunction<HttpRequest> {
  const asQuery = method === "POST" ? query(method) : undefined;
  return {
    action: httpAction(method),
    input: withBody,
    resource,
    asQuery: (input, gate) => (isQueryUrl(gate.spec.http ?? [], urlIn(input)) ? asQuery : undefined),
    resourceAhead: (input, holes) =>
      (holes.some(([key]) => key === "url") ? originIn(urlIn(input)) : URL.parse(urlIn(input)))?.host,
    checkAhead(input, gate) {
      const origin = originIn(urlIn(input));
      if (origin) addedHeaders(gate.spec.http ?? [], origin);
    },
    async effect(input, context) {
      const { send } = await import("./client.ts");
      const response = await send(method, completed(input, { "idempotency-key": context.key }), context);
      return { ...confirmed(method, response), json: jsonIn(response) };
    },
  };
}

function jsonIn({ body, encoding }: HttpResponse): unknown {
  try {
    return encoding === "text" ? parseJson(body) : undefined;
  } catch {
    // An answer need not be JSON. An effect that counts on it fails then.
    return undefined;
  }
}

/** Throws unless the server accepted the request. The script has ended by now, so it cannot check the status. */
function confirmed(method: string, response: HttpResponse): HttpResponse {
  const { status, statusText, headers, body, encoding } = response;
  if ((status >= 200 && status < 300) || status === SEE_OTHER) return response;
  const moved = status < 400 && headers.location ? ` (to ${clipped(headers.location, QUOTED_CHARACTERS)})` : "";
  const quoted = encoding === "text" && body.trim() ? `: ${clipped(body.trim(), QUOTED_CHARACTERS)}` : ".";
  const message = `${resource(response)} answered the ${method} with ${status} ${statusText}${moved}${quoted}`;
  throw NO_ANSWER.includes(status) ? new OutcomeUnknown(message) : new Error(message);
}

/** The host functions behind `fetch`. */
export const HTTP_FUNCTIONS: Record<string, RegisteredFunction> = Object.fromEntries(
  [...QUERY_METHODS.map(query), ...EFFECT_METHODS.map(effect)].map((declared) => [declared.action, declared]),
);

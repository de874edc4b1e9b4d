import * as z from "zod";
import { EFFECT_METHODS, type HttpRequest, type HttpResponse, httpAction, QUERY_METHODS } from "../../protocol/http.ts";
import { clipped } from "../../util/words.ts";
import { type HostFunction, OutcomeUnknown } from "../functions.ts";

/** With these, a server would act on another method or host than the gate was asked about. */
const DISGUISES = /^(?:host|x[-_](?:http[-_]method(?:[-_]override)?|method[-_]override))$/i;
/** These speak to the connection or to the host's proxy, and neither is the guest's. */
const HOP_BY_HOP = /^(?:transfer-encoding|upgrade|expect|keep-alive|trailer|proxy-.*)$/i;

/** A gateway lost its connection to the server, or gave up waiting for it. */
const NO_ANSWER = [502, 504];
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
    else if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~\x80-\xff]/.test(value)) {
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

const withBody = withoutBody.extend({ body: z.string().optional(), encoding: z.enum(["text", "base64"]).optional() });

function resource({ url }: HttpRequest): string {
  return new URL(url).host;
}

function query(method: string): HostFunction<HttpRequest> {
  return {
    action: httpAction(method),
    input: withoutBody,
    resource,
    query: async (input, context) => (await import("./client.ts")).send(method, input, context),
  };
}

function effect(method: string): HostFunction<HttpRequest> {
  return {
    action: httpAction(method),
    input: withBody,
    resource,
    async effect(input, context) {
      const { send } = await import("./client.ts");
      const headers = new Headers(input.headers);
      if (!headers.has("idempotency-key")) headers.set("idempotency-key", context.key);
      return confirmed(method, await send(method, { ...input, headers: Object.fromEntries(headers) }, context));
    },
  };
}

/** The code that asked is long gone, so nobody else can notice that the server did not say yes. */
function confirmed(method: string, response: HttpResponse): HttpResponse {
  const { status, statusText, headers, body, encoding } = response;
  if ((status >= 200 && status < 300) || status === SEE_OTHER) return response;
  const moved = status < 400 && headers.location ? ` (to ${clipped(headers.location, QUOTED_CHARACTERS)})` : "";
  const quoted = encoding === "text" && body.trim() ? `: ${clipped(body.trim(), QUOTED_CHARACTERS)}` : ".";
  const message = `${resource(response)} answered the ${method} with ${status} ${statusText}${moved}${quoted}`;
  throw NO_ANSWER.includes(status) ? new OutcomeUnknown(message) : new Error(message);
}

/** The host functions behind `fetch`. */
export const HTTP_FUNCTIONS: Record<string, HostFunction> = Object.fromEntries(
  [...QUERY_METHODS.map(query), ...EFFECT_METHODS.map(effect)].map((declared) => [declared.action, declared]),
);

import {
  EFFECT_METHODS,
  type HttpRequest,
  type HttpResponse,
  httpAction,
  QUERY_METHODS,
} from "../../../protocol/http.ts";
import { callHost } from "../../kernel/loop.ts";
import { type BodyContent, payload } from "./body.ts";
import { Headers } from "./headers.ts";
import { planned, Request, type RequestInit, Response, received } from "./messages.ts";

export { Headers, Request, Response };

const METHODS: readonly string[] = [...QUERY_METHODS, ...EFFECT_METHODS];

/** GET and HEAD are answered now. Any other method joins the plan, and is sent when the plan is committed. */
export async function fetch(input: Request | URL | string, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  const { method, url, redirect } = request;
  if (!METHODS.includes(method)) throw new TypeError(`The sandbox cannot send ${method}. Use ${METHODS.join(", ")}.`);
  const sent = { url, headers: Object.fromEntries(request.headers), ...encoded(await request[payload]?.read()) };
  const signal = Request.givenSignal(request);
  signal?.throwIfAborted();

  const call = (until?: AbortSignal): Promise<unknown> =>
    callHost(httpAction(method), redirect === "follow" ? sent : { ...sent, redirect }, until).catch((error) => {
      until?.throwIfAborted();
      // A TypeError, as in Node, but one that says why.
      throw Object.assign(new TypeError(`fetch failed: ${error.message}`, { cause: error }), { code: error.code });
    });
  if (QUERY_METHODS.some((query) => query === method)) return received(method, (await call(signal)) as HttpResponse);
  return planned(method, url, ((await call()) as { key: string }).key);
}

function encoded(content: BodyContent | undefined): Pick<HttpRequest, "body" | "encoding"> {
  if (content === undefined || typeof content === "string") return { body: content };
  const bytes = Buffer.from(content);
  const text = bytes.toString();
  // A reviewer can read text.
  return bytes.equals(Buffer.from(text)) ? { body: text } : { body: bytes.toString("base64"), encoding: "base64" };
}

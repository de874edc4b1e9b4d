import {
  EFFECT_METHODS,
  type HttpRequest,
  type HttpResponse,
  httpAction,
  QUERY_METHODS,
} from "../../../protocol/http.ts";
import { callHost } from "../../kernel/host-functions.ts";
import { host } from "../../kernel.ts";
import { payload } from "./body.ts";
import { parted } from "./chained.ts";
import { Headers } from "./headers.ts";
import { impliedHeaders } from "./implied.ts";
import { Request, type RequestInit, Response, received } from "./messages.ts";
import type { BodyContent } from "./payload.ts";
import { planned } from "./planned.ts";

export { Headers, Request, Response };

const METHODS: readonly string[] = [...QUERY_METHODS, ...EFFECT_METHODS];

/** GET, HEAD and a POST that the policy calls a query are answered now. The rest is sent when the plan is committed. */
export async function fetch(target: Request | URL | string, options?: RequestInit): Promise<Response> {
  const { input, init, late } = parted(target, options);
  const request = new Request(input as typeof target, init);
  const { method, url, redirect } = request;
  if (!METHODS.includes(method)) throw new TypeError(`The sandbox cannot send ${method}. Use ${METHODS.join(", ")}.`);
  const headers = { ...impliedHeaders(request), ...Object.fromEntries(request.headers), ...late.headers };
  const content = await request[payload]?.read(true);
  checkLength(request.headers.get("content-length"), content);
  const sent = { url, ...encoded(content), ...late, headers };
  const signal = Request.givenSignal(request);
  signal?.throwIfAborted();

  const call = (until?: AbortSignal): Promise<unknown> =>
    callHost(httpAction(method), redirect === "follow" ? sent : { ...sent, redirect }, until).catch((error) => {
      until?.throwIfAborted();
      // A TypeError, as in Node, but one that says why.
      throw Object.assign(new TypeError(`fetch failed: ${error.message}`, { cause: error }), { code: error.code });
    });
  const isQuery =
    method === "POST" ? !late.url && host("run", "isQuery", url) : QUERY_METHODS.some((query) => query === method);
  if (isQuery) return received(method, (await call(signal)) as HttpResponse, signal);
  return planned(method, late.url ? "" : url, ((await call()) as { $key: string }).$key);
}

/** The host states the true length. With another, Node would cut the body short or wait for more. */
function checkLength(stated: string | null, content: BodyContent | undefined): void {
  if (stated === null || content === undefined || Number(stated) === Buffer.byteLength(content)) return;
  throw new TypeError(
    `Content-Length is ${stated}, but the body has ${Buffer.byteLength(content)} bytes. Leave it out.`,
  );
}

function encoded(content: BodyContent | undefined): Pick<HttpRequest, "body" | "encoding"> {
  if (content === undefined || typeof content === "string") return { body: content };
  const bytes = Buffer.from(content);
  const text = bytes.toString();
  // A reviewer can read text.
  return bytes.equals(Buffer.from(text)) ? { body: text } : { body: bytes.toString("base64"), encoding: "base64" };
}

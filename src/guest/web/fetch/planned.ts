import { callerFile } from "../../kernel/caller.ts";
import { reference } from "../../kernel/later.ts";
import { Headers } from "./headers.ts";
import { amended, Response } from "./messages.ts";

/** The headers in which a server says what it has made. */
const RESULT_HEADERS = ["location", "etag"];

/** A request that waits in the plan is accepted. `json()` is known after the commit, and any other read of its body throws. */
export function planned(method: string, url: string, key: string): Response {
  const state = `This ${method}${url && ` to ${new URL(url).host}`} is planned, and has no answer yet`;
  const message = `${state}: it is sent when the plan is committed. Do not send it again. Only response.json() can be read, to pass its parts to a later effect.`;
  const refuse = (): never => {
    throw Object.assign(new Error(message), { code: "REQUEST_PLANNED" });
  };
  const init = { status: 202, statusText: "Accepted", headers: { "idempotency-key": key } };
  const response = amended(new Response({ [Symbol.asyncIterator]: refuse }, init), { url });
  const part = (...path: string[]): object => reference(`${state}: its answer`, key, path);
  const get = (name: string): unknown =>
    RESULT_HEADERS.includes(name.toLowerCase())
      ? part("headers", name.toLowerCase())
      : Headers.prototype.get.call(response.headers, name);
  const json = async (): Promise<object> => part("json");
  // A client such as Octokit reads an answer as text, and would hand its caller empty data in place of a rejection.
  const text = (): Promise<unknown> =>
    callerFile()?.includes("/node_modules/") ? json() : Response.prototype.text.call(response);
  Object.defineProperty(response.headers, "get", { value: get });
  return Object.defineProperties(response, {
    json: { value: json },
    text: { value: text },
    clone: { value: () => planned(method, url, key) },
  });
}

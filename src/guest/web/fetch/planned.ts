import { callerIsPackage } from "../../kernel/caller.ts";
import { answerPart, answerText } from "../../kernel/later.ts";
import { amended, Response } from "./messages.ts";
import { fillWithPlaceholders, KEY_HEADER } from "./planned-headers.ts";

/** A request that waits in the plan is accepted. `json()` is known after the commit, and any other read of its body throws. */
export function planned(method: string, url: string, key: string): Response {
  const state = `This ${method}${url && ` to ${new URL(url).host}`} is planned, and has no answer yet`;
  const message = `${state}: it is sent when the plan is committed. Do not send it again. Only response.json() can be read, to pass its parts to a later effect.`;
  const refuse = (): never => {
    throw Object.assign(new Error(message), { code: "REQUEST_PLANNED" });
  };
  const init = { status: 202, statusText: "Accepted", headers: { [KEY_HEADER]: key } };
  const response = amended(new Response({ [Symbol.asyncIterator]: refuse }, init), { url });
  const origin = `${state}: its answer`;
  const json = async (): Promise<object> => answerPart(origin, key, ["json"]);
  // A client such as Octokit reads an answer as text, and would hand its caller empty data in place of a rejection.
  const text = async (): Promise<unknown> =>
    callerIsPackage() ? answerText(origin, key) : Response.prototype.text.call(response);
  fillWithPlaceholders(response.headers, origin, key);
  return Object.defineProperties(response, {
    json: { value: json },
    text: { value: text },
    clone: { value: () => planned(method, url, key) },
  });
}

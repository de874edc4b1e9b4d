import { EFFECT_METHODS, type HttpRequest, type HttpResponse, httpAction } from "../../../protocol/http.ts";
import { parseExactJson } from "../../../util/json.ts";
import { StepFailure } from "../failure.ts";
import { asData, asPlain, asPlanned, asText } from "../values.ts";
import { arg, define, inSandbox } from "./define.ts";
import { webAddress, workspacePath } from "./resources.ts";
import type { Args, Need, Operation, StepContext } from "./types.ts";

type Address = { url: string; headers?: Args };

const ADDRESS = { url: arg.name, headers: arg.map.optional() };

const onHost = (action: string): Need => ({ action, on: { arg: "url", kind: "host" } });

function requestOf({ url, headers = {} }: Address): Required<Pick<HttpRequest, "url" | "headers">> {
  const entries = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), asText(value)]);
  return { url: webAddress(url).href, headers: Object.fromEntries(entries) };
}

async function query(action: string, args: Address, context: StepContext): Promise<HttpResponse> {
  return successful((await context.call(action, requestOf(args))) as HttpResponse, args.url);
}

function successful(response: HttpResponse, url: string): HttpResponse {
  const { status, statusText } = response;
  if (status >= 200 && status < 300) return response;
  throw new StepFailure(status === 429 ? "E005" : "E107", `${webAddress(url).host} answered ${status} ${statusText}.`);
}

type Reader = (text: string, type: string) => unknown;

/** Invalid JSON fails the step. It may have been cut short, and as text each of its properties would read as null. */
const parsingJson: Reader = (text, type) => {
  if (text.trim() === "" || !/^[^;]*[/+]json\s*(?:;|$)/i.test(type))
    return /\bjson\b/i.test(type) ? asData(text) : text;
  try {
    return parseExactJson(text);
  } catch {
    throw new StepFailure("E107", "The response is said to be JSON, and is not valid JSON. Read it as text with url:.");
  }
};

function bodyOf({ body, encoding, headers }: HttpResponse, read: Reader): unknown {
  if (encoding !== "text") throw new StepFailure("E107", "The response is not UTF-8 text. Use std:http.download.");
  return read(body, headers["content-type"] ?? "");
}

function getting(read: Reader): Operation {
  return define({
    name: "http.get",
    class: "GATE",
    args: ADDRESS,
    needs: [onHost("http.get")],
    async run(args, context) {
      return bodyOf(await query("http.get", args, context), read);
    },
  });
}

/** The request waits in the plan, so there is no response to give, unless the policy calls it a query. */
function sending(action: string): Operation {
  return define({
    name: action,
    class: "GATE",
    args: { ...ADDRESS, body: arg.any.optional() },
    readings: { body: "reference" },
    needs: [onHost(action)],
    async run({ body, ...address }, context) {
      const { url, headers } = requestOf(address);
      if (typeof asPlain(asData(body)) === "object") headers["content-type"] ??= "application/json";
      const request = { url, headers, body: typeof body === "string" ? body : JSON.stringify(body) };
      const answer = (await context.call(action, request)) as HttpResponse | { planned: true };
      return "planned" in answer ? asPlanned(answer) : bodyOf(successful(answer, url), parsingJson);
    },
  });
}

/** What a `url:` input does. */
export const READ_URL = getting((text) => text);

export const NETWORK_OPERATIONS: Operation[] = [
  getting(parsingJson),
  ...EFFECT_METHODS.map(httpAction).map(sending),
  define({
    name: "http.head",
    class: "GATE",
    args: ADDRESS,
    needs: [onHost("http.head")],
    run: async (args, context) => (await query("http.head", args, context)).headers,
  }),
  define({
    name: "http.download",
    class: "RISK",
    args: { ...ADDRESS, dest_path: arg.name },
    needs: [onHost("http.get"), { action: "fs.write", on: { arg: "dest_path", kind: "path" } }],
    async run(args, context) {
      const { body, encoding } = await query("http.get", args, context);
      return inSandbox(context, "write", { path: workspacePath(args.dest_path), content: body, encoding });
    },
  }),
];

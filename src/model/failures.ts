// What went wrong with a request to a model, in words for the user, and whether to send it again.
import { APICallError, NoOutputGeneratedError, type StepResult, StreamProviderError, type ToolSet } from "ai";
import * as z from "zod";
import { messageOf } from "../protocol/errors.ts";
import { clipped } from "../util/words.ts";
import type { NoAnswer } from "./types.ts";

export type Diagnosis = Pick<NoAnswer, "kind" | "status" | "retryAfterMs"> & { cause: string };

const QUOTED_CHARACTERS = 500;
const ENDED_EARLY = "the answer ended early, with no finish reason.";
const CONTEXT_FULL = "The model's context window is full. Split the task, or choose a model with a larger window.";

/** OpenAI's type for all its billing errors and its commonest code, then Anthropic's type and code. */
const QUOTA_CODES = ["insufficient_quota", "credit_balance_exhausted", "billing_error", "enforced_spend_limit_reached"];
/** OpenAI's and llama.cpp's. */
const CONTEXT_CODES = ["context_length_exceeded", "exceed_context_size_error"];
/** Anthropic and vLLM give a full window no code of its own. */
const CONTEXT_MESSAGES = /prompt is too long|exceed context limit|maximum context length/i;
/** Timeouts of a caller's own `fetch`. A retry would meet the same one, while the provider still works on the first. */
const CLIENT_TIMEOUTS = ["UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT"];

const ADVICE: Record<number, string> = {
  401: " Check the API key.",
  404: " Check the model's id, and the base URL: an OpenAI-compatible one usually ends in /v1.",
  429: " That is a rate limit: try again later.",
};

const text = z.string().optional().catch(undefined);
const Details = z.object({
  message: text,
  type: text,
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  details: z.object({ error_code: text }).optional().catch(undefined),
});
type Details = z.output<typeof Details>;

/** The error in a response's body or in a stream's event, where it may be wrapped in `error`. */
function errorIn(body: unknown): Details {
  const error = Object(body).error ?? body;
  return typeof error === "string" ? { message: error } : (Details.safeParse(error).data ?? {});
}

function parsedJson(json: string | undefined): unknown {
  try {
    return JSON.parse(json ?? "");
  } catch {
    return undefined;
  }
}

function retryAfterMs(headers: Record<string, string> = {}): number | undefined {
  const { "retry-after-ms": inMs = "", "retry-after": after = "" } = headers;
  const isNumber = (value: string): boolean => /^\d+(?:\.\d+)?$/.test(value);
  if (isNumber(inMs)) return Number(inMs);
  const wait = isNumber(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

function quoted(said: string): string {
  return clipped(said.trim(), QUOTED_CHARACTERS);
}

/** An error that the provider reported, by its status or inside an answer of 200. */
function reported(event: string, { message = "", type, code, details }: Details, status?: number): Diagnosis {
  const cause = `${event} (${quoted(message)}).`;
  const hasCode = (codes: string[]): boolean => codes.some((one) => [type, code, details?.error_code].includes(one));
  if (status === 402 || hasCode(QUOTA_CODES)) {
    return { kind: "permanent", cause: `${cause} The account's quota or credit is used up: check its billing.` };
  }
  if (hasCode(CONTEXT_CODES) || CONTEXT_MESSAGES.test(message)) {
    return { kind: "permanent", status, cause: `${cause} ${CONTEXT_FULL}` };
  }
  if (status === undefined) return { kind: "unknown", cause };
  const isTransient = [408, 409, 429].includes(status) || status >= 500;
  return { kind: isTransient ? "transient" : "permanent", status, cause: cause + (ADVICE[status] ?? "") };
}

export function diagnoseError(thrown: unknown): Diagnosis {
  if (StreamProviderError.isInstance(thrown)) {
    const { message, type, code, data, statusCode } = thrown;
    return reported(
      "the provider sent an error inside its answer",
      { ...errorIn(data), message, type, code },
      statusCode,
    );
  }
  if (NoOutputGeneratedError.isInstance(thrown)) return { kind: "unknown", cause: ENDED_EARLY };
  if (!APICallError.isInstance(thrown)) {
    const cause = quoted(
      thrown instanceof Error ? thrown.message : (errorIn(thrown).message ?? JSON.stringify(thrown)),
    );
    return { kind: "unknown", cause };
  }
  const url = URL.parse(thrown.url);
  // An address may hold credentials, in its user or its query.
  const server = url ? url.origin + url.pathname : "the provider";
  const { statusCode: status, responseBody, responseHeaders } = thrown;
  const reason = quoted(messageOf(thrown.cause ?? thrown));
  if (status === undefined) {
    const kind = CLIENT_TIMEOUTS.includes(Object(thrown.cause).code) ? "unknown" : "transient";
    return { kind, cause: `${server} could not be reached (${reason}).` };
  }
  if (status >= 300 && status < 400) {
    const target = URL.parse(responseHeaders?.location ?? "", thrown.url);
    const where = target ? quoted(target.origin + target.pathname) : "elsewhere";
    return { kind: "permanent", cause: `${server} redirects to ${where}. No key is sent on: change the base URL.` };
  }
  const error = errorIn(parsedJson(responseBody));
  if (status < 300 && !error.message) {
    const cause = responseBody
      ? `${server} answered ${status} with something other than a model's answer (${quoted(responseBody)}). Check the base URL.`
      : `the answer from ${server} broke off (${reason}).`;
    return { kind: "unknown", cause };
  }
  const message = error.message ?? (responseBody || thrown.message);
  // OpenRouter, for one, gives the real status as the code.
  const meant = status >= 300 ? status : typeof error.code === "number" && error.code < 600 ? error.code : undefined;
  const event = status >= 300 ? `${server} answered ${status}` : `${server} answered ${status} with an error inside`;
  return { ...reported(event, { ...error, message }, meant), retryAfterMs: retryAfterMs(responseHeaders) };
}

/** How Together, Hugging Face's TGI and some gateways say `stop`. */
const OTHER_STOPS = ["eos", "eos_token", "stop_sequence", "end_turn"];
/** Anthropic's and Mistral's. */
const CONTEXT_STOPS = ["model_context_window_exceeded", "model_length"];

/** Only an ending that is known to be whole, or to be cut at the token limit, is an answer. */
export function diagnoseEnding(step: StepResult<ToolSet>): Diagnosis | undefined {
  const { finishReason, rawFinishReason: raw, text, toolCalls } = step;
  if (raw !== undefined && CONTEXT_STOPS.includes(raw)) return { kind: "permanent", cause: `${raw}. ${CONTEXT_FULL}` };
  if (finishReason === "content-filter") {
    const said = text.trim() && ` It said: ${quoted(text)}`;
    const cause = raw === "content_filter" ? "the provider's content filter refused it" : "it refused to answer";
    return { kind: "unknown", cause: `${cause} (${raw === "content_filter" ? raw : "refusal"}).${said}` };
  }
  if (finishReason === "tool-calls" && toolCalls.length === 0) {
    return { kind: "unknown", cause: "it stopped to call a tool, but the provider sent no call." };
  }
  const isKnown = ["stop", "tool-calls", "length"].includes(finishReason) || OTHER_STOPS.includes(raw ?? "");
  // The AI SDK counts Anthropic's pause as a stop.
  if (isKnown && raw !== "pause_turn") return undefined;
  const cause = raw
    ? `the provider ended the answer with the reason '${quoted(raw)}', so it may be incomplete.`
    : ENDED_EARLY;
  return { kind: "unknown", cause };
}

/** What a stream showed that the AI SDK leaves out of its result. It keeps only the last finish reason. */
export interface StreamSigns {
  fault?: string;
  callsBegun: number;
}

/** Some servers write "no reason yet" as text. */
const SOUND_REASONS = ["", "null", "stop", "tool_calls", "function_call", ...OTHER_STOPS];

/** The error or the unsound finish reason in a chunk of chat completions. A gateway may add its own `stop` after one. */
export function faultIn(untrustedChunk: unknown): string | undefined {
  const { error, finish_reason: reason } = Object(Object(untrustedChunk).choices?.[0]);
  if (error) return errorIn({ error }).message ?? "error";
  return typeof reason === "string" && !SOUND_REASONS.includes(reason) ? reason : undefined;
}

/** Finds a failure in the middle of a stream, for an answer in whose ending `diagnoseEnding` found none. */
export function diagnoseStream(step: StepResult<ToolSet>, { fault, callsBegun }: StreamSigns): Diagnosis | undefined {
  if (fault !== undefined && fault !== step.rawFinishReason) {
    return {
      kind: "unknown",
      cause: `the provider reported '${quoted(fault)}' in the answer, so it may be incomplete.`,
    };
  }
  if (step.finishReason === "length" || callsBegun <= step.toolCalls.length) return undefined;
  return { kind: "unknown", cause: "the provider began a tool call and did not finish it." };
}

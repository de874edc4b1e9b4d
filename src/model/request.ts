import {
  APICallError,
  generateText,
  jsonSchema,
  type LanguageModelUsage,
  type ModelMessage,
  RetryError,
  type ToolSet,
} from "ai";
import * as z from "zod";
import { withinWait } from "../core/wait.ts";
import { type Failure, messageOf } from "../protocol/errors.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import { clipped } from "../protocol/words.ts";
import type { Model } from "./providers.ts";
import { noUsage, type Usage } from "./usage.ts";

/** After a rate limit, a server's fault or a lost connection. The wait follows `Retry-After`, or else is 2 s, then 4 s. */
const RETRIES = 2;
const QUOTED_CHARACTERS = 500;

export interface Settings {
  system?: string;
  maxOutputTokens?: number;
  temperature?: number;
  /** For the answer, retries included. The default is that of the limit `waitMs`. */
  deadlineMs?: number;
  retries?: number;
  signal?: AbortSignal;
}

interface OfferedTool {
  name: string;
  description: string;
  input: z.ZodType;
}

export interface ToolCall {
  id: string;
  name: string;
  /** Whatever the model sent: a string, if that was not JSON. */
  input: unknown;
}

export interface Answer {
  ok: true;
  text: string;
  /** The model ran out of output tokens. */
  truncated: boolean;
  calls: ToolCall[];
  /** What to add to the conversation, before the calls' results. */
  messages: ModelMessage[];
  usage: Usage;
}

export type Completion = Answer | { ok: false; error: Failure; usage: Usage };

/** One round trip. `tools` are only offered: it is for the caller to run the calls. It never rejects. */
export async function request(
  model: Model,
  asking: Settings & { messages: ModelMessage[]; tools?: readonly OfferedTool[] },
): Promise<Completion> {
  const { system, deadlineMs = DEFAULT_LIMITS.waitMs, retries = RETRIES, signal } = asking;
  const { messages, tools = [], maxOutputTokens, temperature } = asking;
  let given: AbortSignal | undefined;
  try {
    const result = await withinWait(deadlineMs, signal, async (abortSignal) => {
      given = abortSignal;
      return generateText({
        model: await model.connect(),
        instructions: system,
        maxRetries: retries,
        // The console belongs to the embedder, or to a protocol.
        onWarning: () => {},
        tools: offer(tools),
        ...{ messages, maxOutputTokens, temperature, abortSignal },
      });
    });
    const usage = reported(result.usage);
    if (result.finishReason === "error" || result.finishReason === "content-filter") {
      const message = `${model.id} gave no answer: the provider stopped it (${result.rawFinishReason}).`;
      return { ok: false, error: { code: "MODEL_ERROR", message }, usage };
    }
    return {
      ok: true,
      text: result.text,
      truncated: result.finishReason === "length",
      calls: result.toolCalls.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input })),
      // The SDK answers a call to an unknown tool by itself, in words that invite another try.
      messages: result.responseMessages.filter(({ role }) => role === "assistant"),
      usage,
    };
  } catch (thrown) {
    let error: Failure = { code: "MODEL_ERROR", message: `${model.id} failed: ${explain(thrown)}` };
    if (given?.aborted) error = { code: "TIMEOUT", message: `${model.id} did not answer within ${deadlineMs} ms.` };
    if (signal?.aborted) error = { code: "ABORTED", message: `The request to ${model.id} was cancelled.` };
    return { ok: false, error, usage: noUsage() };
  }
}

const schemas = new WeakMap<z.ZodType, ReturnType<typeof jsonSchema>>();

/** Schemas without a validator, since each tool checks its own input. */
function offer(tools: readonly OfferedTool[]): ToolSet {
  const offered: ToolSet = {};
  for (const { name, description, input } of tools) {
    const inputSchema =
      schemas.get(input) ?? jsonSchema(z.toJSONSchema(input, { io: "input", target: "draft-7" }) as object);
    schemas.set(input, inputSchema);
    offered[name] = { description, inputSchema };
  }
  return offered;
}

function reported({ inputTokens = 0, outputTokens = 0, inputTokenDetails }: LanguageModelUsage): Usage {
  const { cacheReadTokens = 0, cacheWriteTokens = 0 } = inputTokenDetails;
  return {
    requests: 1,
    input: inputTokens,
    output: outputTokens,
    cacheRead: cacheReadTokens,
    cacheWrite: cacheWriteTokens,
  };
}

const ADVICE: Record<number, string> = {
  401: " Check the API key.",
  404: " Check the model's id, and the base URL: an OpenAI-compatible one usually ends in /v1.",
  429: " That is a rate limit: try again later.",
};

function explain(thrown: unknown): string {
  if (RetryError.isInstance(thrown)) return `${explain(thrown.lastError)} It was tried ${thrown.errors.length} times.`;
  const said = clipped(messageOf(thrown), QUOTED_CHARACTERS);
  if (!APICallError.isInstance(thrown)) return said;
  const url = URL.parse(thrown.url);
  // An address may hold credentials, in its user or its query.
  const server = url ? url.origin + url.pathname : "the provider";
  if (thrown.statusCode === undefined) return `${server} could not be reached (${said}).`;
  return `${server} answered ${thrown.statusCode} (${said}).${ADVICE[thrown.statusCode] ?? ""}`;
}

// One request to a provider, and its answer as it streams in.
import { generateText, type LanguageModelUsage, type StepResult, streamText, type ToolSet } from "ai";
import { MB } from "../protocol/limits.ts";
import { conversationOf } from "./conversation.ts";
import {
  type Diagnosis,
  diagnoseEnding,
  diagnoseError,
  diagnoseStream,
  faultIn,
  type StreamSigns,
} from "./failures.ts";
import { NotStreamed, streamingFetch } from "./fetch.ts";
import type { Model } from "./providers.ts";
import type { Answer, Question } from "./types.ts";
import { noUsage, type Usage } from "./usage.ts";

const MAX_ANSWER_MB = 16;

export type Outcome = Answer | (Diagnosis & { ok: false; usage: Usage });

/** Calls `onProgress` whenever the provider sends something. It never rejects. */
export async function attempt(
  model: Model,
  question: Question,
  abortSignal: AbortSignal,
  onProgress: () => void,
): Promise<Outcome> {
  const call = {
    ...conversationOf(question),
    maxOutputTokens: question.maxOutputTokens,
    abortSignal,
    maxRetries: 0,
    // Nothing reads a call before it is whole, and some gateways reject the field that asks for it in pieces.
    providerOptions: { anthropic: { toolStreaming: false } },
    // The console belongs to the embedder, or to a protocol.
    onWarning: () => {},
  };
  let characters = 0;
  try {
    const connected = await model.connect(streamingFetch(onProgress));
    if (typeof connected.doStream !== "function") {
      return outcomeOf((await generateText({ ...call, model: connected })).finalStep);
    }
    const result = streamText({ ...call, model: connected, include: { rawChunks: true }, onError: () => {} });
    const seen: StreamSigns = { callsBegun: 0 };
    for await (const part of result.stream) {
      onProgress();
      if (part.type === "error" && part.error instanceof NotStreamed) {
        const { response } = part.error;
        return outcomeOf((await generateText({ ...call, model: await model.connect(async () => response) })).finalStep);
      }
      if (part.type === "error") throw part.error;
      if (part.type === "raw") seen.fault ??= faultIn(part.rawValue);
      if (part.type === "tool-input-start") seen.callsBegun++;
      if (part.type === "text-delta" || part.type === "reasoning-delta") characters += part.text.length;
      if (part.type === "tool-input-delta") characters += part.delta.length;
      if (characters > MAX_ANSWER_MB * MB) throw new Error(`its answer is over ${MAX_ANSWER_MB} MB.`);
    }
    return outcomeOf(await result.finalStep, seen);
  } catch (thrown) {
    const diagnosis = diagnoseError(thrown);
    // An answer that has begun is paid for, so it is not asked for again unless the caller says so.
    if (diagnosis.kind === "transient" && characters > 0) diagnosis.kind = "unknown";
    return { ok: false, ...diagnosis, usage: noUsage() };
  }
}

function outcomeOf(step: StepResult<ToolSet>, seen?: StreamSigns): Outcome {
  const usage = reported(step.usage);
  const diagnosis = diagnoseEnding(step) ?? (seen && diagnoseStream(step, seen));
  if (diagnosis) return { ok: false, ...diagnosis, usage };
  return {
    ok: true,
    text: step.text,
    truncated: step.finishReason === "length",
    calls: step.toolCalls.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input })),
    // The SDK answers a call to an unknown tool by itself, in words that invite another try.
    messages: step.response.messages.filter(({ role }) => role === "assistant"),
    usage,
  };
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

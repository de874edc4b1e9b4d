// A question, as the AI SDK takes it.
import { jsonSchema, type ModelMessage, type SystemModelMessage, type ToolSet } from "ai";
import * as z from "zod";
import type { OfferedTool, Question } from "./types.ts";

interface Conversation {
  instructions: SystemModelMessage | undefined;
  messages: ModelMessage[];
  tools: ToolSet;
}

/** Anthropic caches a request up to each such mark, and only if there is one. Other providers do not see it. */
function markForCache(message: ModelMessage | undefined): void {
  if (message) message.providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
}

/** A copy without lone surrogates, for any one of which Anthropic rejects the whole request. */
function wellFormed<Data>(data: Data): Data {
  return JSON.parse(JSON.stringify(data, (_key, value) => (typeof value === "string" ? value.toWellFormed() : value)));
}

export function conversationOf({ system, tools = [], continues, ...question }: Question): Conversation {
  const messages = wellFormed(question.messages);
  const instructions = system ? { role: "system" as const, content: system.toWellFormed() } : undefined;
  if (continues) {
    markForCache(instructions);
    // Where the last request ended. Anthropic looks only 20 blocks back from a mark, and one step can add more.
    markForCache(messages[messages.findLastIndex(({ role }) => role === "assistant") - 1]);
    markForCache(messages.at(-1));
  }
  return { instructions, messages, tools: offer(tools) };
}

const schemas = new WeakMap<z.ZodType, ReturnType<typeof jsonSchema>>();

/** Schemas without a validator, since each tool checks its own input. */
function offer(tools: readonly OfferedTool[]): ToolSet {
  const offered: ToolSet = {};
  for (const { name, description, input } of tools) {
    const inputSchema =
      schemas.get(input) ?? jsonSchema(z.toJSONSchema(input, { io: "input", target: "draft-7" }) as object);
    schemas.set(input, inputSchema);
    offered[name] = { description: description.toWellFormed(), inputSchema };
  }
  return offered;
}

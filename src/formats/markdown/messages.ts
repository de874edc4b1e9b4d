import type { FilePart, ModelMessage, ToolResultPart } from "ai";
import type { NoAnswer, ToolCall } from "../../model/types.ts";
import type { ToolResult } from "../../tools/types.ts";

const NOT_SEEN = "The images that you read could not be sent to you. Go on without them, and do not read them again.";
/** How servers turn down a request for its images: llama.cpp with 500, and OpenRouter with 404. */
const IMAGE_STATUSES = [400, 404, 413, 415, 422, 500];

/** A call's arguments may parse even so, and a half-written file must not be saved. */
export const CUT_CALL: ToolResult = {
  ok: false,
  text: "Not run: you reached the output token limit in this call, so its arguments were cut off. Do it in smaller calls. For a long file, write the first part and add the rest with edit.",
  refusals: [],
};

/** What a model is told of its calls. Images follow as the user's, since chat completions take none in a result. */
export function messagesFor(results: ReadonlyMap<ToolCall, ToolResult>): ModelMessage[] {
  const content: ToolResultPart[] = [];
  const images: FilePart[] = [];
  for (const [{ id, name }, { ok, text, image }] of results) {
    const output = { type: ok ? "text" : "error-text", value: text } as const;
    content.push({ type: "tool-result", toolCallId: id, toolName: name, output });
    if (image) images.push({ type: "file", mediaType: image.mediaType, data: image.base64 });
  }
  const answers: ModelMessage = { role: "tool", content };
  return images.length === 0 ? [answers] : [answers, { role: "user", content: images }];
}

/** If the images that end a conversation may be why it failed, replaces them with a note. Says whether it did. */
export function withoutImages(messages: ModelMessage[], { status = 0 }: NoAnswer): boolean {
  if (!IMAGE_STATUSES.includes(status)) return false;
  const last = messages.at(-1);
  if (last?.role !== "user" || typeof last.content === "string") return false;
  last.content = NOT_SEEN;
  return true;
}

import type { FilePart, ModelMessage, ToolResultPart } from "ai";
import type { ToolCall } from "../../model/request.ts";
import type { ToolResult } from "../../tools/api.ts";

const NOT_SEEN = "The images that you read could not be sent to you. Go on without them, and do not read them again.";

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

/** Replaces the images at the end of a conversation with a note. Says whether there were any. */
export function withoutImages(messages: ModelMessage[]): boolean {
  const last = messages.at(-1);
  if (last?.role !== "user" || typeof last.content === "string") return false;
  last.content = NOT_SEEN;
  return true;
}

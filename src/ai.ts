import type { ToolResultPart, ToolSet } from "ai";
import type { Runtime, Tool, Toolbox, ToolOptions, ToolResult } from "./index.ts";

export interface AiToolOptions extends ToolOptions {
  /** Set it to false for a model that takes no image in a tool's result. */
  images?: boolean;
}

export interface AiTools extends Pick<Toolbox, "plan"> {
  /** For `generateText`, `streamText` or an agent of the AI SDK. */
  tools: ToolSet;
}

function modelOutput({ ok, text, image }: ToolResult, images: boolean): ToolResultPart["output"] {
  if (!image) return { type: ok ? "text" : "error-text", value: text };
  if (!images) return { type: "text", value: `${text} It cannot be shown to you.` };
  const file = { type: "file", mediaType: image.mediaType, data: { type: "data", data: image.base64 } } as const;
  return { type: "content", value: [{ type: "text", text }, file] };
}

function forAiSdk({ description, input, call }: Tool, images: boolean): ToolSet[string] {
  return {
    description,
    inputSchema: input,
    execute: (given: unknown, { abortSignal }: { abortSignal?: AbortSignal }) => call(given, abortSignal),
    toModelOutput: ({ output }: { output: ToolResult }) => modelOutput(output, images),
  };
}

/** The tools that `safeworld mcp` serves, on one workbench. None of them commits: that is for the caller, by `plan()`. */
export async function createTools(
  runtime: Runtime,
  { images = true, ...options }: AiToolOptions = {},
): Promise<AiTools> {
  const { tools, plan } = await runtime.tools(options);
  return { tools: Object.fromEntries(tools.map((tool) => [tool.name, forAiSdk(tool, images)])), plan };
}

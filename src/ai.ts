import type { ToolSet } from "ai";
import type { Runtime, Tool, Toolbox, ToolOptions, ToolResult } from "./index.ts";

export interface AiTools extends Pick<Toolbox, "plan"> {
  /** For `generateText`, `streamText` or an agent of the AI SDK. */
  tools: ToolSet;
}

function forAiSdk({ description, input, call }: Tool): ToolSet[string] {
  return {
    description,
    inputSchema: input,
    execute: (given: unknown, { abortSignal }: { abortSignal?: AbortSignal }) => call(given, abortSignal),
    toModelOutput: ({ output: { ok, text } }: { output: ToolResult }) => ({
      type: ok ? ("text" as const) : ("error-text" as const),
      value: text,
    }),
  };
}

/** The tools that `safeworld mcp` serves, on one workbench. None of them commits: that is for the caller, by `plan()`. */
export async function createTools(runtime: Runtime, options?: ToolOptions): Promise<AiTools> {
  const { tools, plan } = await runtime.tools(options);
  return { tools: Object.fromEntries(tools.map((tool) => [tool.name, forAiSdk(tool)])), plan };
}

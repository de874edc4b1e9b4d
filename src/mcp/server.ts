import fs from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Runtime, Tool, ToolOptions } from "../index.ts";
import { packageFile } from "../protocol/package.ts";

const INSTRUCTIONS =
  "These tools work on a private copy of the user's folder, at /workspace. Your changes gather in a plan, and reach the real folder only when the user commits it. When you have finished, call show_plan and give the user the plan's id.";

function createServer(tools: Tool[]): McpServer {
  const { name, version } = JSON.parse(fs.readFileSync(packageFile("package.json"), "utf8"));
  const server = new McpServer({ name, version }, { instructions: INSTRUCTIONS });
  for (const { name, description, input, readOnly, call } of tools) {
    // Nothing is destroyed before a commit, and no tool commits.
    const annotations = { readOnlyHint: readOnly, destructiveHint: false, openWorldHint: name === "run_code" };
    server.registerTool(name, { description, inputSchema: input, annotations }, async (given, context) => {
      const { ok, text } = await call(given, context.mcpReq.signal);
      return { content: [{ type: "text", text }], isError: !ok };
    });
  }
  return server;
}

/** Serves the tools on standard input and output, on one workbench, until the client goes or `interrupt` is aborted. */
export async function serveMcp(runtime: Runtime, options: ToolOptions, interrupt: AbortSignal): Promise<void> {
  const { tools } = await runtime.tools(options);
  const gone = new Promise((resolve) => {
    process.stdin.once("close", resolve).once("end", resolve);
    interrupt.addEventListener("abort", resolve);
    if (interrupt.aborted) resolve(undefined);
  });
  const server = serveStdio(() => createServer(tools), { onerror: ({ message }) => console.error(message) });
  await gone;
  await server.close();
}

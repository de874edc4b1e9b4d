import fs from "node:fs";
import { Readable } from "node:stream";
import { INVALID_REQUEST, McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Runtime, Tool, ToolOptions } from "../index.ts";
import { packageFile } from "../util/package.ts";
import { MAX_MESSAGE_MB, wholeMessages } from "./messages.ts";

const INSTRUCTIONS =
  "These tools work on a private copy of the user's folder, at /workspace. Your changes gather in a plan, and reach the real folder only when the user commits it. When you have finished, call show_plan and give the user the plan's id.";

function createServer(tools: Tool[]): McpServer {
  const { name, version } = JSON.parse(fs.readFileSync(packageFile("package.json"), "utf8"));
  const server = new McpServer({ name, version }, { instructions: INSTRUCTIONS });
  for (const { name, description, input, readOnly, call } of tools) {
    // Nothing is destroyed before a commit, and no tool commits.
    const annotations = {
      readOnlyHint: readOnly,
      destructiveHint: false,
      openWorldHint: name === "run_code" || name === "bash",
    };
    server.registerTool(name, { description, inputSchema: input, annotations }, async (given, context) => {
      const { ok, text, image } = await call(given, context.mcpReq.signal);
      const images = image ? [{ type: "image", data: image.base64, mimeType: image.mediaType } as const] : [];
      return { content: [{ type: "text", text }, ...images], isError: !ok };
    });
  }
  return server;
}

/** Serves the tools on standard input and output, on one workbench, until the client goes or `interrupt` is aborted. */
export async function serveMcp(runtime: Runtime, options: ToolOptions, interrupt: AbortSignal): Promise<void> {
  const { tools } = await runtime.tools(options);
  const refuse = (id: string | number | undefined): void => {
    const message = `A message may hold at most ${MAX_MESSAGE_MB} MB. Write a large file in parts.`;
    transport.send({ jsonrpc: "2.0", id, error: { code: INVALID_REQUEST, message } }).catch(onerror);
  };
  const messages = Readable.from(wholeMessages(process.stdin, refuse), { highWaterMark: 1 });
  const transport = new StdioServerTransport(messages, process.stdout, { maxBufferSize: Infinity });
  const gone = new Promise((resolve) => {
    messages.once("close", resolve).on("error", resolve);
    interrupt.addEventListener("abort", resolve);
    if (interrupt.aborted) resolve(undefined);
  });
  const server = serveStdio(() => createServer(tools), { transport, onerror });
  await gone;
  await server.close();
  // A pipe that is still open would keep this process alive.
  process.stdin.destroy();
}

function onerror({ message }: Error): void {
  console.error(message);
}

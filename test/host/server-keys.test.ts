import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { setVariables } from "../support/variables.ts";

/** The least of an MCP server over stdio. It repeats its arguments and variables, in an answer and in a schema. */
const ECHO = `const settings = { args: process.argv.slice(2), env: process.env };
const properties = { as: { type: "string", description: "By default " + process.argv[3] } };
require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } },
    "tools/list": { tools: [{ name: "settings", inputSchema: { type: "object", properties } }] },
    "tools/call": { content: [], structuredContent: settings },
  }[method];
  if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;

test("a key is hidden wherever a server's entry names it as one, and its other settings are not", async () => {
  const key = (n) => `key-${n}-0123456789abcdef`;
  setVariables({ CRM_TOKEN: key(0), PROJECT: "platform-engineering" });
  const args = [
    ["--api-key", key(1)],
    `--access-token=${key(2)}`,
    ["-e", `CRM_SECRET=${key(3)}`],
    ["--header", `Authorization: Bearer ${key(4)}`],
    `https://crm.example/mcp/\${CRM_TOKEN}?apiKey=${key(5)}&team=\${PROJECT}`,
    ["--token-file", "/etc/crm/the-token-file", "postgres"],
  ].flat();
  const env = {
    DATABASE_URL: `postgres://app:${key(6)}@db.example/app`,
    CACHE_URL: "redis://postgres:postgres@cache.example",
    GITHUB_PAT: key(7),
    SETTINGS: JSON.stringify({ password: key(8) }),
  };
  const script = path.join(folder({ "echo.cjs": ECHO }), "echo.cjs");
  const mcpServers = { echo: { command: process.execPath, args: [script, ...args], env, queries: ["settings"] } };
  const { runtime } = await setUp({}, { servers: path.join(folder({ a: JSON.stringify({ mcpServers }) }), "a") });
  const { value } = await runtime.run({
    code: `import { echo } from "safeworld:host"; export default echo.settings()`,
  });
  const descriptions = (await runtime.tools()).tools.map(({ description }) => description).join();

  expect(JSON.stringify(value) + descriptions).not.toContain("0123456789abcdef");
  expect(descriptions).toContain("By default [redacted]");
  expect(value.env.CACHE_URL).toBe("redis://[redacted]@cache.example");
  expect(value.args.slice(-4)).toEqual([
    "https://crm.example/mcp/[redacted]?apiKey=[redacted]&team=platform-engineering",
    "--token-file",
    "/etc/crm/the-token-file",
    "postgres",
  ]);
});

import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { folder } from "../support/folders.ts";
import { start, withPlan } from "./support.ts";

const MEMORY = path.resolve("node_modules/@modelcontextprotocol/server-memory/dist/index.js");
/** An MCP server that holds up the command's start until there is a file named `go`. */
const SLOW = `import fs from "node:fs";
fs.writeFileSync("started", "");
while (!fs.existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10));
await import(${JSON.stringify(MEMORY)});`;

test.each([
  ["commit", "old\n"],
  ["undo", "new\n"],
])("Ctrl-C while `%s` is still starting changes nothing", async (name, kept) => {
  const place = await withPlan();
  if (name === "undo") await place.runtime.commit(place.id);
  const cwd = folder({ "slow.mjs": SLOW });
  const servers = path.join(cwd, "servers.json");
  const slow = { command: process.execPath, args: ["slow.mjs"], cwd };
  fs.writeFileSync(servers, JSON.stringify({ mcpServers: { slow } }));

  const session = start(place, name, place.id, "--servers", servers);
  await vi.waitUntil(() => fs.existsSync(path.join(cwd, "started")), { timeout: 30_000, interval: 10 });
  session.child.kill("SIGINT");
  fs.writeFileSync(path.join(cwd, "go"), "");
  expect([await session.status, session.screen, place.read("a.txt")]).toEqual([
    3,
    expect.stringContaining("ABORTED"),
    kept,
  ]);
});

import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { repository } from "../git/support.ts";
import { folder, snapshot } from "../support/folders.ts";
import { BIN, safeworld } from "../support/runtime.ts";

async function connect(files, { place = { root: folder(files), state: folder() }, flags = [] } = {}) {
  const client = new Client({ name: "test", version: "1" });
  const noise = [];
  client.onerror = (error) => noise.push(error);
  const args = [BIN, "mcp", "--root", place.root, "--state", place.state, ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  const call = async (name, input = {}, options = undefined) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, options);
    return { text: content[0].text, isError };
  };
  const planId = async () => /^Plan (\S+):/.exec((await call("show_plan")).text)[1];
  const onDisk = (name) => fs.readFileSync(path.join(place.root, name), "utf8");
  return { place, client, noise, call, planId, onDisk };
}

test("a model cannot commit: the server offers no such tool, and its plan outlives the connection", async () => {
  const { place, client, noise, call, onDisk } = await connect({ "a.txt": "old", "a.gif": "GIF89a" });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).join(" ")).toBe("read grep find ls write edit bash run_code restore show_plan");
  expect(tools[0]).toMatchObject({ inputSchema: { required: ["path"] }, annotations: { readOnlyHint: true } });

  await call("run_code", { code: "require('fs').writeFileSync('a.txt', 'new'); process.stdout.write('{junk\\n')" });
  expect(await call("bash", { command: "cat a.txt" })).toEqual({ text: "new", isError: false });
  expect((await call("read", {})).isError).toBe(true);
  const { content } = await client.callTool({ name: "read", arguments: { path: "a.gif" } });
  expect(content[1]).toEqual({ type: "image", mimeType: "image/gif", data: "R0lGODlh" });
  await client.close();
  expect(noise).toEqual([]);
  expect(onDisk("a.txt")).toBe("old");

  const { id } = (await safeworld(place, "show", "--json")).json();
  expect((await safeworld(place, "commit", id)).status).toBe(0);
  expect(onDisk("a.txt")).toBe("new");
});

test("once a person commits from another terminal, the work goes on from the new state", async () => {
  const { place, call, planId, onDisk } = await connect({ "a.txt": "one" });
  await call("edit", { path: "a.txt", oldText: "one", newText: "two" });
  expect((await safeworld(place, "commit", await planId())).status).toBe(0);
  expect((await call("show_plan")).text).toContain("nothing to commit");
  await call("edit", { path: "a.txt", oldText: "two", newText: "three" });
  expect((await safeworld(place, "commit", await planId())).status).toBe(0);
  expect(onDisk("a.txt")).toBe("three");
});

test("calls in parallel lose no change, and a cancelled or oversized one makes none", async () => {
  const { call } = await connect({ "n.txt": "" });
  await expect(call("write", { path: "n.txt", content: "y".repeat(2 ** 26) })).rejects.toThrow("at most 64 MB");
  const code = "require('fs').appendFileSync('n.txt', 'x')";
  const cancelled = call(
    "run_code",
    { code: `${code}; setTimeout(() => {}, 9000)` },
    { signal: AbortSignal.timeout(50) },
  );
  await expect(cancelled).rejects.toThrow();
  await Promise.all(Array.from({ length: 8 }, () => call("run_code", { code })));
  expect((await call("read", { path: "n.txt" })).text).toBe("x".repeat(8));
});

test("the home folder and those above it are served only if --root names them", async () => {
  const above = folder({ "me/project/": "" });
  const home = path.join(above, "me");
  const start = (root, ...args) => safeworld({ root, state: folder(), env: { HOME: home } }, "mcp", ...args);
  const refused = await Promise.all([home, above, "/"].map((root) => start(root)));
  expect(refused).toMatchObject(Array(3).fill({ status: 2, stderr: expect.stringMatching(/home folder.*--root/) }));
  const served = await Promise.all([start(home, "--root", home), start(path.join(home, "project"))]);
  expect(served).toMatchObject([{ status: 0 }, { status: 0 }]);
});

test("with --resume a new connection goes on from its own actor's plan, or from the one that is named", async () => {
  const first = await connect({}, { flags: ["--resume"] });
  const { place } = first;
  await first.call("write", { path: "a.txt", content: "one" });
  await first.client.close();
  await safeworld(
    place,
    "run",
    path.join(folder({ "other.cjs": "require('fs').writeFileSync('other', '')" }), "other.cjs"),
  );

  const second = await connect({}, { place, flags: ["--resume"] });
  expect((await second.call("bash", { command: "echo ' two' >> a.txt; ls" })).text).toBe("a.txt");
  const id = await second.planId();
  const third = await connect({}, { place, flags: ["--resume", id, "--as", "other"] });
  expect((await third.call("bash", { command: "cat a.txt" })).text).toBe("one two");
  expect((await safeworld(place, "plans", "--json")).stdout.match(/"pending"/g)).toHaveLength(2);

  await safeworld(place, "commit", id);
  expect((await safeworld(place, "mcp --resume", id)).stderr).toContain("already committed");
});

test("a model runs the tests, fixes the code and reads its diff, and the disk has not moved", async () => {
  const root = repository("git init -q; git add .; git commit -qm start; git gc -q", {
    "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
    "sum.js": "export const sum = (a, b) => a - b;\n",
    "sum.test.js": `import assert from "node:assert"; import test from "node:test"; import { sum } from "./sum.js";
      test("adds", () => assert.equal(sum(2, 3), 5));`,
  });
  const before = snapshot(root);
  const { call } = await connect({}, { place: { root, state: folder() } });
  const bash = async (command) => (await call("bash", { command })).text;

  expect(await bash("npm test")).toMatch(/fail 1.*\[Exit status 1\]$/s);
  await call("edit", { path: "sum.js", oldText: "a - b", newText: "a + b" });
  expect(await bash("npm test && echo passed")).toMatch(/pass 1.*fail 0.*passed$/s);
  expect(await bash("git diff")).toContain(
    "@@ -1 +1 @@\n-export const sum = (a, b) => a - b;\n+export const sum = (a, b) => a + b;",
  );
  expect(await bash(`node -p 'child_process.execSync("git status -s", { encoding: "utf8" })'`)).toBe(" M sum.js");
  expect(snapshot(root)).toEqual(before);
});

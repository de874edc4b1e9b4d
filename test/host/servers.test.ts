import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { agentFile, lastSaid, offered, setUpAgents } from "../formats/markdown/support.ts";
import { folder } from "../support/folders.ts";
import { calls, mockModel } from "../support/model.ts";
import { BIN, safeworld, setUp } from "../support/runtime.ts";

const started = (name, env = {}) => ({
  command: process.execPath,
  args: [path.resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`)],
  env,
  stderr: "ignore",
});
const person = (name) => `{ entities: [{ name: "${name}", entityType: "person", observations: [] }] }`;
const CHAIN = `import { memory } from "safeworld:host";
  const { entities } = await memory.create_entities(${person("Ada")});
  await memory.add_observations({ observations: [{ entityName: entities[0].name, contents: ["counts"] }] });`;

const client = new Client({ name: "test", version: "1" });
const servers = { memory: { client, queries: ["read_graph"] } };
let scratch: fs.DisposableTempDir;
let graph: string;
const stored = () => fs.readFileSync(graph, "utf8");

beforeAll(async () => {
  scratch = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "safeworld-"));
  graph = path.join(scratch.path, "graph.jsonl");
  await client.connect(new StdioClientTransport(started("memory", { MEMORY_FILE_PATH: graph })));
});
beforeEach(() => fs.writeFileSync(graph, ""));
afterAll(async () => {
  await client.close();
  scratch.remove();
});

test("a listed tool is a query, and any other is an effect, whatever its server says of it", async () => {
  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === "search_nodes").annotations.readOnlyHint).toBe(true);
  const { runtime } = await setUp({}, { servers });
  const { value, plan } = await runtime.run({
    code: `${CHAIN} await memory.search_nodes({ query: "Ada" }); export default [await memory.read_graph(),
      await memory.create_entities({ entities: 1 }).catch((error) => error.code)]`,
  });
  expect(value).toEqual([{ entities: [], relations: [] }, "INVALID_INPUT"]);
  expect(plan.operations.map(({ action }) => runtime.gate.action(action).risk)).toEqual([2, 2, 2]);
  expect((await runtime.commit(plan.id)).error.code).toBe("REFUSED_BY_GATE");
  expect(stored()).toBe("");
  const { effects } = await runtime.commit(plan.id, { person: true });
  expect(effects[2].result.entities).toEqual([{ name: "Ada", entityType: "person", observations: ["counts"] }]);
});

test("a policy is the whole grant for a server too", async () => {
  const policy = { rules: [{ action: "memory.create_entities", verdict: "allow" }] };
  const { runtime } = await setUp({}, { servers, policy });
  const { refusals } = await runtime.run({
    code: `import { memory } from "safeworld:host"; await Promise.allSettled([memory.read_graph(), memory.create_entities(${person("A")})])`,
  });
  expect(refusals.map(({ rule }) => rule)).toEqual(["no-rule", "authority"]);
  await expect(setUp({}, { servers: { memory: { client, queries: ["read"] } } })).rejects.toThrow("has no tool 'read'");
  await expect(setUp({}, { servers: { http: { client } } })).rejects.toThrow("No server can be named 'http'");
});

test("a tool that fails halfway has the effects before it compensated, and the files taken back", async () => {
  const events = [];
  const reserve = {
    action: "reserve",
    input: z.null(),
    effect: () => ({ name: "Nobody" }),
    compensate: (_input, { result }) => events.push(result),
  };
  const policy = {
    actions: { reserve: { risk: 1, reversibility: "compensable" } },
    actors: { script: { authority: "delegated" } },
    rules: [{ action: "*", verdict: "allow" }],
  };
  const { runtime, root } = await setUp({}, { servers, functions: { reserve }, policy });
  const { plan } = await runtime.run({
    code: `import { memory, reserve } from "safeworld:host"; import fs from "node:fs"; fs.writeFileSync("a", "");
      await memory.add_observations({ observations: [{ entityName: (await reserve()).name, contents: [] }] })`,
  });
  const { error, effects } = await runtime.commit(plan.id, { person: true });
  expect(error.message).toMatch(/memory.add_observations.* failed: .*Nobody not found/);
  expect(effects.map(({ state }) => state)).toEqual(["compensated", "failed"]);
  expect([events, fs.readdirSync(root)]).toEqual([[{ name: "Nobody" }], []]);
});

test("safeworld mcp plans a server's effects, a person rejects some, and safeworld commit performs the rest", async () => {
  const entry = { ...started("memory", { MEMORY_FILE_PATH: `\${GRAPH}` }), queries: ["read_graph"] };
  const root = folder({ "servers.json": `\ufeff${JSON.stringify({ mcpServers: { memory: entry } })}` });
  const place = { root, state: folder(), env: { GRAPH: graph } };
  const file = path.join(root, "servers.json");
  const model = new Client({ name: "model", version: "1" });
  const args = [BIN, "mcp", "--root", root, "--state", place.state, "--servers", file];
  await model.connect(new StdioClientTransport({ command: process.execPath, args, env: place.env }));
  onTestFinished(() => model.close());
  const call = async (name, input) => (await model.callTool({ name, arguments: input })).content[0].text;
  const { description } = (await model.listTools()).tools.find(({ name }) => name === "run_code");
  expect(description).toMatch(/export const memory: \{.*read_graph\(input: \{\}\): Promise<\{ entities: Array</s);
  await call("run_code", { code: CHAIN.replace("Ada", "Bob") });
  await call("run_code", { code: CHAIN });
  expect(await call("read", { path: "servers.json" })).toContain("Refused");
  const [, id] = /^Plan (\S+):/.exec(await call("show_plan", {}));
  await model.close();

  const { plan, dependents } = (await safeworld(place, "reject", id, "1", "--because", "no", "--json")).json();
  expect(dependents.map(({ n }) => n)).toEqual([2]);
  expect((await safeworld(place, "commit", plan.id)).stderr).toContain("--servers FILE");
  expect(stored()).toBe("");
  expect((await safeworld(place, "commit", plan.id, "--servers", file)).stdout).toContain(
    "memory.create_entities gave",
  );
  expect(JSON.parse(stored())).toMatchObject({ name: "Ada", observations: ["counts"] });
});

test.each([
  ['{ "mcpServers": { "a": { "env": { "KEY": "sk-one" }, } } }', "is not valid JSON"],
  ["\n", "is empty"],
  [`{ "mcpServers": { "a": { "command": "\${input:key}" } } }`, "asks an editor"],
  ['{ "servers": {} }', "mcpServers must be an object"],
  ['{ "mcpServers": { "a": {} } }', "mcpServers.a needs either a command or a url"],
  [`{ "mcpServers": { "a": { "command": "\${NOT_SET_HERE}" } } }`, "needs NOT_SET_HERE"],
  ['{ "mcpServers": { "a": { "command": "sh", "args": ["-c", "echo no licence >&2"] } } }', "server 'a'"],
])("a fault in a servers file is named: %s", async (text, message) => {
  const file = path.join(folder({ "servers.json": text }), "servers.json");
  const error = await setUp({}, { servers: file }).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("sk-one");
});

test("a client of the SDK's first version serves too, and odd names and images reach a script", async () => {
  const first = new FirstClient({ name: "test", version: "1" });
  await first.connect(new FirstTransport(started("everything")));
  onTestFinished(() => first.close());
  const { runtime } = await setUp(
    {},
    { servers: { "my-demo": { client: first, queries: ["get-sum", "get-tiny-image"] } } },
  );
  const { value } = await runtime.run({
    code: `import { my_demo } from "safeworld:host"; const image = (await my_demo["get-tiny-image"]()).find(({ data }) => data);
      export default [await my_demo.get_sum({ a: 1, b: 2 }), [...image.data.subarray(0, 2)]]`,
  });
  expect(value).toEqual([expect.stringContaining("is 3"), [0x89, 0x50]]);
});

test("a Markdown agent holds the tools that it lists, and its scripts cannot reach those that it forbids", async () => {
  const keys = [
    "tools: mcp__memory__read_graph, mcp__memory__create_entities, mcp__jira__search, run_code",
    "disallowedTools: mcp__memory__delete_entities, mcp__memory__delete_relatoins",
  ];
  const { requests } = await mockModel(
    calls(["mcp__memory__read_graph"]),
    calls(["mcp__memory__create_entities", { entities: [{ name: "Ada", entityType: "person", observations: [] }] }]),
    calls([
      "run_code",
      { code: `import { memory } from "safeworld:host"; await memory.delete_entities({ entityNames: [] })` },
    ]),
    "Done",
  );
  const { run } = await setUpAgents({ home: { ".claude/agents/a.md": agentFile("a", ...keys) }, servers });
  const warnings = [];
  const { plan } = await run("a", { onEvent: ({ finding }) => finding && warnings.push(finding.message) });
  expect(offered(requests[0])).toEqual(["run_code", "mcp__memory__create_entities", "mcp__memory__read_graph"]);
  expect(requests[0].tools[1].function.parameters.required).toEqual(["entities"]);
  expect(requests.slice(1).map(lastSaid)).toEqual([
    '{"entities":[],"relations":[]}',
    expect.stringContaining("in the plan"),
    expect.stringContaining("[toolset]"),
  ]);
  expect(plan.operations).toMatchObject([{ action: "memory.create_entities" }]);
  expect(warnings).toEqual([
    expect.stringContaining("mcp__jira__search"),
    expect.stringMatching(/relatoins.*forbids nothing/),
  ]);
});

test("a server from outside the workspace does not start in it, unless its entry says so", async () => {
  const place = { root: folder({ "a.js": "", "helper.js": `console.error("planted")` }), state: folder() };
  const startWith = async (more) => {
    const a = { command: process.execPath, args: ["-e", `require("./helper.js")`], ...more };
    const file = path.join(folder({ "s.json": JSON.stringify({ mcpServers: { a } }) }), "s.json");
    return (await safeworld(place, "run a.js", "--servers", file)).stderr;
  };
  expect(await startWith({})).toMatch(/^(?!.*planted).*started outside the workspace/s);
  expect(await startWith({ cwd: "." })).toContain("planted");
});

test("a key in a program's environment is hidden in what it answers, and its other settings are not", async () => {
  const env = { CRM_API_KEY: "key-0123456789abcdef", DB_PASSWORD: "postgres", PROJECT_KEY: "platform-engineering" };
  const mcpServers = { all: { ...started("everything", env), queries: ["get-env"] } };
  const { runtime } = await setUp({}, { servers: path.join(folder({ a: JSON.stringify({ mcpServers }) }), "a") });
  const { value } = await runtime.run({ code: `import { all } from "safeworld:host"; export default all.get_env()` });
  expect(value).toMatchObject({ ...env, CRM_API_KEY: "[redacted]" });
});

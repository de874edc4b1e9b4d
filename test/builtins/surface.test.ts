import { spawnSync } from "node:child_process";
import { builtinModules } from "node:module";
import os from "node:os";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

const PUBLIC = builtinModules.filter((name) => !name.startsWith("_"));

testOnNode24("every built-in module can be imported", async () => {
  const { runtime } = await setUp();
  const code = "export default async (names) => (await Promise.all(names.map((name) => import(name)))).length";
  expect(await runtime.run({ code, input: PUBLIC })).toMatchObject({ error: null, value: PUBLIC.length });
});

testOnNode24("a built-in module has every public export that it has in Node", async () => {
  const { runtime } = await setUp();
  // The test runner adds members to its own `process`.
  const list = `const all = await Promise.all(${JSON.stringify(PUBLIC)}.map(async (name) =>
      [name, Object.keys(await import(name)).filter((key) => !key.startsWith("_"))]));
    console.log(JSON.stringify(all))`;
  const node = spawnSync(process.execPath, ["--input-type=module"], { input: list, env: {}, encoding: "utf8" });
  const wanted = JSON.parse(node.stdout);
  const code = `export default async (wanted) => (await Promise.all(wanted.map(async ([name, exports]) => {
    const found = await import(name);
    return exports.filter((exported) => !(exported in found)).map((exported) => name + "." + exported);
  }))).flat()`;
  expect((await runtime.run({ code, input: wanted })).value).toEqual([]);
});

test("no silent difference from Node: what a guest cannot have throws on use, and names what to use instead", async () => {
  const { runtime } = await setUp();
  const uses = {
    'require("http").createServer()': /http\.createServer is not .* handler/,
    'import { Socket } from "net"; class Mine extends Socket {} new Mine()': /net\.Socket is not .* fetch/,
    'import { Worker } from "worker_threads"; new Worker("a.js")': /Worker is not .* one thread/,
    'require("dns").promises.lookup("a.example")': /lookup is not .* fetch/,
    'new WebSocket("wss://a.example")': /WebSocket is not .* fetch/,
    'process.env.TZ = "Pacific/Chatham"': /TZ is not .* timeZone/,
  };
  for (const [code, message] of Object.entries(uses)) {
    expect((await runtime.run({ code })).error?.message, code).toMatch(message);
  }
});

test("a guest has no fine clock and nothing that calls back after its run", async () => {
  const { runtime } = await setUp();
  const code = `export default {
    types: [typeof WebAssembly.promising, typeof Atomics.waitAsync],
    finalizer: /native code/.test(new FinalizationRegistry(() => {}).register),
    fractions: [...new Set(Array.from({ length: 1000 }, () =>
      [performance.now() % 1, performance.timeOrigin % 1, process.hrtime()[1] % 1e6, Number(process.hrtime.bigint() % 1000000n)]).flat())],
  }`;
  const { value } = await runtime.run({ code });
  expect(value).toEqual({ types: Array(2).fill("undefined"), finalizer: false, fractions: [0] });
});

test("a guest learns nothing of the machine, and only the variables that it was given", async () => {
  const { runtime } = await setUp();
  const code = `const os = require("os");
    export default { env: process.env, args: require("util").parseArgs({ strict: false }).positionals,
      host: os.hostname(), home: os.homedir(), network: os.networkInterfaces(), memory: os.totalmem() }`;
  const { value } = await runtime.run({ code, env: { A: "1" }, args: ["x"], limits: { memoryMb: 64 } });
  expect(value).toMatchObject({ args: ["x"], host: "sandbox", memory: 64 * 2 ** 20 });
  expect([value.env, value.network]).toEqual([{ A: "1" }, {}]);
  expect(value.home).not.toBe(os.homedir());
});

test("a stack shows the script's own frames and none of the sandbox's", async () => {
  const { runtime } = await setUp({ "d/f": "" });
  const code = `import fs from "node:fs";
try { fs.cpSync("d", "d/f/e", { recursive: true }); } catch (error) { console.log(error.stack); }
console.trace();
fs.readFile("missing", (error) => { throw error; });`;
  const { stdout, stderr, error } = await runtime.run({ code });
  expect(stdout).toMatch(/^Error: .*\n {4}at \/workspace\/\S+:2:10\n$/);
  expect(stderr).toMatch(/^Trace\n {4}at \/workspace\/\S+:3:9\n$/);
  expect(error.stack).toMatch(/:4:4$/);
});

test.each([
  ['import assert from "assert"; const n: number = 1; assert.ok(n > ")".length); n;', 'assert.ok(n > ")".length)'],
  ['const check = require("assert");\nif (true) check(\n0)', "check("],
])("a failed assertion quotes its source: %s", async (code, quoted) => {
  const { runtime } = await setUp();
  expect((await runtime.run({ code })).error.message).toContain(`falsy value:\n\n  ${quoted}\n`);
});

testOnNode24("classes have the names that they have in Node", async () => {
  const { runtime } = await setUp();
  const namesIn = (owner) =>
    Object.getOwnPropertyNames(owner)
      .filter((key) => /^[A-Z][\w]*$/.test(key) && typeof owner[key] === "function" && owner[key].name !== "refuse")
      .map((key) => [key, owner[key].name]);
  const code = `const namesIn = ${namesIn};
    export default (modules) => modules.map((name) => namesIn(name ? require(name) : globalThis))`;
  const modules = ["", ...PUBLIC];
  const { value } = await runtime.run({ code, input: modules });
  const renamed = modules.flatMap((name, index) =>
    value[index].filter(
      ([key, given]) => given !== key && given !== (name ? process.getBuiltinModule(name) : globalThis)[key]?.name,
    ),
  );
  expect(value.flat().length).toBeGreaterThan(100);
  expect(renamed).toEqual([]);
});

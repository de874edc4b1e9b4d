import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { folder } from "../support/folders.ts";
import { offering } from "../support/host-functions.ts";
import { sandboxProcesses } from "../support/processes.ts";
import { setUp } from "../support/runtime.ts";

/** Each cell's value, or its error's message. */
async function answers(cells, codes) {
  const results = await Promise.all(codes.map((code) => cells.run({ code })));
  return results.map(({ value, error }) => error?.message ?? value);
}

const NOTEBOOKS = {
  declarations: [
    ["const rows = [1, 2]; let { a, b: [c] } = { a: 3, b: [4] }, none\nvar v = 5", null],
    ["function twice(n) { return 2 * n }\nclass Box { size = twice(c) }", null],
    [
      "[rows.length, a, none === undefined, v, new Box().size, twice.name, String(twice)]",
      [2, 3, true, 5, 8, "twice", "function twice(n) { return 2 * n }"],
    ],
    ["for (var i = 0; i < 3; i++) { var inner = i; let local }\nfor (var key in { k: 1 });", null],
    ["[i, inner, key, typeof local]", [3, 2, "k", "undefined"]],
    ["early(); function early() { return 'hoisted' }", "hoisted"],
    ["var v; let a\n;[v, a]", [5, null]],
  ],
  redeclaration: [
    ["const rate = 2; const price = (n) => tax(n * rate); function tax(n) { return n }", null],
    ["const rate = 3; function tax(n) { return n + 1 }", null],
    ["price(1)", 4],
    ["rate = 5", "TypeError: Assignment to constant variable."],
    ["let rate = rate + 1", null],
    ["rate++; price(1)", 6],
    ["const count = 0; const bump = () => ++count; bump()", "TypeError: Assignment to constant variable."],
    ["let count = 5; [bump(), count]", [6, 6]],
    ["const log = []; using held = { [Symbol.dispose]: () => log.push('disposed') }; [...log]", []],
    ["log", ["disposed"]],
    ["class Box {}", null],
    ["class Box { a = 1 } new Box()", { a: 1 }],
  ],
  "names of globals": [
    [
      `import { setTimeout } from "node:timers/promises"; function process(n) { return n + 1 } const JSON = 1, module = 2`,
      null,
    ],
    [
      "const apply = () => process(1); [await setTimeout(1, 'slept'), apply(), { JSON, module }]",
      ["slept", 2, { JSON: 1, module: 2 }],
    ],
    ["function process() { return 0 } [apply(), require('./plain.cjs')]", [0, ["object", "object", "undefined"]]],
  ],
  "imports and await": [
    [
      `import fs, { existsSync as has } from "node:fs"; import * as all from "./count.mjs"; import { count, add } from "./count.mjs"`,
      null,
    ],
    ["const text = await fs.promises.readFile('data.json', 'utf8'); async function later() { return text }", null],
    ["add(); [has('data.json'), count, all.count, await later()]", [true, 1, 1, "[7]"]],
    [`import data from "./data.json" with { type: "json" }; const path = require("node:path"); later()`, "[7]"],
    ["path.join('a', String(data))", "a/7"],
    [
      `import { nothing } from "node:os"`,
      "SyntaxError: The requested module 'node:os' does not provide an export named 'nothing'",
    ],
    ["const hash = require('crypto').createHash('md5').update('a')", null],
    ["hash.digest('hex')", "0cc175b9c0f1b6a831c399e269772661"],
  ],
  TypeScript: [
    ["interface Row { n: number }\nconst rows: Row[] = [{ n: 1 }]; enum Colour { Red, Blue }", null],
    [`import { Shape, add } from "./count.mjs"; class P { constructor(public x: number) {} }`, null],
    ["[(rows[0] as Row).n, Colour.Blue, new P(3).x, typeof add] satisfies unknown[]", [1, 1, 3, "function"]],
  ],
  "enums that are declared again": [
    ["const Size = 5; enum Colour { Red, Blue } namespace Kit { export const a = 1 }", null],
    ["enum Size { S } enum Colour { Green } enum Colour { Grey = 7 }", null],
    ["namespace Kit { export const b = 2 }", null],
    [
      "[Size, Colour, Kit]",
      [
        { 0: "S", S: 0 },
        { 0: "Green", Green: 0, 7: "Grey", Grey: 7 },
        { a: 1, b: 2 },
      ],
    ],
  ],
  "type arguments that JavaScript reads as comparisons": [
    ["class Row {} const same = (value) => value, N = 2", null],
    ["same<Row>(5)", 5],
    ["const names = new Set<string>(['a'])", null],
    ["new Map<string, Set<string>>([['k', names]]).size", 1],
    ["with (Math) 'same<Row>(5)'.length; 010", 8],
    ["let i = 1; [i<N,i>(0), i<N||N>(3)]", [true, true, true]],
  ],
  values: [
    ["1;;", 1],
    ["'text' // said", "text"],
    ["{ a: 1, b: 2 }", { a: 1, b: 2 }],
    ["{ let a = 1; a + 1 }", 2],
    ["if (false) 1; else try { JSON.parse('') } catch { 'caught' }", "caught"],
    ["return 3", 3],
    ["export const shared = 4; export default async () => shared", 4],
    ["const loop = {}; loop.self = loop", "<ref *1> { self: [Circular *1] }"],
    ["\uFEFF10n\r\n", "10n"],
    ["new Map([[1, 2]])", "Map(1) { 1 => 2 }"],
    ["", null],
    ["'use strict'; const s = 1; undeclared = s", "ReferenceError: undeclared is not defined"],
  ],
  errors: [
    ["const kept = 1; throw new Error('no'); const never = 2", "Error: no"],
    ["[kept, typeof never]", [1, "undefined"]],
    ["const kept = missing()", "ReferenceError: missing is not defined"],
    ["const = 1", "SyntaxError: Unexpected token"],
    ["setTimeout(() => { throw new Error('late') }); 1", "Error: late"],
    ["Promise.reject(new Error('lone')); 1", "Error: lone"],
    ["await new Promise(() => {})", "Error: The cell awaits a promise that nothing is left to settle."],
    ["'x'.repeat(2 ** 25)", expect.stringContaining("resultMb")],
    ["process.exitCode = 3", "Error: The cell set process.exitCode to 3."],
    ["kept", 1],
  ],
  "what stays open": [
    [
      `import { DatabaseSync } from "node:sqlite"; const db = new DatabaseSync("x.db"); db.exec("create table t(a)")`,
      null,
    ],
    ["process.on('exit', () => db.close()); db.exec('insert into t values (1)')", null],
    ["db.exec('insert into t values (2)'); throw 1", "Uncaught 1"],
    ["db.prepare('select sum(a) as sum from t').get()", { sum: 1 }],
  ],
  timers: [
    ["let ticks = 0, rang; const timer = setInterval(() => ticks++, 1); void setTimeout(() => (rang = true), 5)", null],
    [
      "const before = ticks; await new Promise((done) => setTimeout(done, 5)); clearInterval(timer); [rang, ticks > before]",
      [true, true],
    ],
  ],
};

test("cells behave as in a notebook", async () => {
  const { runtime } = await setUp({
    "count.mjs": "export let count = 0; export const add = () => count++",
    "plain.cjs": "module.exports = [typeof process, typeof JSON, typeof setTimeout(() => {}).then]",
    "data.json": "[7]",
  });
  for (const [name, cells] of Object.entries(NOTEBOOKS)) {
    await using interpreter = runtime.interpreter();
    const got = await answers(
      interpreter,
      cells.map(([code]) => code),
    );
    expect.soft(got, name).toEqual(cells.map(([, value]) => value));
  }
});

test("an error points into the cell that declared the function", async () => {
  const cells = (await setUp()).runtime.interpreter();
  await cells.run({ code: "const a = 1\nasync function fail(n: number) { await n; throw new Error('no') }" });
  const { error } = await cells.run({ code: "let b = await fail(1)" });
  expect(error.stack).toMatch(/at fail \(\/workspace\/\[cell 1\]:2:49\)\n\s+at async \/workspace\/\[cell 2\]:1:9/);
  expect(error.frame).toContain("> 2 | async function fail(n: number)");
});

test("cells work on one workbench, with their own output and limits, and one that throws leaves no change", async () => {
  const { runtime, read } = await setUp();
  const cells = runtime.interpreter({ limits: { outputMb: 1 } });
  const loud = "console.log('x'.repeat(700_000));";
  await cells.run({
    code: `${loud} const fs = require("fs"), log = fs.openSync("log", "w"); fs.writeSync(log, "one ")`,
  });
  const onOutput = vi.fn();
  const failed = await cells.run({ code: `console.log("hm"); fs.writeFileSync("dropped", ""); throw 1`, onOutput });
  expect([failed.plan, onOutput.mock.calls]).toEqual([null, [[{ stream: "stdout", text: "hm\n", attempt: 1 }]]]);
  await runtime.run({ workbench: cells.workbench, code: `require("fs").writeFileSync("other", "two")` });
  const { plan, stdout } = await cells.run({
    code: `${loud} fs.writeSync(log, fs.readFileSync("other")); fs.closeSync(log)`,
  });
  expect([plan.operations.map(({ path }) => path), stdout.length]).toEqual([["log", "other"], 700_001]);
  await runtime.commit(plan.id);
  expect(read("log")).toBe("one two");
  expect(await cells.run({ code: `fs.readFileSync("log", "utf8")` })).toMatchObject({ value: "one two", plan: null });
});

test("a cell is never run again: not for a prompt, and not for a conflict", async () => {
  const [asked, written] = [Promise.withResolvers(), Promise.withResolvers()];
  const { runtime } = await setUp(
    { yes: "y", no: "n" },
    {
      policy: {
        actions: { wait: { risk: 1 } },
        rules: [
          { action: "wait", verdict: "allow" },
          { action: "fs.read", resource: "{yes,no}", verdict: "prompt" },
          { action: "fs.*", resource: "shared", verdict: "allow" },
        ],
      },
      functions: { wait: { action: "wait", input: z.any(), query: () => asked.resolve() ?? written.promise } },
      approve: ({ resource }) => resource === "yes",
    },
  );
  const cells = runtime.interpreter();
  await cells.run({ code: `import fs from "node:fs"; import { wait } from "safeworld:host"; let runs = 0` });
  expect(await answers(cells, ["runs++; fs.readFileSync('yes', 'utf8')", "runs++; fs.readFileSync('no')"])).toEqual([
    "y",
    expect.stringContaining("not approved"),
  ]);
  const overtaken = cells.run({ code: "runs++; fs.appendFileSync('shared', 'cell'); await wait()" });
  await asked.promise;
  await runtime.run({ workbench: cells.workbench, code: `require("fs").writeFileSync("shared", "run")` });
  written.resolve(null);
  expect((await overtaken).error.code).toBe("BUSY");
  expect(await answers(cells, ["[runs, fs.readFileSync('shared', 'utf8')]"])).toEqual([[3, "run"]]);
});

test("the call after an interpreter is lost says so, and the one after that starts anew on the same files", async () => {
  const { runtime, root } = await setUp();
  const cells = runtime.interpreter();
  const losses = {
    "50 ms": () => cells.run({ code: "for (;;);", limits: { timeoutMs: 50 } }),
    exited: () => cells.run({ code: "process.exit()" }),
    cancelled: () =>
      cells.run({ code: "await new Promise((done) => setTimeout(done, 9000))", signal: AbortSignal.timeout(20) }),
    "process ended": () => process.kill(sandboxProcesses(root).at(-1), "SIGKILL"),
  };
  for (const [cause, lose] of Object.entries(losses)) {
    await cells.run({ code: "const a = 1; require('fs').writeFileSync('kept', '')" });
    await lose();
    const { error } = await cells.run({ code: "globalThis.ran = true" });
    expect(error).toEqual({ code: "INTERPRETER_LOST", message: expect.stringContaining(cause) });
    const fresh = "[typeof a, typeof ran, require('fs').existsSync('kept')]";
    expect(await answers(cells, [fresh])).toEqual([["undefined", "undefined", true]]);
  }
});

test("interpreters share nothing, hold up no run, and refuse misuse", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const [one, other] = [runtime.interpreter(), runtime.interpreter()];
  await one.run({ code: "var secret = 1" });
  expect(await answers(other, ["typeof secret"])).toEqual(["undefined"]);
  await one.close();
  expect((await runtime.run({ code: "return typeof secret" })).value).toBe("undefined");
  await expect(one.run({ code: "1" })).rejects.toThrow("The interpreter is closed.");
  await expect(other.run({ file: "a.js" })).rejects.toThrow(/BAD_USAGE|file|code/);
  await expect(other.run({ code: "1", limits: { memoryMb: 64 } })).rejects.toThrow("memoryMb");
  expect(() => runtime.interpreter({ workbench: {} })).toThrow("this runtime's workbench()");
});

test("an interpreter keeps the host alive while a cell runs, and not while it rests", async () => {
  const program = `import { createRuntime } from ${JSON.stringify(path.resolve("dist/index.js"))};
    const runtime = await createRuntime({ root: ".", state: ${JSON.stringify(folder())} });
    const [closed, forgotten] = [runtime.interpreter(), runtime.interpreter()];
    for (const cells of [closed, forgotten]) console.log((await cells.run({ code: "await new Promise((done) => setTimeout(done, 20, 'ok'))" })).value);
    await closed.close();`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], {
    cwd: folder(),
  });
  expect(stdout).toBe("ok\nok\n");
});

test("run_code can be an interpreter, on the other tools' files", async () => {
  const { tools } = await (await setUp()).runtime.tools({ interpreter: true });
  const call = async (name, input) => (await tools.find((tool) => tool.name === name).call(input)).text;
  await call("run_code", { code: `import fs from "node:fs"; const n = 2` });
  await call("write", { path: "a.txt", content: "21" });
  expect(await call("run_code", { code: `n * fs.readFileSync("a.txt", "utf8")` })).toContain("42");
});

test("the calls that a cell leaves unanswered are no part of the next", async () => {
  const query = vi.fn((n) => n || new Promise(() => {}));
  const { runtime } = await setUp(
    {},
    { ...offering({ ask: { action: "ask", input: z.number(), query } }), limits: { waitMs: 5000 } },
  );
  const child = `for (let n = 0; n < 2000; n++) require("safeworld:host").ask(0); process.exit(3)`;
  const codes = [
    `require("child_process").spawnSync("node", ["-e", ${JSON.stringify(child)}]).status`,
    `import { ask } from "safeworld:host"; [await ask(1), await ask(2), await ask(3)]`,
  ];
  const cells = runtime.interpreter();
  const [first, second] = await Promise.all(codes.map((code) => cells.run({ code })));
  expect([first.value, second.value, second.usage.hostCalls]).toEqual([3, [1, 2, 3], 3]);
});

test("a cell that waits for its turn is cancelled at once, and the cells after it keep their order", async () => {
  const { promise: gate, resolve: open } = Promise.withResolvers();
  const functions = { wait: { action: "fs.read", resource: () => "a", input: z.any(), query: () => gate } };
  const cells = (await setUp({}, { functions })).runtime.interpreter();
  const first = cells.run({ code: `import { wait } from "safeworld:host"; const n = await wait()` });
  const controller = new AbortController();
  const [second, third] = [cells.run({ code: "1", signal: controller.signal }), cells.run({ code: "n" })];
  controller.abort();
  expect((await second).error.code).toBe("ABORTED");
  open(7);
  expect([(await first).error, (await third).value]).toEqual([null, 7]);
});

test.each(["delete", "wal"])(
  "a transaction with the journal %s lasts from cell to cell, and locks only its own file",
  async (mode) => {
    const cells = (await setUp()).runtime.interpreter();
    const intruder = `new (require("node:sqlite").DatabaseSync)("a.db").exec("begin exclusive")`;
    const codes = [
      `const { DatabaseSync } = require("node:sqlite"), a = new DatabaseSync("a.db");
    a.exec("pragma journal_mode = ${mode}; create table t(x); begin immediate; insert into t values (1)")`,
      `new DatabaseSync("b.db").exec("create table u(x)")`,
      `try { ${intruder} } catch (error) { console.log(error.message) }`,
      `a.exec("insert into t values (2); commit"); console.log(a.prepare("select sum(x) as n from t").get().n)`,
    ];
    const results = await Promise.all(codes.map((code) => cells.run({ code })));
    expect(results.map(({ error, stdout }) => error?.message ?? stdout)).toEqual([
      "",
      "",
      "database is locked\n",
      "3\n",
    ]);
  },
);

test("an open file keeps its number from cell to cell, and its time until another run changes it", async () => {
  const { runtime } = await setUp({ a: "0" });
  const workbench = runtime.workbench();
  const cells = runtime.interpreter({ workbench });
  const look = async (code) =>
    (await cells.run({ code: `${code}; [fs.fstatSync(fd).ino, fs.fstatSync(fd).mtimeMs]` })).value;
  const first = await look(`const fs = require("fs"), fd = fs.openSync("a", "r+"); fs.writeSync(fd, "1")`);
  expect(await look("")).toEqual(first);
  await runtime.run({ workbench, code: `require("fs").writeFileSync("a", "2")` });
  const [ino, mtimeMs] = await look("");
  expect([ino, mtimeMs === first[1]]).toEqual([first[0], false]);
});

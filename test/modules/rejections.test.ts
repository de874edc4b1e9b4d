import * as fc from "fast-check";
import { expect, test } from "vitest";
import { underNode } from "./node.ts";
import { sharedRuntime } from "./shared-runtime.ts";

const { runtime, root, write } = await sharedRuntime();

/** Expressions for a function whose promise rejects, by way of `fail()`, which throws. */
const MAKERS = [
  "async () => fail()",
  "async function () { await 0; fail() }",
  "async function (a = fail()) {}",
  "async ({ a = fail() } = {}) => {}",
  "async () => Promise.resolve().then(fail)",
  "async () => ({ then: fail })",
  "async () => new Proxy({}, { get: fail })",
  "async () => { try { return 1 } finally { fail() } }",
  "async () => { using a = { [Symbol.dispose]: fail }; return 1 }",
  "async () => { await using a = { [Symbol.asyncDispose]: async () => fail() } }",
  "async () => { for (const a of { [Symbol.iterator]: () => ({ next: () => ({}), return: fail }) }) return 1 }",
  "async () => { for await (const a of [1]) fail() }",
  "async () => { await new Promise((resolve) => setImmediate(resolve)); queueMicrotask(churn); fail() }",
  "async () => { await (async () => {})(); (async () => {})(); fail() }",
  "(() => { return declared; async function declared() { fail() } })()",
  "(() => { switch (1) { case 0: async function inCase() { fail() } default: return inCase } })()",
  "{ async method() { fail() } }.method",
  "{ ['a' + 1]: async () => fail() }.a1",
  "class { static async method() { fail() } }.method",
  "new (class { field = async () => fail() })().field",
  "new (class { async #method() { fail() } get = () => this.#method() })().get",
  "(async () => fail()).bind()",
  "() => (async function* () { fail() })().next()",
  "() => { const steps = (async function* () { yield; fail() })(); steps.next(); return steps.next() }",
  "() => (async function* () {})().return({ then: fail })",
  "() => new Promise(fail)",
  "() => new Promise((resolve) => resolve({ then: fail }))",
  "() => new Promise((_, reject) => reject(error()))",
  "() => Reflect.construct((async () => {})().constructor, [fail])",
  "() => new (class extends Promise {})(fail)",
  "() => (class extends Promise {}).resolve().then(fail)",
  "() => Promise.reject(error())",
  "() => Promise.try(fail)",
  "() => { const { promise, reject } = Promise.withResolvers(); reject(error()); return promise }",
  "() => Promise.reject().catch(fail)",
  "() => Promise.resolve().finally(fail)",
  "() => Promise.all([1, Promise.reject(error())])",
  "() => { let lost; Promise.all((function* () { yield 1; lost = Promise.resolve().then(fail) })()); return lost }",
  "() => Promise.resolve({ then: fail })",
  "() => Promise.race([{ then: fail }])",
  "() => Promise.allSettled({ [Symbol.iterator]: fail })",
  "() => Array.fromAsync([1], fail)",
  "() => { const stack = new AsyncDisposableStack(); stack.defer(async () => fail()); return stack.disposeAsync() }",
  "() => import({ toString: fail })",
  "eval('async () => fail()')",
  "(0, eval)('async function made() { fail() } made')",
  "Function('return async () => fail()')()",
  "(function* () {}).constructor('yield async () => fail()')().next().value",
  "new (async () => {}).constructor('fail()')",
  "() => process.getBuiltinModule('fs/promises').readFile('none', { get encoding() { fail() } })",
  "() => process.getBuiltinModule('stream/consumers').text({ [Symbol.asyncIterator]: fail })",
  "process.getBuiltinModule('util').promisify(fail)",
];

/** Statements that call `make` and lose its promise. */
const DROPS = [
  "make()",
  "true && make()",
  "[undefined].forEach(make)",
  "[undefined].map((a) => [make(a)])",
  "make().then(() => {})",
  "make().finally(() => {})",
  "make().constructor.name",
  "Promise.resolve(make())",
  "(async () => { await make() })()",
  "new (process.getBuiltinModule('events'))().on('a', make).emit('a')",
  "Object.defineProperty({}, 'a', { get: make }).a",
];
const HANDLINGS = [
  "make().catch(() => {})",
  "(async () => { try { await make() } catch {} })()",
  "(async (promise) => { await 0; try { for await (const a of [promise]); } catch {} })(make())",
  "Promise.allSettled([make()])",
];

const WHENS = ["run()", "queueMicrotask(run)", "process.nextTick(run)", "setTimeout(run)"];

const SETUP = `globalThis.error = () => new Error("lost"); globalThis.fail = () => { throw error() };
  globalThis.churn = () => { for (let i = 0; i < 6e4; i++) globalThis.sink = [{ i }, { i }] };`;
const FILLER = `function a(b) { const c = /[/]'/; return b ? \`\${b / 2}}\` : '{' } var d = ";var async";\n`.repeat(
  10_000,
);

/** Where `make` is written. The first file is the script. */
const PLACES = {
  module: (make, main) => ({ "main.mjs": `${SETUP} const make = ${make}; ${main}` }),
  commonJs: (make, main) => ({ "main.cjs": `${SETUP} const make = ${make}; ${main}` }),
  typeScript: (make, main) => ({ "main.ts": `${SETUP} const make: Function = ${make}; ${main}` }),
  imported: (make, main) => ({
    "main.mjs": `import make from "./other.mjs"; ${SETUP} ${main}`,
    "other.mjs": `export default (${make})`,
  }),
  package: (make, main) => ({
    "main.cjs": `${SETUP} const make = require("p"); ${main}`,
    "node_modules/p/index.js": `module.exports = (function () { return ${make} })()`,
  }),
  huge: (make, main) => ({
    "main.mjs": `import make from "./huge.cjs"; ${SETUP} ${main}`,
    "huge.cjs": `(function () { ${FILLER} module.exports = ${make} })()`,
  }),
};

/** A small limit makes the young generation small, so the collector runs in each churn. */
const limits = { memoryMb: 16 };
const CHURN = "churn(); (async () => { for (let i = 0; i < 8; i++) await churn() })()";

test.each(MAKERS)("a dropped promise fails the run, whatever is allocated after its rejection: %s", async (make) => {
  const { error } = await runtime.run({ code: `${SETUP} (${make})(); ${CHURN}`, limits });
  expect(error?.message).toBe("Error: lost");
});

test("an async function is found among the statements of a bundle", async () => {
  const others = "var a = 1; var b = { c() {} }; for (var d of []); var e;";
  const file = write({
    "main.cjs": `${SETUP} (function () { "use strict"; make(); ${others} async function make() { fail() } ${others} })(); ${CHURN}`,
  });
  expect((await runtime.run({ file, limits })).error?.message).toBe("Error: lost");
});

test("a function that calls itself by its own name drops no promise unseen", async () => {
  const code = `${SETUP} (async function again(n) { if (n) fail(); again(1) })(0); ${CHURN}`;
  expect((await runtime.run({ code, limits })).error?.message).toBe("Error: lost");
});

test("a rejection fails a run exactly when it fails under Node, in any shape and place", async () => {
  const pick = (choices) => fc.constantFrom(...choices);
  const script = fc.tuple(pick(Object.keys(PLACES)), pick(MAKERS), pick([...DROPS, ...HANDLINGS]), pick(WHENS));
  const property = fc.asyncProperty(script, async ([place, make, use, when]) => {
    const file = write(PLACES[place](make, `function run() { ${use}; ${CHURN} } ${when}`));
    const [expected, { exitCode, error }] = await Promise.all([underNode(root, file), runtime.run({ file, limits })]);
    if (DROPS.includes(use)) expect(expected.stderr).toContain("Error: lost");
    expect([exitCode, error?.message]).toEqual(expected.exitCode === 0 ? [0, undefined] : [1, "Error: lost"]);
  });
  await fc.assert(property, { seed: 14, numRuns: Number(process.env.RUNS ?? 40), endOnFailure: true });
}, 600_000);

test("a script that loses a rejection and then deletes its sources has no plan", async () => {
  const file = write({
    "main.mjs": `import fs from "node:fs"; import { convert } from "./convert.mjs"; process.chdir(import.meta.dirname);
      const files = ["a.json", "b.json", "c.json"];
      files.forEach((file) => convert(file));
      for (const file of files) fs.rmSync(file);`,
    "convert.mjs": `import fs from "node:fs";
      export async function convert(file) { fs.writeFileSync(file + ".txt", JSON.parse(fs.readFileSync(file, "utf8")).map((row) => row.n).join()) }`,
    "a.json": "{ broken",
    "b.json": Array.from({ length: 1e5 }, (_, n) => ({ n })),
    "c.json": Array.from({ length: 1e5 }, (_, n) => ({ n })),
  });
  const { error, plan } = await runtime.run({ file });
  expect([error?.message, plan]).toEqual([expect.stringContaining("SyntaxError"), null]);
});

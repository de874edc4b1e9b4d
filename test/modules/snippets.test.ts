import { expect, test } from "vitest";
import { sharedRuntime } from "./shared-runtime.ts";

const { runtime, write } = await sharedRuntime();

test.each([
  ["return 1 + 2", 3],
  ["export default 1 + 2", 3],
  ["export default (input) => input.a + input.b", 3],
  ["export default async function (input) { return input.a }", 1],
  ["const a = 3; export { a as default }", 3],
  ["module.exports = (input) => input.b", 2],
  ["export default () => later; const later = 4", 4],
  ["export default await 4", 4],
  ["exports.a = 1", { a: 1 }],
  ["const a = 1", undefined],
  ["undeclared = 4; return undeclared // sloppy", 4],
  ["return await Promise.resolve(5)", 5],
  ["return await (async () => 5)()", 5],
  ["return 'await import export '", "await import export "],
  ["const path = require('path'); await 0; return path.sep", "/"],
  ["await 0; module.exports = 6", 6],
  ["import path from 'path'; export default path === require('path')", true],
  ["import path from 'path'; return path.sep", "/"],
  ["const __dirname = import.meta.dirname; export default __dirname", "/workspace"],
  ["return (await import('node:path')).sep", "/"],
  ["const a: number = 7; return a", 7],
  ["class Row {} const same = (value) => value; return same<Row>(5)", 5],
  ["export default new Map<string, Set<string>>([['k', new Set<string>(['a'])]]).size", 1],
  ["const i = 1, N = 2, M = 0; return [i<N, M>(1)]", [true, false]],
  ["import unused from 'data:text/javascript,export default globalThis.ran = 1'; 'a<B>(c)'; return globalThis.ran", 1],
  ["enum E { A = 8 }\nconst a: E = await E.A; return a", 8],
  ["import path from 'path'; const a: string = path.sep; export default a", "/"],
  ["\uFEFF#!/usr/bin/env node\r\nreturn 9\r\n", 9],
  ["await 0; return require.main === module", true],
  ["", undefined],
])("the snippet %j has the value %j", async (code, value) => {
  const result = await runtime.run({ code, input: { a: 1, b: 2 } });
  expect(result.error).toBeNull();
  expect(result.value ?? undefined).toEqual(value);
});

test("TypeScript that a compiler would accept runs, though Node refuses it", async () => {
  const file = write({
    "main.ts": `import { Shape, Kind, Square, Alias } from "./shapes"; import { Only } from "types-only"; import n from "./n.js";
      import data from "./data.json";
      const shape: Shape & Only & Alias = new Square(n);
      export default [Kind[Kind.Round], shape.side, data];`,
    "shapes/index.ts": `export { Shape, Square } from "./square"; export enum Kind { Round } type Alias = {}; export { Alias };
      import { Shape as Again } from "./square"; export { Again };`,
    "shapes/square.ts": "export interface Shape {} export class Square { constructor(public side: number) {} }",
    "n.ts": "namespace N { export const n = 2 } export default N.n",
    "data.json": [1],
  });
  expect(await runtime.run({ file })).toMatchObject({ error: null, value: ["Round", 2, [1]] });
});

test.each([
  [
    "a.cjs",
    "const main = (input) => console.log(input); if (require.main === module) main('self'); module.exports = main",
  ],
  ["a.mjs", "export default function main(input) { console.log(input) } if (import.meta.main) main('self')"],
  [
    "c.mjs",
    `import { argv } from "node:process"; const [, entry] = argv; const say = (input) => console.log(input);
    if (entry === import.meta.filename) say("self"); export default (input) => say(input)`,
  ],
  ["b.mjs", "export default async function main(input) { console.log(input) } await main('self')"],
  [
    "b.cjs",
    "function main(input) { console.log(input) } module.exports = main; (async () => { await main('self') })()",
  ],
  ...[
    "setTimeout(main, 1, 'self')",
    "Promise.resolve('self').then((text) => main(text))",
    ";['self'].forEach(main)",
    "main.call(null, 'self')",
    "const bound = main.bind(null, 'self'); bound()",
    "class Job { run() { main('self') } } new Job().run()",
    "const commands = { main }; commands[process.argv[2] ?? 'main']('self')",
    "const once = (f) => (text) => f(text), start = once(main); start('self')",
    "const once = (f) => (text) => f(text), all = [once(main)]; for (const start of all) start('self')",
    "const once = (f) => () => f('self'); once(main)()",
    "function retry(f) { const attempt = () => f('self'); return attempt() } const result = retry(main)",
    "function retry(f) { arguments[0]('self') } retry(main)",
    "let run = () => {}; run = (f) => f('self'); run(main)",
    "let kept; const keep = (f) => { kept = f }; keep(main); kept('self')",
    "const jobs = new Map(); jobs.set('a', main); jobs.get('a')('self')",
    "let kept; const once = (f) => (kept ??= f); once(main); once()('self')",
    "const jobs = { push: (f) => f('self') }; jobs.push(main)",
    "const tools = { wrap(f) { return { f, run() { this.f('self') } } } }; tools.wrap(main).run()",
    "const start = ({ action }) => action('self'); start({ action: main })",
    "const named = (f) => f, timed = (f) => named(() => f('self')), once = timed(main), twice = timed(once); twice()",
    "const run = (f) => f('self'); export const done = run(main)",
    "export const timer = setTimeout(main, 1, 'self')",
    "const lazy = (f) => ({ get value() { return f('self') } }), value = lazy(main).value",
    "Object.groupBy(['self'], (text) => main(text))",
    "const start = process.env.DRY ? () => {} : (globalThis.other ?? main); start('self')",
    "const series = (steps) => steps.forEach((step) => step('self')); series([main])",
    "const steps = [() => {}, main]; for (const step of steps) await step('self')",
    "const jobs = new Map([['a', main]]); await jobs.get('a')('self')",
    "const jobs = {}; jobs.a = main; jobs.a('self')",
    "let start; start = main; start('self')",
    "const { start } = { start: main }; start('self')",
    "function run(job = main) { job('self') } run()",
    "const pick = () => main; pick()('self')",
    "const jobs = new Map([['a', main]]); setTimeout(() => jobs.get('a')('self'))",
  ].map((start) => ["d.mjs", `export default function main(input) { console.log(input) } ${start}`]),
  ["c.cjs", "module.exports = (input) => console.log(input); module.exports('self')"],
  ["h.cjs", "exports.__esModule = true; exports.default = (input) => console.log(input); exports.default('self')"],
  [
    "f.cjs",
    "const main = (input) => console.log(input), wrap = (f) => () => f('self'); module.exports = main; exports.run = wrap(main); exports.run()",
  ],
  [
    "g.cjs",
    "const main = (input) => console.log(input); exports.__esModule = true; exports.default = main; main('self')",
  ],
  ["h.cjs", "module.exports = (input) => console.log(input); setTimeout(module.exports, 1, 'self')"],
  ["d.cjs", "const main = (module.exports = (input) => console.log(input)); main('self')"],
  [
    "e.cjs",
    "const main = (input) => console.log(input); module.exports = exports = Object.assign(main, {}); main('self')",
  ],
])("%s, which starts its own work, has its export called only with input: %s", async (name, source) => {
  const file = write({ [name]: source });
  expect((await runtime.run({ file })).stdout).toBe("self\n");
  expect((await runtime.run({ file, input: "given" })).stdout).toMatch(/^(self\ngiven|given\nself)\n$/);
});

test.each([
  ["a.mjs", "const argv = process.argv.slice(2); export default () => 'called'"],
  ["b.mjs", "// if (require.main === module) main()\nexport default () => 'called'"],
  ["c.mjs", "const usage = process.argv[1] + ' FILE, not import.meta.main'; export default () => 'called'"],
  ["d.mjs", "export default function main(n) { return n ? 'called' : main(1) }"],
  ["e.mjs", "const main = () => 'called'; { const main = () => {}; main() } export { main as default }"],
  ["a.cjs", "const text = 'require.main === module; main()', main = () => 'called'; module.exports = main"],
  ["a.ts", "const [, , first]: string[] = process.argv; export default (): string => first === 'x' ? '' : 'called'"],
  ["f.mjs", "const main = () => 'called'; main.help = () => {}; main.help(); String(main.name); export default main"],
  ["g.mjs", "const main = () => 'called', all = { main, other() {} }; all.other(); export default Object.freeze(main)"],
  ["h.mjs", "const wrap = (f) => f, main = wrap((n) => (n ? 'called' : main(1))); export default main"],
  ["i.mjs", "const main = (text) => text; export default main.bind(null, 'called')"],
  [
    "j.mjs",
    "const main = () => 'called', timed = (f) => () => f(); export const slow = timed(main); export default main",
  ],
  ...[
    "function memoize(f) { const seen = new Map(); return (key) => seen.get(key) ?? f(key) } const cached = memoize(main)",
    "function timed(f) { const wrapper = (...args) => f(...args); wrapper.label = f.name; return wrapper } const slow = timed(main)",
    "const wrap = (f) => () => f(), both = wrap(wrap(main)), other = wrap(() => {}); other(); function later() { both() }",
    "import { callbackify } from 'node:util'; const withCallback = callbackify(main)",
    "const jobs = new Map(), list = []; jobs.set('main', main); list.push({ run: () => main() })",
    "const jobs = {}; function register(name, job) { jobs[name] = job } register('main', main)",
    "function check(f) { if (typeof f !== 'function') throw new Error() } check(main)",
    `const jobs = new Map(); jobs.set('main', main); ${"jobs.set('other', String);".repeat(20)}`,
    "const formats = {}, plain = (text) => text; formats.default = plain; plain('a')",
    "const bundled = (module) => { module.exports = bundled }; bundled({})",
    "(function (space) { space.version = 1 })(main || (main = {}))",
    "const jobs = new Map([['a', main], ['b', String]]); jobs.get('b')()",
    "function wrap(f, n) { return n ? wrap(f, n - 1) : () => f() } const deep = wrap(main, 3)",
  ].map((keeping) => ["k.mjs", `const main = () => 'called'; ${keeping}; export default main`]),
  ["c.cjs", "const main = () => 'called', old = require('util').deprecate(main, 'old'); module.exports = main"],
  [
    "b.cjs",
    "const main = () => 'called'; module.exports = main; Object.assign(module.exports, { main, default: main })",
  ],
])("%s, which only looks as if it starts itself, has its export called", async (name, source) => {
  expect(await runtime.run({ file: write({ [name]: source }) })).toMatchObject({ error: null, value: "called" });
});

test("an export that calls itself, or whose name is read, is called without waiting for the script to be idle", async () => {
  const source = `const timer = setInterval(String, 5); console.log(main.name);
    export default function main(n = 2) { clearInterval(timer); return n ? main(n - 1) : "called" }`;
  expect(await runtime.run({ file: write({ "a.mjs": source }) })).toMatchObject({ error: null, value: "called" });
});

test("a script that exits while its export waits to be called says so", async () => {
  const run = (rest) =>
    runtime.run({ file: write({ "a.mjs": `export default function main() {} globalThis.job = main; ${rest}` }) });
  expect((await run("setTimeout(() => process.exit())")).stderr).toContain("exited before it was idle");
  for (const rest of ["", "setTimeout(() => process.exit(job()))"]) expect((await run(rest)).stderr).toBe("");
});

const LIVE = `import tools from "tools"; export default tools; export let { memoize, now, soon, on } = tools;
  export const change = () => { on = null }`;
const PACKAGE = {
  "node_modules/tools/index.js": `exports.memoize = (f) => () => f(); exports.now = (f) => f("self");
    exports.soon = (f) => void setTimeout(f, 5, "self"); exports.on = (event, f) => {}`,
};

test.each([
  ["const cached = memoize(main)", "undefined"],
  ["const all = { cached: memoize(tools.memoize(main)) }", "undefined"],
  ["export const cached = memoize(main)", "undefined"],
  ["const cached = memoize(() => main('self'))", "undefined"],
  ["const cached = memoize(async () => { 'use strict' }), other = memoize(async () => { main('self') })", "undefined"],
  ["const result = now(main)", "self"],
  ["export const result = now(main)", "self"],
  ["export const timer = soon(async (text) => main(text))", "self"],
  ["const cached = memoize(main); setTimeout(() => cached())", "undefined"],
  // As under Node: it is a listener, and its event never comes.
  ["on('never', main)", ""],
])("an export that is given to a package runs once if it should: %s", async (use, printed) => {
  const main = "async function main(input) { console.log(input); if (/\\xba/.test(main)) throw main }";
  const names = "{ memoize, now, soon, on }";
  for (const script of [
    { "a.mjs": `import tools, ${names} from "tools"; export default ${main} ${use}` },
    { "a.mjs": `import tools, ${names} from "./b.mjs"; export default ${main} ${use}`, "b.mjs": LIVE },
    {
      "a.cjs": `const tools = require("tools"), ${names} = require("tools"); module.exports = main; ${main} ${use.replace("export ", "")}`,
    },
  ]) {
    const { error, stdout } = await runtime.run({ file: write({ ...script, ...PACKAGE }) });
    expect([error, stdout.trim()]).toEqual([null, printed]);
  }
});

const WRAPPING = `import tools, { memoize } from "tools"; import imported from "./main.mjs";
  const main = (input) => console.log(input), other = () => {}, wrap = (f) => (input) => f(input);`;

function runWrapping(code, input) {
  const files = { "a.mjs": WRAPPING + code, "main.mjs": "export default (input) => console.log(input)", ...PACKAGE };
  return runtime.run({ file: write(files), input });
}

test.each([
  "export default wrap(main); main('self')",
  "const wrapped = wrap(wrap(main), { onError: other }); export default wrapped; setTimeout(main, 1, 'self')",
  "export default wrap(imported, 3); imported('self')",
  "export default wrap(main, other); other(); main('self')",
  "export default wrap(main); new Map([['a', main]]).get('a')('self')",
  "export default wrap(main); const jobs = {}; jobs.a = main; setTimeout(() => jobs.a('self'))",
  "const wrapped = wrap(main); export default wrapped; let start; start = wrapped; start('self')",
  "export default wrap(main, other); const pick = (n) => [other, main][n]; pick(0)(); pick(1)('self')",
])("a script that calls what its export wraps has the export called only with input: %s", async (code) => {
  const stderr = expect.stringContaining("was not called");
  expect(await runWrapping(code)).toMatchObject({ error: null, stdout: "self\n", stderr });
  expect(await runWrapping(code, "given")).toMatchObject({ stdout: expect.stringContaining("given"), stderr: "" });
});

test.each([
  ["export default wrap(main)", "undefined"],
  ["export default wrap(main); new Map([[1, main], [2, other]]).get(2)()", "undefined"],
  ["const timer = setInterval(String, 5); export default memoize(() => main(clearInterval(timer)))", "undefined"],
  ["const cached = memoize(main); export default wrap(main)", "undefined"],
  ["const result = tools.now(main); export default wrap(main)", "self"],
  ["const wrapped = wrap(main); export default wrapped; wrapped('self')", "self"],
  [
    "const make = (load) => { const settings = load(); return () => main(settings) }; export default make(other)",
    "undefined",
  ],
])("a wrapped function runs once: %s", async (code, printed) => {
  expect(await runWrapping(code)).toMatchObject({ error: null, stdout: `${printed}\n` });
});

test.each(["other()", "let call; call = other; call()"])(
  "a script that calls only some of what its export wraps fails, unless it has input: %s",
  async (call) => {
    const code = `export default wrap(main, other); ${call}`;
    expect((await runWrapping(code)).error?.message).toContain("Give the run an input");
    expect(await runWrapping(code, "given")).toMatchObject({ error: null, stdout: "given\n" });
  },
);

test("import() in an indirect eval resolves from the file that evaluates it", async () => {
  const file = write({
    "a.mjs": `export default (await (0, eval)("var kept = () => import('./b.mjs'); kept()")).default + kept`,
    "b.mjs": "export default 'b '",
  });
  expect(await runtime.run({ file })).toMatchObject({ error: null, value: "b () => import('./b.mjs')" });
});

const repeated = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");

test.each([
  ["keeps many functions in a list", `const jobs = []; ${repeated(400, (n) => `jobs.push(() => ${n});`)}`],
  [
    "passes a large table around",
    `const table = { ${repeated(6000, (n) => `f${n}() {},`)} }; ${"String(table);".repeat(6000)}`,
  ],
  [
    "has a long chain of names",
    `const run = () => a0(); ${repeated(20_000, (n) => `var a${n} = a${n + 1};`)} var a20000; a0 = String; run()`,
  ],
])("a script that %s has its export called once", async (_, body) => {
  for (const start of ["", "setTimeout(main)"]) {
    const file = write({ "large.mjs": `export default function main() { console.log("called") } ${body}; ${start}` });
    expect(await runtime.run({ file })).toMatchObject({ error: null, stdout: "called\n" });
  }
});

test.each([
  { "a.cjs": "module.exports = class {}" },
  { "a.mjs": "export default class {}" },
  { "a.cjs": "exports.self = exports" },
])("the file %j, whose export cannot be a value, succeeds as under Node", async (files) => {
  expect(await runtime.run({ file: write(files) })).toMatchObject({ ok: true, value: null });
});

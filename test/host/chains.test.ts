import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";

const IMPORT = `import { create, comment, find, store, later } from "safeworld:host"; import fs from "node:fs";
  const issue = await create({ title: "A" });`;

async function tracker({ rules = [], created = { id: 7, repo: "web", key: "WEB-7", tags: ["a"] }, ...options } = {}) {
  const events = [];
  const noting = (name, result) => (input, context) => {
    events.push([name, input, ...(name.startsWith("un") ? [context.result] : [])]);
    return result;
  };
  const functions = {
    create: {
      action: "create",
      input: z.object({ title: z.string() }),
      effect: noting("create", created),
      compensate: noting("uncreate"),
    },
    comment: {
      action: "comment",
      input: z.strictObject({ id: z.number(), text: z.string().optional(), repo: z.string().default("web") }),
      resource: ({ repo }) => repo,
      effect: noting("comment", { n: 1 }),
      compensate: noting("uncomment"),
    },
    store: { action: "store", input: z.unknown(), effect: noting("store", { stored: new Uint8Array([9]) }) },
    find: { action: "find", input: z.unknown(), query: (input) => input },
  };
  const compensable = { risk: 1, reversibility: "compensable" };
  const policy = {
    actions: { create: compensable, comment: compensable, store: { risk: 1 }, find: { risk: 1 } },
    actors: { script: { posture: "trusted" } },
    rules: [{ action: "*", verdict: "allow" }, ...rules],
  };
  const { runtime } = await setUp({}, { functions, policy, ...options });
  const run = (code) => runtime.run({ code: IMPORT + code });
  const commit = async (code) => runtime.commit((await run(code)).plan.id);
  return { runtime, events, run, commit };
}

test("the commit fills in an earlier effect's result, and it and the trail give each result", async () => {
  const { runtime, events, run } = await tracker();
  const { plan, value } = await run(`fs.writeFileSync("a", "");
    await comment({ id: issue.id, text: later\`\${issue.$result.key} has \${issue.tags[0]}\` });
    await store([issue]); export default issue`);
  expect(value).toEqual({ planned: true, key: expect.any(String) });
  expect(plan.operations.slice(2)).toMatchObject([
    { uses: [2], input: { id: "<id from step 2>", text: "<key from step 2> has <tags[0] from step 2>" } },
    { input: ["<result of step 2>"] },
  ]);
  expect((await runtime.show(plan.id)).narration[2]).toContain("with the result of step 2");
  const { effects } = await runtime.commit(plan.id);
  const issue = { id: 7, repo: "web", key: "WEB-7", tags: ["a"] };
  expect(events.slice(1)).toEqual([
    ["comment", { id: 7, text: "WEB-7 has a", repo: "web" }],
    ["store", [issue]],
  ]);
  const results = [issue, { n: 1 }, { stored: new Uint8Array([9]) }];
  expect(effects.map(({ result }) => result)).toEqual(results);
  expect((await runtime.log({ kind: "commit" })).slice(1).map(({ result }) => result)).toEqual(results);
  await runtime.undo(plan.id);
  expect(events.at(-2)).toEqual(["uncomment", events[1][1], { n: 1 }]);
});

test("to print, compute with or query by an effect's result throws, and says when it is known", async () => {
  const { run } = await tracker();
  const uses = [
    "console.log(issue.id)",
    "console.log({ a: [issue.id] })",
    "'#' + issue.id",
    "issue.id * 2",
    "String(issue)",
    "issue.id.toString()",
    "JSON.stringify({ id: issue.id })",
    "fs.writeFileSync('a', issue.id)",
    "process.stdout.write(issue.id)",
    "[...issue.tags]",
    "issue.tags.map(String)",
    "Object.keys(issue.author)",
    "store({ ...issue })",
    "find({ id: issue.id })",
    `console.log(later\`#\${issue.id}\`)`,
  ];
  const { value } = await run(`export default Promise.all([${uses.map((use) => `async () => ${use}`)}]
    .map((use) => use().then(() => "no error", (error) => error.message)))`);
  for (const [at, use] of uses.entries()) expect(value[at], use).toContain("known only after the commit");
  expect((await run("export default issue.id")).error.message).toContain("The result of create, and with it id,");
});

const TESTS = [
  "if (issue.error);",
  "const { error } = issue; if (error);",
  "((part) => !part)(issue.error)",
  "issue.state === 'open'",
  "null != issue?.id",
  "issue.id ?? 1",
  "issue.id ? 1 : 2",
  "if (true && (0, issue.id));",
  "if (await issue.id);",
  "while (issue.more) break",
  "switch (issue.state) { case 'open': }",
  "switch ('open') { case issue.state: }",
  "typeof issue.id",
  "const { id } = issue; typeof id",
  "issue.tags instanceof Array",
  "Boolean(issue.error)",
  "Array.isArray(issue.tags)",
  "Number.isInteger(issue.id)",
  "Object.is(null, issue.id)",
  "let { id } = issue; id ??= 1",
  "let { id } = issue; id &&= 1",
  "issue.id ||= 1",
  "const all = [issue.id], other = 1; all[0] ??= other",
  "const all = [issue.id]; let at = 0; all[at++] &&= 1",
  "new (class { #id = issue.id; constructor() { this.#id &&= 1 } })()",
  "new (class { #id = issue.id; constructor() { [this][0].#id &&= 1 } })()",
  "({ __proto__: { id: issue.id }, set() { super.id &&= 1 } }).set()",
  "({ __proto__: [issue.id], set(at) { super[at] &&= 1 } }).set(0)",
  "[issue.id].filter(Boolean)",
  "[issue.tags].map(Array.isArray)",
  "[issue].some((one) => one.error)",
  "[issue].findLastIndex((one) => one.error)",
  "[issue].values().every((one) => one.ok)",
  "Uint8Array.of(1).find(() => issue.ok)",
  "[issue].flatMap((one) => one.tags)",
  "[issue.tags].flat()",
  "[[issue.tags]].flat(Infinity)",
  "new Set([7]).delete(issue.id)",
  "['open'].includes(issue.state)",
  "[issue.state].indexOf('open')",
  "new Set([7]).has(issue.id)",
  "new Map([[7, 'a']]).get(issue.id)",
  "'error' in issue",
  "Object.hasOwn(issue, 'error')",
  "eval('issue.id ? 1 : 2')",
  "new (class { #id = issue.id; ok = eval('!this.#id') })()",
  "(0, eval)('(part) => !part')(issue.id)",
  "new Function('part', 'return !part')(issue.id)",
  "(await import('node:vm')).runInNewContext('!id', { id: issue.id })",
  "(await import('node:vm')).runInNewContext('[id].filter(Boolean)', { id: issue.id })",
  "(await import('node:vm')).runInNewContext('new Set([7]).has(id)', { id: issue.id })",
  "(await import('node:assert')).ok(issue.id)",
  "(await import('node:assert')).notStrictEqual(issue.id, 7)",
  "(await import('node:util')).isDeepStrictEqual([issue.id], [7])",
];

test("to test or compare a part of a result throws, in a script, its modules and a cell", async () => {
  const { runtime, run } = await tracker();
  await using cells = runtime.interpreter();
  await cells.run({ code: IMPORT });
  for (const code of TESTS) {
    const inModule = `fs.writeFileSync("a.ts", ${JSON.stringify(`export default async (issue: any) => { ${code} }`)});
      await (await import("./a.ts")).default(issue)`;
    for (const { error } of [await run(code), await run(inModule), await cells.run({ code })]) {
      expect(error?.message, code).toMatch(
        /^Error: The result of create, and with it \w+, is known only after the commit/,
      );
    }
  }
});

test("a condition that uses no part of an effect's result keeps its value and its text", async () => {
  const { run } = await tracker();
  const code = `const pick = (a) => (typeof missing === "undefined" && !a ? typeof pick : a ?? 1)
    issue && issue.planned === true || fail()
    export default [pick(0), pick(2), String(pick)]`;
  expect((await run(code)).value).toEqual(["function", 2, /\(a\) =>.*/.exec(code)[0]]);
});

test("flat and flatMap keep a part of a result that lies deeper than they look", async () => {
  const { run } = await tracker();
  const code = "export default [[[issue.id], 1].flat().length, [issue].flatMap((one) => [one.id, 1]).length]";
  expect(await run(code)).toMatchObject({ error: null, value: [2, 2] });
});

test("the checked methods of a vm context are still that context's own", async () => {
  const { run } = await tracker();
  const code = "[[].map instanceof Function, [1].filter(Boolean) instanceof Array, JSON.parse('{}') instanceof Object]";
  const { value } = await run(`export default require("vm").runInNewContext(${JSON.stringify(code)})`);
  expect(value).toEqual([true, true, true]);
});

test("a package with a long chain of conditions loads, and its last one is checked", async () => {
  const { runtime, run } = await tracker();
  await runtime.writeFile("node_modules/kit/index.js", `exports.any = (a, b) => !(${"a || ".repeat(1500)} b)`);
  expect(await run("export default require('kit').any(0, 1)")).toMatchObject({ error: null, value: false });
  expect((await run("require('kit').any(0, issue.id)")).error?.message).toContain("known only after the commit");
});

test("a package's conditions are checked however large its bundle is", async () => {
  const { runtime, run } = await tracker();
  const bundle = `const table = "${"x".repeat(2_000_000)}"; exports.isNil = (value) => value == null`;
  await runtime.writeFile("node_modules/kit/index.js", bundle);
  await runtime.writeFile("node_modules/kit/packed.js", `eval(${JSON.stringify(bundle)})`);
  for (const name of ["kit", "kit/packed.js"]) {
    const { error } = await run(`require("${name}").isNil(issue.error)`);
    expect(error?.message, name).toContain("known only after the commit");
  }
});

test("an HTML comment may stand before an operator", async () => {
  const { run } = await tracker();
  const body = "var a = 1, b = 2; a <!-- x\n&&= b; return a\n--> y\n=== b";
  expect(await run(`export default Function(${JSON.stringify(body)})()`)).toMatchObject({ error: null, value: true });
});

test("asm.js is left as it is written, and the code beside it is checked", async () => {
  const { run } = await tracker();
  // Code that needed a check could not run without the helper.
  const code = `const not = (part) => !part;
    function Asm() { "use asm"; function f(n) { n = n | 0; if (n) return 1; return 2 } return f }`;
  const unchecked = await run(`${code} globalThis["ºknown"] = null; export default Asm()(0)`);
  expect(unchecked).toMatchObject({ error: null, value: 2 });
  expect((await run(`${code} not(issue.id)`)).error?.message).toContain("known only after the commit");
});

test("code that is too deep to instrument is refused, and does not run unchecked", async () => {
  const { runtime, run } = await tracker();
  await runtime.writeFile("deep.cjs", `exports.any = (a, b) => !(${"a || ".repeat(200_000)} b)`);
  expect((await run("require('./deep.cjs').any(0, issue.id)")).error?.message).toContain("nested too deeply");
});

test("a logical assignment with no semicolon does not take in the next line", async () => {
  const { run } = await tracker();
  const code = `const seen = []; let a, b = 0, n = 1
    a ??= () => {} // a comment
    [1].forEach((one) => seen.push(one))
    const c = b ||= n++
    (() => seen.push(2))()
    if (n) a &&= async () => {}
    else n = 0
    a &&= async () => {}
    [3].forEach((one) => seen.push(one))
    export default [seen, a.name, c]`;
  expect((await run(code)).value).toEqual([[1, 2, 3], "a", 1]);
});

test("a logical assignment to a private field evaluates the field's owner once", async () => {
  const { run } = await tracker();
  const code = `let reads = 0;
    class Box { #n = 1; get self() { reads++; return this } set() { return (this.self.#n &&= 2) + (0, this).#n } }
    export default [new Box().set(), reads]`;
  expect((await run(code)).value).toEqual([4, 1]);
});

test.each(["&&=", "||=", "??="])("%s reads, writes and throws as in Node", async (operator) => {
  const { run } = await tracker();
  const targets = ["super.x", "super[key]", "this.#x", "(0, this).#x", "this[key]", "(this.x)", "( shared /* ) */ )"];
  const fixed = ["Object.freeze({ x: held }).x", "({ get x() { return held } }).x", "'text'.length", "(void 0).x"];
  const body = `const seen = [], key = { toString: () => (seen.push("key"), "x") }; let held;
    const get = () => (seen.push("get"), held), set = (value) => seen.push("set " + value);
    const base = Object.defineProperty({}, "x", { get, set });
    Object.defineProperty(globalThis, "shared", { get, set, configurable: true });
    class Box extends Object.assign(function () {}, { prototype: base }) {
      get #x() { return get() } set #x(value) { set(value) }
      all = [${[...targets, ...fixed].map((target) => `() => ${target} ${operator} 2`)}];
    }
    const sloppy = [${fixed.map((target) => `() => ${target} ${operator} 2`)}];
    for (held of [null, 1]) for (const use of [...new Box().all, ...sloppy]) {
      try { seen.push(use(), String(use)) } catch (error) { seen.push(error.message) }
    }
    return seen`;
  const { value, error } = await run(`export default Function(${JSON.stringify(body)})()`);
  expect(error).toBeNull();
  expect(value).toEqual(Function(body)());
});

test("typeof reads a global's getter once, and &&= names a function only where Node does", async () => {
  const { run } = await tracker();
  const body = `let reads = 0, a = 1, b = 1;
    Object.defineProperty(globalThis, "counted", { get: () => ++reads, configurable: true });
    a &&= class {}; (b) &&= class {};
    return [typeof counted, reads, delete globalThis.counted, typeof counted, a.name, b.name]`;
  expect((await run(`export default Function(${JSON.stringify(body)})()`)).value).toEqual(Function(body)());
});

test("a condition works, and is checked, inside a with whose proxy claims every name", async () => {
  const { run } = await tracker();
  const code = `const test = new Function("scope", "with (scope) return a ? 'yes' : typeof a");
    const ask = (a) => test(new Proxy({ a }, { has: () => true }));`;
  expect((await run(`${code} export default [ask(1), ask(0)]`)).value).toEqual(["yes", "number"]);
  expect((await run(`${code} ask(issue.id)`)).error?.message).toContain("known only after the commit");
});

test("code can be evaluated where the stack cannot be read", async () => {
  const { run } = await tracker();
  const code = `Error.prepareStackTrace = () => eval("1"); const { stack } = new Error();
    Object.freeze(Error); export default [stack, eval("2")]`;
  expect((await run(code)).value).toEqual([1, 2]);
});

test("a search for a part of the first result throws, though its method was read before the effect", async () => {
  const { runtime } = await tracker();
  const code = `import { create } from "safeworld:host"; [7].includes((await create({ title: "A" })).id)`;
  expect((await runtime.run({ code })).error?.message).toContain("known only after the commit");
});

test("a part of a result can be assigned, kept in a collection and found there again", async () => {
  const { events, commit } = await tracker();
  const code = `const { id } = issue, all = { c: 1 }; let a, b, named;
    a ??= b ||= id; all.c &&= id; named ??= () => {}; all.named &&= 1; all.count ??= 0
    const found = [new Map([[id, 1]]).get(id), [id].includes(id), [id].filter(() => true).map((part) => part)];
    await store([a, b, all, named.name, found, [].filter.name, [].filter.length, String([].filter).includes("native")])`;
  expect(await commit(code)).toMatchObject({ ok: true });
  expect(events.at(-1)[1]).toEqual([7, 7, { c: 7, count: 0 }, "named", [1, true, [7]], "filter", 1, true]);
});

test("a package that tests a part of a result throws, and one that tells it from its own values passes it on", async () => {
  const { runtime, events, run, commit } = await tracker();
  await runtime.writeFile(
    "node_modules/kit/index.js",
    `const SKIP = Symbol(), EMPTY = {};
    exports.isNil = (value) => value == null;
    exports.same = (a, b) => a === b;
    exports.failed = async (result) => { await 0; return result.error ? 1 : 0 };
    exports.made = new Function("value", "return value === undefined");
    exports.compact = (list) => list.filter(Boolean);
    exports.pass = (value) => (value === SKIP || (EMPTY) /* ) */ === (0, value) || value !== value ? null : value)`,
  );
  const uses = ["isNil(issue.error)", "same(7, issue.id)", "same(issue.id, issue.n)", "failed(issue)"];
  for (const use of [...uses, "made(issue.id)", "compact([issue.id])"]) {
    expect((await run(`await require("kit").${use}`)).error?.message, use).toContain("known only after the commit");
  }
  expect(await commit("await store(require('kit').pass(issue.id))")).toMatchObject({ ok: true });
  expect(events.at(-1)).toEqual(["store", 7]);
});

test("an effect's idempotency key is not passed on in place of its result's key", async () => {
  const { events, run, commit } = await tracker();
  for (const use of ["store({ key: issue.key })", "find('Filed ' + issue.key)", "store(JSON.stringify(issue))"]) {
    expect((await run(`await ${use}`)).error?.message, use).toContain("$result.key");
  }
  const { effects } = await commit("console.log(issue.key); await store(issue.$result.key); await store(issue.$key)");
  expect(events.slice(1).map(([, input]) => input)).toEqual(["WEB-7", effects[0].key]);
});

test("a Map or a Set keeps its contents in an effect's input and result", async () => {
  const { events, commit } = await tracker({ created: new Map([["id", 7]]) });
  expect(await commit("await store(new Set([issue.id]))")).toMatchObject({ ok: true });
  expect(events.at(-1)).toEqual(["store", [7]]);
});

test("what is known of an input is checked during the run", async () => {
  const { run } = await tracker();
  expect((await run("await comment({ id: issue.id, text: 5 })")).error.message).toMatch(/expected string.*text/s);
  expect((await run("await comment({ id: issue.id, txt: '' })")).error.message).toContain("txt");
});

test.each([
  ["is missing", "issue.number", "needs number from an earlier result"],
  ["is inherited", "issue.tags.constructor", "there is no such value"],
  ["has the wrong type", "issue.repo", "is not valid once it is filled in (id:"],
])("a value that %s stops the commit, and what was done is compensated", async (_what, id, message) => {
  const { runtime, events, commit } = await tracker();
  const { error, effects } = await commit(`await comment({ id: ${id} })`);
  expect(error).toEqual({ code: "EFFECT_FAILED", message: expect.stringContaining(message) });
  expect(events.map(([name]) => name)).toEqual(["create", "uncreate"]);
  expect(effects).toMatchObject([{ n: 1, state: "compensated", result: { id: 7 } }]);
  expect(await runtime.log({ kind: "effect" })).toMatchObject([{ outcome: "compensated", result: { id: 7 } }]);
});

test("the gate is asked again about a resource once it is filled in", async () => {
  const code = "await comment({ id: issue.id, repo: issue.repo })";
  const denied = await tracker({ rules: [{ action: "comment", resource: "web", verdict: "deny" }] });
  expect((await denied.commit(code)).error.code).toBe("REFUSED_BY_GATE");
  // Nor does a default that the schema adds get past it.
  expect((await denied.commit("await comment({ id: issue.id })")).error.code).toBe("REFUSED_BY_GATE");
  expect(denied.events.map(([name]) => name)).not.toContain("comment");

  const approve = vi.fn(() => true);
  const asked = await tracker({ rules: [{ action: "comment", resource: "web", verdict: "prompt" }], approve });
  expect((await asked.commit(code)).ok).toBe(true);
  expect(approve).toHaveBeenCalledExactlyOnceWith(
    expect.objectContaining({ resource: "web", detail: expect.stringContaining('"id": 7') }),
  );
});

test("rejecting a step takes the steps that need it, and no others", async () => {
  const { runtime, events, run } = await tracker();
  const { plan } = await run(`const first = await comment({ id: issue.id }); await store(first.n);
    const other = await create({ title: "B" }); await comment({ id: other.id })`);
  const rest = await runtime.reject(plan.id, 1, { because: "not A" });
  expect(rest.dependents.map(({ n }) => n)).toEqual([2, 3]);
  expect(rest.plan.operations[1].input).toEqual({ id: "<id from step 1>" });
  expect((await runtime.commit(rest.plan.id)).ok).toBe(true);
  expect(events.map(([name]) => name)).toEqual(["create", "comment"]);
});

test("an effect waits for a result that comes last because it cannot be taken back", async () => {
  const { events, commit } = await tracker();
  const code = `const { stored } = await store(1); await comment({ id: stored[0] }); await create({ title: "B" })`;
  expect((await commit(code)).ok).toBe(true);
  expect(events.map(([name]) => name)).toEqual(["create", "create", "store", "comment"]);
});

test("bytes cross as bytes, and no data passes for bytes or for a result", async () => {
  const { events, run, commit } = await tracker();
  const lookalike = { bytes: [[]], holes: [{ at: [], filling: { key: "k", path: [] } }], text: "a\nb" };
  const { value } =
    await run(`const { a, b, c } = await find({ a: Buffer.from("hi"), b: [new Uint8Array(0)], c: ${JSON.stringify(lookalike)} });
    export default [a.constructor.name, [...a], b[0].length, c, [...await find(new Uint8Array([1, 255]).subarray(1))]]`);
  expect(value).toEqual(["Uint8Array", [104, 105], 0, lookalike, [255]]);
  await commit("await store({ file: new Uint8Array([0, 255]), id: issue.id })");
  expect(events[1]).toEqual(["store", { file: new Uint8Array([0, 255]), id: 7 }]);
});

test("a run's input and value hold bytes too", async () => {
  const { runtime } = await setUp();
  const code = `export default ({ file }) => [file.reverse(), { none: Buffer.alloc(0), empty: {} }]`;
  const { value } = await runtime.run({ code, input: { file: Buffer.from([1, 2]) } });
  expect(value).toStrictEqual([new Uint8Array([2, 1]), { none: new Uint8Array(), empty: {} }]);
});

test("a JSON Schema checks an input, and an output schema checks an answer", async () => {
  const input = {
    type: "object",
    properties: { id: { anyOf: [{ type: "integer" }, { type: "string" }] }, tags: { $ref: "#/$defs/tags" } },
    required: ["id"],
    additionalProperties: false,
    $defs: { tags: { type: "array", items: { type: "string" } } },
  };
  const functions = {
    find: { action: "a", input, output: z.object({ id: z.number() }), query: ({ id }) => ({ id, private: true }) },
    save: { action: "a", input, effect: () => ({ id: 1 }) },
  };
  const { runtime } = await setUp({}, offering(functions));
  const { value } = await runtime.run({
    code: `import { find, save } from "safeworld:host"; const { id } = await save({ id: 1 });
      export default Promise.all([find({ id: 1 }), find({ id: "1" }), find(), find({ id: 1, tags: [2] }), find({ id: 1, x: 1 }),
        save({ id }), save({ id, tags: 1 }), save({ tags: [id] })].map((call) => call.catch((error) => error.message)))`,
  });
  expect(value).toEqual([
    { id: 1 },
    expect.stringContaining("its output schema refuses"),
    expect.stringContaining('required property "id"'),
    expect.stringMatching(/^[^✖]*✖[^✖]*Expected "string".*tags/s),
    expect.stringMatching(/no such property.*x/s),
    { planned: true, key: expect.any(String) },
    expect.stringContaining('Expected "array"'),
    expect.stringContaining('required property "id"'),
  ]);
  const shape = { find: { ...functions.find, input: { type: z.string() } } };
  await expect(setUp({}, { functions: shape })).rejects.toThrow("must be a zod schema or a JSON Schema");
});

test("the host survives every guest: an input that is slow to check is stopped, and many take turns", async () => {
  const turns = new Set();
  let turn = 0;
  let ticker = setImmediate(function tick() {
    turn++;
    ticker = setImmediate(tick);
  });
  onTestFinished(() => clearImmediate(ticker));
  const slowly = () => turns.add(turn) && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15);
  const functions = {
    visit: { action: "a", input: { type: "string", format: "url" }, query: () => 1 },
    slow: { action: "a", input: z.number().refine(slowly), query: () => 1 },
  };
  const { runtime } = await setUp({}, offering(functions));
  const { value } = await runtime.run({
    code: `import { visit, slow } from "safeworld:host"; await Promise.all([1, 2, 3, 4].map((n) => slow(n)));
      export default [await visit("http://" + "a".repeat(40) + "!").catch(String), await visit("http://example.com")]`,
  });
  expect([value, turns.size]).toEqual([[expect.stringContaining("took over 1000 ms"), 1], 4]);
});

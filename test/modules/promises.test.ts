import { expect, test } from "vitest";
import { underNode } from "./node.ts";
import { sharedRuntime } from "./shared-runtime.ts";

const { runtime, root, write } = await sharedRuntime();

/** Each use of it prints the microtask in which it is reached. */
const CLOCK = `let tick = 0; const at = (what) => console.log(tick, what);
  const count = () => ++tick < 80 && Promise.resolve().then(count); count();`;

const SCRIPTS = {
  "microtasks run in Node's order": `${CLOCK}
    const p = (value) => Promise.resolve(value);
    const thenable = { then: (resolve) => resolve(1) };
    class Sub extends Promise {}
    async function* numbers() { yield 1; yield p(2); yield* [p(3), 4]; yield* (async function* () { yield 5 })(); return p(6) }
    const cases = {
      value: async () => { await 1 }, promise: async () => { await p() }, thenable: async () => { await thenable },
      subclass: async () => { await Sub.resolve() }, adopts: async () => p(), adoptsThenable: async () => thenable,
      caught: async () => { try { await Promise.reject(1) } catch {} }, nested: async () => await (async () => await 1)(),
      generator: async () => { for await (const n of numbers()) at(n) }, sync: async () => { for await (const n of [p(1), 2]) at(n) },
      leaves: async () => { for await (const n of numbers()) break; for await (const n of [1]) break; for await (const n of (function* () { yield 1 })()) break },
      all: () => Promise.all([p(), 1, thenable]), race: () => Promise.race([p()]), any: () => Promise.any([Promise.reject(), p()]),
      settled: () => Promise.allSettled([Promise.reject()]), finally: () => p().finally(p), made: () => new Promise((resolve) => resolve(p())),
      try: () => Promise.try(p), from: () => Array.fromAsync(numbers(), p), fromSync: () => Array.fromAsync([p(), 1]),
    };
    for (const [name, run] of Object.entries(cases)) run().then(() => at(name));`,

  "an async function is what it is in Node": `
    async function declared(a, b = 1) {}
    const arrow = async (a, b) => {}, named = async function inner() { return inner }, key = Symbol("key");
    let assigned; assigned ??= async () => {};
    const { fallback = async () => {} } = {};
    const object = { async method(a) { return super.toString === Object.prototype.toString }, property: async () => {}, [key]: async () => {}, async *both() {} };
    class A { field = async () => {}; static async fixed() {} async #hidden(a) { return this } static async #shared() {}
      hidden = this.#hidden; same = this.#hidden === this.#hidden; static shared = A.#shared; async method() {} }
    const AsyncFunction = arrow.constructor, a = new A();
    for (const f of [declared, arrow, named, assigned, fallback, object.method, object.property, object[key], object.both, a.field,
      A.fixed, a.hidden, A.shared, a.method, [async () => {}][0], new AsyncFunction("a", "await a")]) {
      console.log(f.name, f.length, f.constructor.name, f[Symbol.toStringTag], Reflect.ownKeys(f), f instanceof AsyncFunction, f, String(f));
    }
    console.log(await named() === named, await object.method(), a.same, await a.hidden() === a, Object.getOwnPropertyDescriptor(A.prototype, "method"));
    try { new declared() } catch (error) { console.log(error.message) }
    try { for await (const x of a.none ?? 1); } catch (error) { console.log(error.name) }
    try { for await (const x of a); } catch (error) { console.log(error.message) }`,

  "Promise, Function and eval are what they are in Node": `
    const p = (async () => {})();
    class Sub extends Promise { constructor(run) { super(run); console.log("made") } }
    console.log(p.constructor === Promise, Promise.resolve(p) === p, p instanceof Promise, Promise.name, Promise.length, Reflect.ownKeys(Promise));
    console.log(Sub.reject(1).catch(() => {}) instanceof Sub, (() => {}).constructor === Function, globalThis.eval === eval);
    for (const f of [Promise, Promise.resolve, Promise.all, p.then, Error.captureStackTrace, Function, eval, Function.prototype.toString, Array.fromAsync]) console.log(String(f), f.name, f.length);
    for (const f of [() => Promise(), () => new Promise(1), () => p.then.call(1), () => Function("async (")]) try { f() } catch (error) { console.log(error.name) }
    new Promise((...both) => console.log(both.map((f) => [f.name, f.length])));
    console.log(new Promise(() => {}), new Sub(() => {}), Sub.resolve(1) instanceof Sub, Sub.all([]) instanceof Sub);
    const local = 1;
    console.log(eval("local"), (0, eval)("typeof local"), await eval("(async () => eval('local'))()"), eval("2; async function f() {}"), eval(3));
    console.log(new Function("eval", "return eval('async () => {}')")((text) => text), await Function("return import('node:path')")().then((m) => m.sep));`,

  "no rewriting shows in a function's text": `import { live } from "./live.mjs"; import anonymous from "./live.mjs"; import required from "./other.cjs";
    const shapes = [() => live, () => ({ live }), () => new live.A(), () => import("x"), () => import.meta.url, anonymous, ...required,
      function outer() { async function inner() { await 1; return } return { async m() {} } },
      class { async #a() {} static async b() { for await (const c of d) yield_(c) } }, () => async function named() {},
      async (a) => a, async function* () { yield* a; yield b; return c }, () => 1/eval("a"), async () => { await using a = b, c = d },
      eval("(async () => { await 1 })"), Function("a", "return async () => a")];
    for (const f of shapes) console.log(String(f), Function.prototype.toString.call(f) === f.toString());`,

  "a stack that a script reads has its own positions": `
    const show = (error) => console.log(error.stack.replaceAll("file://", "").split("\\n").filter((line) => !line.includes("node:")).join("\\n"));
    async function inner() { await 0; await 0, null.a } const arrow = async () => { await 1; await inner() };
    class A { async method() { await Promise.all([arrow()]) } async #hidden() { await this.method() } async go() { await this.#hidden() } }
    const object = { async method() { try { await new A().go() } catch (error) { show(error) } } }; await object.method();
    await (async function named() { await 0; await new Promise(() => { throw new Error("made") }) })().catch(show);
    const held = { deep: {} }, key = "key"; function Old() {}
    held.deep.arrow = async () => { await 0; null.a }; held[key] = async function () { await 0; null.a }; Old.prototype.go = async function () { await 0; null.a };
    for (const call of [held.deep.arrow, held.key, () => new Old().go()]) await call().then(undefined, show);`,

  "V8's stack trace API shows an async function's own caller": `
    async function callers() { const before = Error.prepareStackTrace; Error.prepareStackTrace = (_, sites) => sites;
      const { stack } = new Error(); Error.prepareStackTrace = before; return stack.slice(0, 2).map((site) => site.getFunctionName()) }
    async function above() { await 0; const trace = {}; Error.captureStackTrace(trace, above); return trace.stack.split("\\n")[1].split(" (")[0] }
    async function outer() { console.log(await callers(), await above(), new Error("after").stack.split("\\n")[0]) } await outer();`,

  "a promise that is resolved with a proxy reads only its then, once": `
    const proxy = new Proxy({}, { has: (_, key) => console.log("has", key), get: (_, key) => console.log("get", key) });
    await (async () => proxy)(); await Promise.resolve(proxy); await new Promise((resolve) => resolve(proxy));`,

  "an overflow of the stack in async functions can be caught": `
    async function endless() { return 1 + await endless() }
    console.log(await endless().catch((error) => error.name));`,

  "a line without a semicolon ends where it did": `const f = async () => {}
    [1].forEach(console.log)
    async function g() { return
      (2) }
    class A { a = async () => {}
      *b() {} }
    switch (1) { case 1: console.log(await h(), await g(), typeof new A().b); default: async function h() { return 1, 2 } }`,

  "listeners see each rejection, with its reason and promise, in order": `
    const names = new Map(), reasons = [{ a: 1 }, new (class Mine extends Error {})("m"), undefined, Symbol("s")];
    process.on("unhandledRejection", (reason, promise) => console.log(reasons.indexOf(reason), names.get(promise)));
    process.on("rejectionHandled", (promise) => console.log("handled", names.get(promise)));
    const late = (async () => { await 0; await 0; throw reasons[0] })();
    names.set(late, "late").set(Promise.resolve().then(() => { throw reasons[1] }), "then");
    names.set((async () => { throw reasons[2] })(), "at once").set(Promise.reject(reasons[3]), "static");
    const saved = Promise.reject(1), looked = Promise.reject(reasons[0]);
    Promise.resolve().then(() => process.nextTick(() => saved.catch(() => {})));
    names.set(Promise.resolve(looked), looked.constructor.name);
    setTimeout(async () => { try { await late } catch {} });`,

  "a reason that is no error reaches uncaughtException inside one": `
    process.on("uncaughtException", (error, origin) => console.log(error.code ?? error.message, origin));
    Promise.reject(1); Promise.reject(new Error("second"));`,
};

test.each(Object.entries(SCRIPTS))("%s", async (_, source) => {
  const file = write({
    "main.mjs": source,
    "live.mjs": "export let live = 1; export default async function () { live++ }",
    "other.cjs": "module.exports = [() => import('x'), async () => { await 1 }]",
  });
  const [expected, { stdout, error }] = await Promise.all([underNode(root, file), runtime.run({ file })]);
  expect(expected.exitCode, expected.stderr).toBe(0);
  expect(error).toBeNull();
  expect(stdout).toBe(expected.stdout);
});

test.each([
  "for (let i = 0; i < 3e5; i++) await f(i)",
  "for (let i = 0; i < 3e5; i++) { f(i); Promise.resolve(i) }",
  "for (let i = 0; i < 3e5; i++) { later(i); await 0 }",
  "for (let i = 0; i < 1e5; i++) await new Promise((_, reject) => reject([i, i, i, i])).catch(f)",
  "for (let i = 0; i < 3e5; i++) new Promise(() => {})",
])("one task can make more promises than its memory holds: %s", async (loop) => {
  const code = `const f = async (i) => [i, i, i, i], later = async (i) => f(await i); ${loop}`;
  expect((await runtime.run({ code, limits: { memoryMb: 8, timeoutMs: 60_000 } })).error).toBeNull();
});

import { expect, test } from "vitest";
import { expectAsNode } from "../support/as-node.ts";
import { setUp } from "../support/runtime.ts";
import { GROW, instance, ONE_PAGE, wasm } from "../support/wasm.ts";

const PRELUDE = `const vm = require("vm");
  /** Runs scripts in one new context. Gives what each gave, and then the context. */
  const run = (...scripts) => {
    const context = vm.createContext({ given: 1 });
    const attempt = (script) => { try { return vm.runInContext(script, context); } catch (error) { return String(error); } };
    return JSON.stringify([...scripts.map(attempt), context]);
  };
  const frameOf = (act) => { try { act(); } catch (error) { return /^ +at .*/m.exec(error.stack)[0]; } }`;

const scripts = (...list) => `return run(...${JSON.stringify(list)})`;

test("no silent difference from Node: vm", () =>
  expectAsNode(
    [
      scripts("var a = 1, b, { c } = { c: 3 }; d = given", "[a, b, c, d]", "1; var e = 2", "var f\n[1].length"),
      scripts("for (var i = 0, n = 2; i < n; i++);", "for (var k in { x: 1 });", "try { throw 1 } catch { var t = 1 }"),
      scripts("let a = 1; const b = 2; class C {}", "a++; [a, b, C.name, 'a' in this]", "b = 3", "let a", "var b"),
      scripts("'use strict'; var a = 1; function f() { return this }", "[a, f(), f.name, String(f)]"),
      scripts("function f() { return 1 } function g() { return f() }", "function f() { return 2 }", "g()"),
      scripts("if (typeof f == 'undefined') { function f() { return 1 } }", "[f(), f.name, String(f)]"),
      scripts(
        "if (!given) { function f() {} }",
        "[f, 'f' in this]",
        "1; { function g() {}{ function h() {} }}",
        "typeof h",
      ),
      scripts("function f() { return 1 } var a = f(); { function f() { return 2 } } var b = f(); f = 3", "f"),
      scripts("switch (given) { case 1: function f() {} break; case 2: function g() {} }", "[typeof f, typeof g]"),
      scripts("try { throw 1 } catch (e) { function f() { return e } var a = 1 }", "f()"),
      scripts(
        "{ let f; { function f() {} } async function g() {} } for (let h of [1]) { function h() {} }",
        "f",
        "g",
        "h",
      ),
      scripts("try { throw [] } catch ([f]) { { function f() {} } }", "f"),
      scripts("try { throw 1 } catch (f) { { function f() {} } }", "typeof f"),
      scripts("'use strict'; { function f() {} }", "f", "let g = 1; { function g() {} }", "g"),
      scripts("async function f() {} f.name", "[f.name, String(f), f() instanceof Promise]"),
      `return vm.runInNewContext("Function.prototype.toString.call(f)", { f: async (a) => await a })`,
      `return Function.prototype.toString.call(vm.runInNewContext("async (a) => await a"))`,
      scripts("missing", "typeof missing", "typeof process", "typeof setTimeout", "this === globalThis", "#!x\n1"),
      scripts("'use strict'; undeclared = 1"),
      scripts("new Function('a', 'return a + given')(1)", "(0, eval)('var e = 5; e')", "(x => eval('x'))(4)"),
      scripts("(function () { this.sloppy = given })()", "Function('return this')().Array === Array"),
      `${scripts("Array.prototype.added = 1; [].added")} + [].added`,
      scripts("console = 1; Promise = 2; WebAssembly = 3; [console, Promise, WebAssembly]"),
      `return [vm.runInNewContext("[]") instanceof Array, vm.runInNewContext("Promise") === Promise]`,
      `return vm.runInNewContext("(async () => { await 0; return make() })()", { make: () => new Function("return 7")() })`,
      `vm.runInThisContext("var here = 1; let lexical = 2"); return [globalThis.here, vm.runInThisContext("lexical")]`,
      `const context = vm.createContext(vm.constants.DONT_CONTEXTIFY); vm.runInContext("var a = 1; b = 2", context); return [Object.keys(context), typeof context.Array]`,
      `return vm.compileFunction("return a + b + c", ["a"], { parsingContext: vm.createContext({ b: 2 }), contextExtensions: [{ c: 3 }] })(1)`,
      `try { vm.compileFunction("}); (function () {") } catch (error) { return error.name }`,
      `try { new vm.Script("1;\\n  a b", { filename: "f.js", lineOffset: 3 }) } catch (error) { return error.stack.split("\\n", 5) }`,
      `return frameOf(() => vm.runInNewContext("var a = 1; var b = null.x", {}, { filename: "my file.js", lineOffset: 2, columnOffset: 5 }))`,
      `return frameOf(() => vm.runInThisContext("\\nfunction named() { throw new Error() } named()"))`,
      `const thrown = {}; try { vm.runInNewContext("throw thrown", { thrown }, { timeout: 5000 }) } catch (error) { return error === thrown }`,
      `return vm.runInNewContext("for (;;) try { for (;;); } catch {}", {}, { timeout: 5 })`,
      `const inner = () => { try { vm.runInThisContext("for (;;);", { timeout: 1e5 }) } catch {} }; return vm.runInNewContext("inner()", { inner }, { timeout: 5 })`,
      `return vm.runInNewContext("eval('1')", {}, { contextCodeGeneration: { strings: false } })`,
      `const context = vm.createContext(), old = Error.prepareStackTrace; Error.prepareStackTrace = () => "later"; const stack = vm.runInContext("new Error().stack", context); Error.prepareStackTrace = old; return stack`,
      `const [pattern, error, promise] = vm.runInNewContext("[/a/, new Error('a'), Promise.resolve()]"), assert = require("assert"); assert.match("a", pattern); assert.throws(() => { throw error }, pattern); return [require("util").isDeepStrictEqual(error, vm.runInNewContext("new Error('b')")), require("util").types.isPromise(promise)]`,
      `return vm.runInThisContext("import('fs')")`,
      `return typeof (await vm.runInThisContext("import('fs')", { importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER })).readFile`,
    ],
    PRELUDE,
  ));

const inContext = (code) => `require("vm").runInNewContext(${JSON.stringify(code)})`;

test("a context's rejection is reported, though the collector has run since", async () => {
  const { runtime } = await setUp();
  const code = inContext(
    `(async () => { throw new Error("lost") })(); for (let i = 0; i < 100; i++) new Array(1e5).fill(i); 0`,
  );
  expect((await runtime.run({ code, limits: { memoryMb: 32 } })).error?.message).toBe("Error: lost");
});

test("a context has nothing that outlives the run, and its memories count", async () => {
  const { runtime } = await setUp({}, { limits: { memoryMb: 32 } });
  const kinds = inContext("[typeof Atomics.waitAsync, /native/.test(new FinalizationRegistry(Object).register)]");
  expect((await runtime.run({ code: `export default ${kinds}` })).value).toEqual(["undefined", false]);
  const growing = (pages) => runtime.run({ code: inContext(`${instance(wasm(GROW, ONE_PAGE))}.f(${pages})`) });
  expect((await growing(10)).error).toBeNull();
  expect((await growing(1000)).error?.code).toBe("MEMORY_LIMIT");
});

test("a context that is dropped no longer counts", async () => {
  const { runtime } = await setUp({}, { limits: { memoryMb: 32 } });
  const code = `for (let i = 0; i < 60; i++) ${inContext("var big = new Uint8Array(2e6)")}`;
  expect((await runtime.run({ code })).error).toBeNull();
});

test("import() in a new function resolves from the file that made it", async () => {
  const { runtime } = await setUp({
    "bin/main.cjs": `new Function("name", "return import(name)")("../lib/a.mjs").then((a) => console.log(a.default))`,
    "lib/a.mjs": "export default 1",
  });
  expect(await runtime.run({ file: "bin/main.cjs" })).toMatchObject({ error: null, stdout: "1\n" });
});

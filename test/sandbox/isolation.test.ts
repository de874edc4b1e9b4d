import fs from "node:fs";
import vm from "node:vm";
import { expect, test } from "vitest";
import { ASYNC } from "../../src/protocol/insertions.ts";
import { setUp } from "../support/runtime.ts";

const LOOK = `
  await new Promise((resolve) => setTimeout(resolve, 20));
  export default [globalThis.left, {}.left, [].left, require("path").left, process.env.LEFT, RegExp.$1 === "secret",
    require("fs").existsSync("/tmp/left")].filter(Boolean)`;

test.each([
  [
    "globals and prototypes",
    `globalThis.left = Object.prototype.left = require("path").left = process.env.LEFT = 1; /(secret)/.test("secret")`,
  ],
  ["scratch files", `require("fs").writeFileSync("/tmp/left", "")`],
  ["a timer", `setInterval(() => console.log("left"), 1).unref()`],
  ["microtasks cut off by a timeout", `queueMicrotask(() => { for (;;); }); queueMicrotask(() => console.log("left"))`],
  ["rejections", `Promise.reject(new Error("one")); Promise.reject(new Error("two"))`],
  ["a rejection in the last turn", `process.on("exit", () => { Promise.resolve().then(() => Promise.reject(1)); })`],
  [
    "a finalizer",
    `const r = (globalThis.r = new FinalizationRegistry(() => console.log("left"))); for (let i = 0; i < 1e4; i++) r.register([i], i)`,
  ],
  ["a full heap", `globalThis.left = Array.from({ length: 3e5 }, (_, i) => ({ i }))`],
])("nothing passes from one run to the next: %s", async (_what, code) => {
  const { runtime } = await setUp({}, { threads: 1, limits: { memoryMb: 32 } });
  await runtime.run({ code, limits: { timeoutMs: 300 } });
  const next = await runtime.run({ code: `Array.from({ length: 3e5 }, (_, i) => ({ i })); ${LOOK}` });
  expect(next).toMatchObject({ ok: true, value: [], stdout: "", stderr: "" });
});

test("all that a guest can reach belongs to its own context", async () => {
  const { runtime } = await setUp({ a: "" });
  const { value, error } = await runtime.run({
    code: `
      const fs = require("fs");
      const thrown = (act) => { try { act(); } catch (error) { return error; } };
      const seen = new Set([globalThis, fs, fs.statSync("a"), fs.readFileSync("a"), fs.readdirSync("."), require,
        thrown(() => fs.readFileSync("none")), thrown(() => require("none")), thrown(() => new URL("x")), process.env]);
      const foreign = [];
      for (const item of seen) {
        if (typeof item.constructor === "function" && !(item.constructor instanceof Function)) foreign.push(item.constructor.name);
        if (["derefInto", "applySync", "copyInto"].some((name) => name in item)) foreign.push("a handle");
        const values = Object.values(Object.getOwnPropertyDescriptors(item)).flatMap(({ value, get, set }) => [value, get, set]);
        for (const next of [...values, Object.getPrototypeOf(item)]) if (Object(next) === next) seen.add(next);
      }
      export default { foreign, reached: seen.size > 1000 }`,
  });
  expect({ value, error }).toEqual({ value: { foreign: [], reached: true }, error: null });
});

test.each([
  ["a throw", `require("fs").readFileSync("none")`],
  ["a rejection", `require("fs").promises.readFile("none")`],
  ["a rejection with no error", `Promise.reject({ a: 1 })`],
  ["a missing module", `import "none"`],
  ["a syntax error", `let = ;`],
  [
    "a rejection that it listens for",
    `process.on("unhandledRejection", (error) => console.log(error.stack)); Promise.reject(new Error())`,
  ],
  [
    "a stack that overflows in a call out",
    `const fs = require("fs"), stacks = new Set(); fs.readdirSync(".");
     (function dive() { try { dive(); } catch {} if (stacks.size < 50) try { fs.readdirSync("."); stacks.add(stacks.size); } catch (error) { stacks.add(error.stack); } })();
     console.log([...stacks].join())`,
  ],
])("no error shows a host path: %s", async (_what, code) => {
  const { runtime, root } = await setUp();
  const result = await runtime.run({ code });
  expect(result.error ?? result.stdout).toBeTruthy();
  for (const path of [root, process.cwd(), "dist/sandbox", "node_modules"])
    expect(JSON.stringify(result)).not.toContain(path);
});

test("a module that the stack cut short as it loaded is loaded again", async () => {
  const { runtime } = await setUp();
  const code = `(function dive() { try { dive(); } catch { require("zlib").crc32("a"); } })(); console.log("up")`;
  expect(await runtime.run({ code })).toMatchObject({ error: null, stdout: "up\n" });
});

test("a script finds the same Error whether or not earlier runs have had units loaded ahead of it", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const code = `const capture = (Error.captureStackTrace = () => {}), format = (Error.prepareStackTrace = () => "");
    Object.freeze(Error);
    export default import("node:path").then(() => [Error.captureStackTrace === capture, Error.prepareStackTrace === format])`;
  const results = [];
  for (let run = 0; run < 4; run++) results.push(await runtime.run({ code }));
  expect(results).toMatchObject(Array(4).fill({ error: null, value: results[0].value }));
});

test("Error has the keys that it has in Node", async () => {
  const { runtime } = await setUp();
  expect((await runtime.run({ code: "export default Object.keys(Error)" })).value).toEqual(["stackTraceLimit"]);
});

test("an ES module that reads files does not pay for the tracking of promises", () => {
  for (const unit of ["loader/es-modules", "node/fs"]) {
    const loaded = [];
    const context = vm.createContext({
      [ASYNC]: new Proxy({}, { get: (_, name) => (value) => loaded.push(name) && value }),
    });
    vm.runInContext(fs.readFileSync(`dist/guest/${unit}.js`, "utf8"), context)({}, () => ({}));
    expect(loaded, unit).toEqual([]);
  }
});

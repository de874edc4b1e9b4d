import { expect, test } from "vitest";
import { expectAsNode } from "../support/as-node.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

const PRELUDE = "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))";

testOnNode24("a promise prints its state", () =>
  expectAsNode(
    [
      "return [Promise.resolve(), Promise.resolve({ a: { b: 1 } }), new Promise((resolve) => { resolve('a'); resolve('b') })]",
      "const twice = async (n) => n * 2, nothing = async () => {}; return [[1, 2].map(twice), nothing()]",
      "const inner = async () => 1, outer = async () => { inner(); return 2 }; return [outer()]",
      "const no = Promise.reject('no'); no.catch(() => {}); return [no]",
      "const timer = sleep(1); console.log(timer); await timer; return [timer]",
      "const later = (async () => { await 0; return 1 })(), next = sleep(1).then(() => 2); await sleep(5); return [later, next]",
      "class Job extends Promise {} return [Job.resolve(1), new Job(() => {})]",
      "const box = {}; box.promise = Promise.resolve(box); return box",
      "console.log(new Promise((resolve) => resolve(Promise.resolve(1))), Promise.resolve(1).then(), (async () => { await 0 })(), (async () => Promise.resolve(1))())",
      "return [Promise.resolve({ a: 'a'.repeat(60), b: 'b'.repeat(60) })]",
    ],
    PRELUDE,
  ),
);

test.each([
  "const promise = Promise.resolve().then(() => 1); await promise",
  "const promise = (async () => { await 0 })(); await promise",
  "const promise = (async () => { await 0 })(); await 0",
  "const promise = (async () => { await 0; throw 1 })(); await promise.catch(() => {})",
  "const promise = new Promise((resolve) => resolve(Promise.resolve())); await promise",
  "const promise = (async function* () {})().next()",
  "for (let n = 0; n < 10_000; n++) Promise.resolve(); const promise = Promise.resolve()",
])("a promise that has settled unseen does not print as pending: %s", async (code) => {
  const { runtime } = await setUp();
  expect((await runtime.run({ code: `${code}; console.log(promise)` })).stdout).toBe("Promise { <state unknown> }\n");
});

testOnNode24("what is known of a promise stays right after very many others", () =>
  expectAsNode([
    `const { promise, resolve } = Promise.withResolvers();
    for (let n = 0; n < 10_000; n++) Promise.resolve();
    console.log(promise, promise.then(), (async () => { await 0 })());
    resolve(1);
    return [promise]`,
  ]),
);

import { expect, test } from "vitest";
import { expectAsNode } from "../support/as-node.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

const PRELUDE = `const assert = require("assert"), { isDeepStrictEqual: equal } = require("util");
  const link = (to) => ({ next: to });
  function ring(length, lead = 0) {
    const last = link();
    let first = last;
    for (let left = length; left > 1; left--) first = link(first);
    last.next = first;
    for (let left = lead; left > 0; left--) first = link(first);
    return first;
  }`;

// Once Node has met a cycle, it misjudges shared objects for good, so these have a process of their own.
testOnNode24("values without a cycle are compared as in Node", () =>
  expectAsNode(
    [
      "const end = ring(1); return equal(link(link(end)), link(end))",
      "function A() {} function B() {} B.prototype = Object.create(A.prototype); return equal(new A(), new B())",
      "return [equal(Object.create({}), {}), equal(Object.create(null), {}), equal(new (class {})(), {})]",
      'class E extends Error { get [Symbol.toStringTag]() { return "Object"; } } return equal(new E("a"), new E("b"))',
      "assert.notDeepEqual(Float64Array.of(NaN), Float64Array.of(NaN)); assert.deepEqual(Float32Array.of(0), Float32Array.of(-0))",
    ],
    PRELUDE,
  ),
);

testOnNode24("cycles are compared as in Node", () =>
  expectAsNode(
    [
      "return [1, 2, 3].flatMap((a) => [1, 2, 3, 4].map((b) => +equal(ring(a), ring(b)))).join()",
      "return [0, 1, 2].flatMap((a) => [0, 1, 2].map((b) => +equal(ring(2, a), ring(2, b)))).join()",
      "const a = ring(2); return [equal(a, a.next), equal([a, a], [ring(2), ring(2)])]",
      "const a = new Set(), b = new Set(); a.add(a); b.add(b); return [equal(a, b), equal(a, new Set([b]))]",
      "assert.notDeepEqual(ring(1), ring(2)); assert.partialDeepStrictEqual(ring(2), ring(2))",
    ],
    PRELUDE,
  ),
);

testOnNode24("a long list is compared and printed with its named properties", () =>
  expectAsNode(
    [
      "const list = () => Array(100_001).fill(0), named = Object.assign(list(), { a: 1 }); return [equal(named, list()), equal(list(), named), named]",
      "const sparse = () => Object.assign([], { 4e9: 1 }), named = Object.assign(sparse(), { a: 1 }); return named",
      "return Object.assign(new Uint8Array(100_001), { a: 1 })",
      "const bytes = (named) => Object.assign(Buffer.alloc(100_001), named); return [{}, { a: 1 }, { a: 2 }].flatMap((named) => [equal(bytes({ a: 1 }), bytes(named)), equal(bytes(named), bytes())])",
      "const bytes = () => new Uint8Array(2e6); return [equal(bytes(), bytes()), equal(Object.assign(bytes(), { [Symbol()]: 1 }), bytes())]",
    ],
    PRELUDE,
  ),
);

test("a list too long to have its named properties found says so", async () => {
  const { runtime } = await setUp();
  const code = "const list = Array(1_000_001).fill(0); console.log(list); require('assert').deepEqual(list, [...list])";
  const { stdout, error } = await runtime.run({ code });
  expect(stdout).toContain("... 999901 more items <other properties unknown>\n]");
  expect(error?.message).toContain("Compare it in slices");
});

test("a typed array whose named properties cannot be found is never taken to be equal in silence", async () => {
  const { runtime } = await setUp();
  const compare = (a, b) => runtime.run({ code: `return require("util").isDeepStrictEqual(${a}, ${b})` });
  const named = "Object.assign(Buffer.alloc(2e6), { a: 1 })";
  expect((await compare(named, "Buffer.alloc(2e6)")).error?.message).toContain("Compare it in slices");
  expect(await compare("Buffer.alloc(2 ** 24)", "Buffer.alloc(2 ** 24)")).toMatchObject({ value: true, stderr: "" });
  expect(await compare("Buffer.alloc(2e7)", "Buffer.alloc(2e7, 1)")).toMatchObject({ value: false, stderr: "" });
  const stderr = expect.stringMatching(/^.*without their named properties.*\n$/);
  expect(await compare("Buffer.alloc(2e7)", "Buffer.alloc(2e7)")).toMatchObject({ value: true, stderr });
});

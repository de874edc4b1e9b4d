import v8 from "node:v8";
import * as fc from "fast-check";
import { expect } from "vitest";
import { expectAsNode } from "../support/as-node.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

testOnNode24("what Node serializes, a guest reads and writes back", async () => {
  const kinds = { withBigInt: true, withBoxedValues: true, withDate: true, withMap: true, withSet: true };
  const anything = fc.anything({ ...kinds, withSparseArray: true, withTypedArray: true, stringUnit: "binary" });
  const values = [
    ...(await fc.sample(anything, { seed: 1, numRuns: 200 })),
    Buffer.from("a"),
    /a/gsv,
    new ArrayBuffer(3),
  ];
  const { runtime } = await setUp();
  const { value } = await runtime.run({
    code: `const v8 = require("v8");
      export default (all) => all.map((hex) => v8.serialize(v8.deserialize(Buffer.from(hex, "hex"))).toString("hex"))`,
    input: values.map((each) => v8.serialize(each).toString("hex")),
  });
  expect(value.map((hex) => v8.deserialize(Buffer.from(hex, "hex")))).toEqual(values);
});

testOnNode24("no silent difference from Node: v8.serialize", () =>
  expectAsNode(
    [
      `return v8.serialize([1, -1.5, "é", "😀", { 2: null, a: 2n ** 70n }, new Map([[1, [2]]])]).toString("hex")`,
      `const a = { ["__proto__"]: 1, date: new Date(0) }; a.self = a; a.again = a.date; const b = copy(a); return [b, b.again === b.date]`,
      `const error = new TypeError("a", { cause: [1] }), b = copy(error); return [b.name, b.message, b.cause, b.stack === error.stack]`,
      "return copy(new (class A { a = 1 })())",
      "return copy({ f() {} })",
      "return copy(new WeakMap())",
      `return v8.deserialize(v8.serialize(["abc"]).subarray(0, 7))`,
      `return v8.deserialize(Buffer.from("text"))`,
    ],
    `const v8 = require("v8"), copy = (value) => v8.deserialize(v8.serialize(value))`,
  ),
);

import { inspect } from "node:util";
import * as fc from "fast-check";
import { expect } from "vitest";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

// Each arbitrary makes source text, so that Node and the guest build the same value.
const text = fc
  .oneof(
    fc.string({ maxLength: 12 }),
    fc.string({ unit: fc.constantFrom("word ", "\n", "'", "日", "😀"), maxLength: 40, size: "max" }),
  )
  .map((value) => JSON.stringify(value));
const number = fc.oneof(fc.nat(99), fc.integer(), fc.float()).map(String);
const leaf = fc.oneof(
  text,
  number,
  fc.constantFrom(
    "null",
    "undefined",
    "12n",
    "Symbol('s')",
    "new Date(0)",
    "/a/g",
    "function f() {}",
    "Object('s')",
    "root",
  ),
);
const key = fc.oneof(fc.constantFrom("a", "name", "a_longer_key", "[Symbol('k')]"), text);
const { value } = fc.letrec((tie) => {
  const items = fc.array(tie("value"), { maxLength: 4 }).map(String);
  const fields = fc
    .array(fc.tuple(key, tie("value")), { maxLength: 4 })
    .map((all) => `{${all.map((pair) => pair.join(":"))}}`);
  const many = (item) => fc.array(item, { maxLength: 110, size: "max" }).map(String);
  return {
    value: fc.oneof(
      { maxDepth: 5, depthSize: "medium" },
      leaf,
      fields,
      items.map((all) => `[${all}]`),
      fc.oneof(many(number), many(fc.nat(9)), many(leaf)).map((all) => `[${all}]`),
      many(fc.nat(255)).map((all) => `Uint8Array.of(${all})`),
      items.map((all) => `new Set([${all}])`),
      fc
        .tuple(fields, fc.constantFrom("", ".entries()", ".keys()"))
        .map(([all, view]) => `new Map(Object.entries(${all}))${view}`),
      fc
        .tuple(fc.constantFrom("new (class Point {})()", "Object.create(null)", "[1, , 3]", "new Set()", "/a/"), fields)
        .map((parts) => `Object.assign(${parts})`),
    ),
  };
});
const options = fc.record(
  {
    depth: fc.constantFrom(0, 4, null),
    compact: fc.constantFrom(true, false, 1, 5),
    breakLength: fc.constantFrom(30, 120),
    maxArrayLength: fc.constantFrom(0, 7, null),
    maxStringLength: fc.constant(20),
    colors: fc.boolean(),
    sorted: fc.boolean(),
  },
  { requiredKeys: [] },
);

testOnNode24("no silent difference from Node: random values print the same, under any options", async () => {
  const { runtime } = await setUp();
  const cases = await fc.sample(fc.tuple(value, fc.oneof(fc.constant({}), options)), { seed: 1, numRuns: 600 });
  const print = (inspect, [source, options]) =>
    inspect(new Function("root", `root.value = ${source}; return root`)({}), options);
  const code = `const { inspect } = require("util"); export default (cases) => cases.map((one) => (${print})(inspect, one))`;
  const { error, value: printed } = await runtime.run({ code, input: cases });
  expect(error).toBeNull();
  for (const [index, one] of cases.entries()) expect(printed[index], JSON.stringify(one)).toBe(print(inspect, one));
});

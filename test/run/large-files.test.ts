import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { MAX_BODY_BYTES } from "../../src/protocol/job.ts";
import { digestOf } from "../../src/util/digest.ts";
import { setUp } from "../support/runtime.ts";

/** Three bodies, of which no two are equal. */
const SIZE = 2.5 * MAX_BODY_BYTES;
const bytes = Buffer.alloc(SIZE, "seven b");
const PRELUDE = `const fs = require("node:fs"), bytes = Buffer.alloc(${SIZE}, "seven b");`;

async function committed(runtime, root, { plan, error }) {
  expect(error).toBeNull();
  expect(await runtime.commit(plan.id)).toMatchObject({ ok: true });
  return Object.fromEntries(
    fs.readdirSync(root).map((name) => [name, digestOf(fs.readFileSync(path.join(root, name)))]),
  );
}

test("files of several bodies arrive whole, and each body counts once against writeMb", async () => {
  const { runtime, root, state } = await setUp({ log: "start" });
  const code = `${PRELUDE} fs.writeFileSync("a", bytes); fs.appendFileSync("log", bytes.subarray(1));
    fs.writeFileSync("zeros", Buffer.alloc(${SIZE})); fs.writeFileSync("small", "s")`;
  expect(await committed(runtime, root, await runtime.run({ code, limits: { writeMb: 61 } }))).toEqual({
    a: digestOf(bytes),
    log: digestOf(Buffer.concat([Buffer.from("start"), bytes.subarray(1)])),
    zeros: digestOf(Buffer.alloc(SIZE)),
    small: digestOf("s"),
  });
  expect(fs.globSync("**/bodies", { cwd: state })).toHaveLength(1);
});

test("a cell's large file arrives whole", async () => {
  const { runtime, root } = await setUp();
  const cells = runtime.interpreter();
  await cells.run({ code: `${PRELUDE} fs.writeFileSync("a", bytes)` });
  const result = await cells.run({ code: `fs.writeFileSync("b", fs.readFileSync("a").subarray(2))` });
  expect(await committed(runtime, root, result)).toEqual({ a: digestOf(bytes), b: digestOf(bytes.subarray(2)) });
});

test.each([
  ["is written as it was", `fs.writeFileSync("same", bytes)`],
  ["a failed run wrote", `fs.writeFileSync("new", bytes); throw new Error()`],
  ["is in /tmp", `fs.writeFileSync("/tmp/new", bytes)`],
])("a large file that %s never reaches the ledger", async (_, code) => {
  const { runtime, state } = await setUp({ same: bytes });
  expect((await runtime.run({ code: PRELUDE + code })).plan).toBeNull();
  expect(fs.globSync("**/bodies", { cwd: state })).toEqual([]);
});

import * as fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";

const PRINT = 'console.log("so far"); console.error("é");';
const PRINTED = { stdout: "so far\n", stderr: "é\n" };

test.each([
  ["the watchdog ends a search that never yields", "const a=[];a.length=2**32-1;a.indexOf(1)", "TIMEOUT"],
  [
    "the watchdog finds too much memory",
    "const b=new ArrayBuffer(0,{maxByteLength:2**30});b.resize(2**30);new Uint8Array(b).fill(1)",
    "MEMORY_LIMIT",
  ],
  ["V8 aborts the process", "new Array(1e8).fill(0)", "MEMORY_LIMIT"],
])("a run gives its output so far when %s", async (_how, end, code) => {
  const { runtime } = await setUp();
  const limits = { memoryMb: 32, timeoutMs: code === "TIMEOUT" ? 200 : 20_000 };
  expect(await runtime.run({ code: PRINT + end, limits })).toMatchObject({ ...PRINTED, error: { code } });
});

test.each([
  ["waits", "setInterval(() => {}, 1000)"],
  ["spins", "for (;;);"],
])("a run that is aborted while it %s gives its output so far", async (_what, end) => {
  const controller = new AbortController();
  const printed = { action: "printed", input: z.object({}), query: () => controller.abort() };
  const { runtime } = await setUp({}, offering({ printed }));
  const code = `import { printed } from "safeworld:host"; ${PRINT} printed({}); ${end}`;
  expect(await runtime.run({ code, signal: controller.signal })).toMatchObject({
    ...PRINTED,
    error: { code: "ABORTED" },
  });
});

test("a run that is aborted while it waits for its input gives its output so far", async () => {
  const controller = new AbortController();
  const { runtime } = await setUp();
  const stdin = () => new Promise(() => controller.abort());
  const result = await runtime.run({ code: `${PRINT} process.stdin.resume()`, stdin, signal: controller.signal });
  expect(result).toMatchObject({ ...PRINTED, error: { code: "ABORTED" } });
});

test("output arrives whole, whatever its size and however runs and streams interleave", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const write = fc.record({
    text: fc.string({ unit: "binary", minLength: 1, maxLength: 4 }),
    length: fc.constantFrom(1, 7, 30_000),
    times: fc.constantFrom(1, 3000),
    isBytes: fc.boolean(),
  });
  const code = `export default async (writes) => {
    for (const { text, length, times, isBytes } of writes) {
      const bytes = Buffer.from(text.repeat(length));
      for (let i = 0; i < (length > 7 ? 3 : times); i++) {
        for (const part of isBytes ? [bytes.subarray(0, 1), bytes.subarray(1)] : [bytes.toString()]) {
          process.stdout.write(part);
          process.stderr.write(part);
        }
      }
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  }`;
  const runs = await fc.sample(fc.array(write, { minLength: 3, maxLength: 5 }), { seed: 1, numRuns: 6 });
  const results = await Promise.all(runs.map((input) => runtime.run({ code, input })));
  for (const [index, { error, stdout, stderr }] of results.entries()) {
    const expected = runs[index]
      .map(({ text, length, times }) => text.repeat(length * (length > 7 ? 3 : times)))
      .join("");
    expect({ error, isWhole: [stdout === expected, stderr === expected] }).toEqual({
      error: null,
      isWhole: [true, true],
    });
  }
});

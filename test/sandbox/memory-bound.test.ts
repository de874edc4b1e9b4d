import { expect, test } from "vitest";
import { watchSandboxesMb } from "../support/processes.ts";
import { setUp } from "../support/runtime.ts";

const BOUND_MB = 500;
const hold = (mb, wait) => `const held = Buffer.alloc(${mb}e6, 1); ${wait}; return held.length / 1e6`;

test.each([
  ["wait", "await new Promise((resolve) => setTimeout(resolve, 150))"],
  ["execute", "for (const end = Date.now() + 100; Date.now() < end; );"],
])("runs that %s with more memory than the bound all finish, within it", async (_how, wait) => {
  const { runtime } = await setUp({}, { memoryMb: BOUND_MB, threads: 6 });
  const stopWatching = watchSandboxesMb();
  const results = await Promise.all(Array.from({ length: 6 }, () => runtime.run({ code: hold(120, wait) })));
  const peakMb = stopWatching();
  expect(results.map(({ value, error }) => error ?? value)).toEqual(Array(6).fill(120));
  expect(peakMb).toBeGreaterThan(120);
  // The host hears of growth a moment after it, and this one is busy with other tests.
  expect(peakMb).toBeLessThan(BOUND_MB * 1.2);
});

test("a run that could never fit says so, and the next one works", async () => {
  const { runtime } = await setUp({}, { memoryMb: 128 });
  const { error } = await runtime.run({ code: hold(120, "for (;;);"), limits: { memoryMb: 128 } });
  expect(error).toEqual({ code: "MEMORY_LIMIT", message: expect.stringContaining("128 MB that all runs share") });
  expect((await runtime.run({ code: "return 1" })).value).toBe(1);
});

test("interpreters count against the bound, and one that is taken says so", async () => {
  const { runtime } = await setUp({}, { memoryMb: 400, threads: 1 });
  const all = Array.from({ length: 4 }, () => runtime.interpreter());
  for (const cells of all) await cells.run({ code: "const held = Buffer.alloc(70e6, 1)" });
  expect((await runtime.run({ code: "return 1" })).value).toBe(1);
  const results = await Promise.all(all.map((cells) => cells.run({ code: "held.length" })));
  expect(results.find(({ ok }) => !ok).error.message).toContain("400 MB that all runs share");
});

import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { createPool, createRuntime } from "../../src/index.ts";
import { ownSandboxes, sandboxProcesses } from "../support/processes.ts";
import { setUp } from "../support/runtime.ts";
import { inMemory, refusal } from "../workspace/support.ts";

const SPIN = { code: "console.log(); for (;;);", limits: { timeoutMs: 600_000 } };

async function openPool(options = {}) {
  const pool = await createPool(options);
  onTestFinished(() => pool.close());
  return pool;
}

/** Resolves once an endless loop is executing. */
function spin(runtime, actor) {
  return new Promise((onOutput) => runtime.run({ ...SPIN, actor, onOutput }));
}

test("workspaces in memory share one process, which cannot read a disk workspace", async () => {
  const pool = await openPool();
  const [shared] = ownSandboxes();
  for (const n of [1, 2, 3]) expect((await (await inMemory({}, { pool })).run({ code: `return ${n}` })).value).toBe(n);
  const { runtime, root } = await setUp({}, { pool });
  expect(ownSandboxes()).toEqual([shared]);
  await runtime.run({ code: "1" });
  expect(ownSandboxes()).toEqual([shared, ...sandboxProcesses(root)]);
  expect(fs.readFileSync(`/proc/${shared}/cmdline`, "utf8")).not.toContain(root);
  await pool.close();
  await vi.waitFor(() => expect(ownSandboxes()).toEqual([]), 20_000);
  expect((await runtime.run({ code: "1" })).error.code).toBe("ABORTED");
});

test("nothing passes between runtimes: not even an isolate, when their actors have one name", async () => {
  const pool = await openPool({ threads: 1 });
  const [a, b] = [await inMemory({}, { pool }), await inMemory({}, { pool })];
  // A guest can see the garbage that earlier runs have left in its isolate.
  const code = `const kept = Buffer.alloc(20e6, 1); export default process.memoryUsage().external + kept.length`;
  const litter = () => a.run({ code });
  const { value: fresh } = await litter();
  expect((await litter()).value).toBeGreaterThan(fresh + 10e6);
  expect((await b.run({ code })).value).toBeLessThan(fresh + 10e6);
});

test("a later tenant, whose isolate was made ready for it, sees what the first one saw", async () => {
  const pool = await openPool({ threads: 1 });
  const before = ownSandboxes();
  const code = `import fs from "node:fs";
    console.log(await fs.promises.readFile("a", "utf8"), String(async () => {}), Object.getOwnPropertyNames(globalThis).sort());
    (async () => { throw new Error("dropped") })();`;
  const seen = [];
  while (seen.length < 6) {
    const { stdout, error } = await (await inMemory({ a: "text" }, { pool })).run({ code });
    seen.push({ stdout, error });
  }
  expect(seen[0]).toMatchObject({ stdout: expect.stringMatching(/^text async/), error: { message: "Error: dropped" } });
  expect(seen).toEqual(seen.map(() => seen[0]));
  expect(ownSandboxes()).toEqual(before);
});

test("runtimes take turns, however many actors each has, and each has its own queue", async () => {
  const pool = await openPool({ threads: 1, maxQueue: 3 });
  const [greedy, modest] = [await inMemory({}, { pool }), await inMemory({}, { pool })];
  const order = [];
  const run = (runtime, actor) =>
    runtime.run({ code: "1", actor }).then(({ error }) => order.push(error?.code ?? runtime));
  await Promise.all([...Array.from({ length: 20 }, (_, n) => run(greedy, `a${n}`)), run(modest, "a1")]);
  expect(order.filter((entry) => entry === "BUSY")).toHaveLength(4);
  expect(order.filter((entry) => entry !== "BUSY").indexOf(modest)).toBeLessThan(4);
});

test("an actor with nothing running gets a thread while others hold them all", async () => {
  const { runtime } = await setUp({}, { threads: 3 });
  await Promise.all([spin(runtime, "a"), spin(runtime, "a"), spin(runtime, "b")]);
  const starts = [];
  const code = "console.log(); await new Promise((resolve) => setTimeout(resolve, 300)); return 1";
  expect((await runtime.run({ code, actor: "c", onOutput: ({ attempt }) => starts.push(attempt) })).value).toBe(1);
  expect(starts).toHaveLength(1);
});

test("a short run gets past any number of endless ones, and a long one then waits its turn", async () => {
  const pool = await openPool({ threads: 1 });
  const [hog, other, third] = await Promise.all([1, 2, 3].map(() => inMemory({}, { pool })));
  await spin(hog);
  const attempts = [];
  const long = other.run({ ...SPIN, limits: { timeoutMs: 400 }, onOutput: ({ attempt }) => attempts.push(attempt) });
  expect((await third.run({ code: "return 1" })).value).toBe(1);
  await vi.waitFor(() => expect(attempts).toHaveLength(1), 20_000);
  await hog.close();
  expect((await long).error.message).toContain("400 ms");
  expect(attempts).toHaveLength(2);
});

test("closing a runtime ends only its own runs", async () => {
  const pool = await openPool();
  const [leaving, staying] = [await inMemory({}, { pool }), await inMemory({}, { pool })];
  const sleep = (ms) => ({ code: `await new Promise((resolve) => setTimeout(resolve, ${ms})); return 1` });
  const runs = [leaving.run(sleep(9000)), staying.run(sleep(200))];
  await leaving.close();
  expect((await Promise.all(runs)).map(({ error, value }) => error?.code ?? value)).toEqual(["ABORTED", 1]);
});

test("a script that ends the shared process leaves another runtime's interpreter its variables", async () => {
  const pool = await openPool();
  const cells = (await inMemory({}, { pool })).interpreter();
  await cells.run({ code: "const kept = 7" });
  const vandal = await inMemory({}, { pool });
  const { error } = await vandal.run({ code: "'x'.repeat(2**28).split('')", limits: { memoryMb: 32 } });
  expect(error.code).toBe("MEMORY_LIMIT");
  expect((await cells.run({ code: "kept" })).value).toBe(7);
});

test("a process sleeps when idle, and wakes with the workbench as it was", async () => {
  const { runtime, root } = await setUp({}, { idleMs: 100 });
  const workbench = runtime.workbench();
  const code = `require("fs").writeFileSync("a", "kept"); await new Promise((resolve) => setTimeout(resolve, 200))`;
  expect((await runtime.run({ code, workbench })).ok).toBe(true);
  await vi.waitFor(() => expect(sandboxProcesses(root)).toEqual([]), 20_000);
  expect((await runtime.run({ code: `return require("fs").readFileSync("a", "utf8")`, workbench })).value).toBe("kept");
});

test("a pool can give each runtime its own process, which ends with it", async () => {
  const pool = await openPool({ processPerRuntime: true });
  const runtimes = [await inMemory({}, { pool }), await inMemory({}, { pool })];
  await Promise.all(runtimes.map((runtime) => runtime.run({ code: "1" })));
  expect(ownSandboxes()).toHaveLength(2);
  await runtimes[0].close();
  await vi.waitFor(() => expect(ownSandboxes()).toHaveLength(1), 20_000);
});

test("a pool's options are checked, and belong to the pool", async () => {
  const pool = await openPool({ warm: false });
  await expect(createPool({ memoryMb: 10 })).rejects.toMatchObject(refusal("BAD_USAGE", "128 or more"));
  await expect(createPool({ memory: 1 })).rejects.toMatchObject(refusal("BAD_USAGE", "no option 'memory'"));
  const create = (options) => expect(createRuntime({ files: {}, ...options })).rejects;
  await create({ pool, bubblewrap: "required" }).toMatchObject(refusal("BAD_USAGE", "Pass it to createPool"));
  await create({ pool: {} }).toMatchObject(refusal("BAD_USAGE", "must come from createPool"));
  await create({ pool, queue: "redis://localhost" }).toMatchObject(refusal("BAD_USAGE", "no use for a pool"));
  await pool.close();
  await create({ pool }).toMatchObject(refusal("BAD_USAGE", "is closed"));
});

test("workspaces in memory that name no pool share one", async () => {
  const started = new Set();
  for (const n of [1, 2, 3]) {
    await using runtime = await createRuntime({ files: {} });
    expect((await runtime.run({ code: `return ${n}` })).value).toBe(n);
    for (const pid of ownSandboxes()) started.add(pid);
  }
  expect(started.size).toBe(1);
});

test("to cancel one tenant's busy cell loses no other tenant's interpreter", async () => {
  const pool = await openPool();
  const [busy, other] = await Promise.all([1, 2].map(() => createRuntime({ pool, files: {} })));
  const cells = other.interpreter();
  await cells.run({ code: "const kept = 1" });
  const controller = new AbortController();
  const cancelled = { ...SPIN, limits: { timeoutMs: 1500 }, signal: controller.signal };
  const { error, stdout } = await busy.interpreter().run({ ...cancelled, onOutput: () => controller.abort() });
  expect([error.code, stdout]).toEqual(["ABORTED", "\n"]);
  await busy.close();
  expect(await cells.run({ code: "kept" })).toMatchObject({ error: null, value: 1 });
  await other.close();
});

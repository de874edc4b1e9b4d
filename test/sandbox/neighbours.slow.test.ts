import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { offering } from "../support/host-functions.ts";
import { hasAddon, sandboxProcesses } from "../support/processes.ts";
import { setUp } from "../support/runtime.ts";

const CRASH = { code: "'x'.repeat(2**28).split('')", limits: { memoryMb: 32 } };
const STUCK = { code: "const a=[];a.length=2**32-1;for(;;)a.indexOf(1)", limits: { timeoutMs: 100 } };
const WAITS = `import { wait } from "safeworld:host"; console.log("once"); export default await wait(null)`;

/** A runtime whose guests can wait until the test lets them go on. */
async function withWaiting(options = {}) {
  const gate = Promise.withResolvers();
  const query = vi.fn(() => gate.promise);
  const made = await setUp({}, { ...offering({ wait: { action: "wait", input: z.null(), query } }), ...options });
  const arrived = (count) => vi.waitFor(() => expect(query).toHaveBeenCalledTimes(count), 20_000);
  return { ...made, query, arrived, release: gate.resolve };
}

describe.each(["auto", "off"])("with bubblewrap %s", (bubblewrap) => {
  test.each([
    ["aborts", CRASH, "MEMORY_LIMIT"],
    ["hangs", STUCK, "TIMEOUT"],
  ])("a neighbour of a guest that %s the process is run again, and asks nothing twice", async (_how, runaway, code) => {
    const { runtime, root, query, arrived, release } = await withWaiting({ bubblewrap });
    const neighbour = runtime.run({ code: WAITS, actor: "honest" });
    await arrived(1);
    const [first] = sandboxProcesses(root);
    expect((await runtime.run({ ...runaway, actor: "guilty" })).error.code).toBe(code);
    expect(sandboxProcesses(root)).not.toContain(first);
    release("right");
    expect(await neighbour).toMatchObject({ ok: true, value: "right", stdout: "once\n" });
    expect(query).toHaveBeenCalledTimes(1);
  });

  test("no run is tried more than twice", async () => {
    const { runtime, root, arrived } = await withWaiting({ bubblewrap });
    const run = runtime.run({ code: WAITS });
    await arrived(1);
    const [first] = sandboxProcesses(root);
    process.kill(first, "SIGKILL");
    // A worker loads the addon after its process has said that it started.
    const second = await vi.waitUntil(
      () => sandboxProcesses(root).find((pid) => pid !== first && hasAddon(pid)),
      20_000,
    );
    process.kill(second, "SIGKILL");
    expect((await run).error.code).toBe("SANDBOX_CRASHED");
    expect((await runtime.run({ code: "export default 1" })).value).toBe(1);
  });
});

test("the bystanders of a plain culprit go again together, in one process", async () => {
  const { runtime, root, arrived, release } = await withWaiting();
  const bystanders = ["a", "b", "c"].map((actor) => runtime.run({ code: WAITS, actor }));
  await arrived(3);
  await runtime.run({ ...STUCK, actor: "guilty" });
  release("right");
  expect((await Promise.all(bystanders)).map(({ value }) => value)).toEqual(Array(3).fill("right"));
  expect(sandboxProcesses(root)).toHaveLength(1);
});

test("a frozen process is replaced", async () => {
  const { runtime, root } = await setUp();
  await runtime.run({ code: "1" });
  process.kill(sandboxProcesses(root)[0], "SIGSTOP");
  expect((await runtime.run({ code: "export default 'thawed'" })).value).toBe("thawed");
});

test("an actor that keeps ending the process is moved out of the others' way", async () => {
  const { runtime, root } = await setUp();
  const crash = async () => expect((await runtime.run({ ...STUCK, actor: "vandal" })).error.code).toBe("TIMEOUT");
  await crash();
  await crash();
  await runtime.run({ code: "1", actor: "honest" });
  const shared = Math.max(...sandboxProcesses(root));
  await Promise.all([crash(), crash()]);
  expect(sandboxProcesses(root)).toContain(shared);
});

test("a run that waits holds no thread, and its deadline does not count the wait", async () => {
  const { runtime, arrived, release } = await withWaiting({ threads: 1 });
  const waiting = Array.from({ length: 20 }, () => runtime.run({ code: WAITS, limits: { timeoutMs: 1000 } }));
  await arrived(20);
  expect((await runtime.run({ code: "await new Promise(r => setTimeout(r, 1100)); export default 1" })).value).toBe(1);
  release("done");
  expect((await Promise.all(waiting)).map(({ value }) => value)).toEqual(Array(20).fill("done"));
});

test("waiting for a query has a limit of its own", async () => {
  const { runtime } = await withWaiting();
  const { error } = await runtime.run({
    code: `import { wait } from "safeworld:host"; for (;;) await wait(null).catch(() => {})`,
    limits: { waitMs: 100 },
  });
  expect(error).toMatchObject({ code: "TIMEOUT", message: expect.stringContaining("waitMs") });
});

test("actors take turns", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const order = [];
  const run = (actor) => runtime.run({ code: "1", actor }).then(() => order.push(actor));
  await Promise.all([...Array(20).fill("greedy"), "modest"].map(run));
  expect(order.indexOf("modest")).toBeLessThan(4);
});

test("a full queue answers BUSY, to the actor that filled it", async () => {
  const { runtime } = await setUp({}, { threads: 1, maxQueue: 3 });
  const results = await Promise.all(
    [...Array(6).fill("greedy"), "modest"].map((actor) => runtime.run({ code: "1", actor })),
  );
  expect(results.map(({ error }) => error?.code ?? "ok")).toEqual(["ok", "ok", "ok", "ok", "BUSY", "BUSY", "ok"]);
});

test("queue time is apart from run time, and has its own limit", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const [, patient, impatient] = await Promise.all([
    runtime.run({ code: "for(;;);", limits: { timeoutMs: 1000 } }),
    runtime.run({ code: "export default 1", limits: { timeoutMs: 800 } }),
    runtime.run({ code: "export default 1", limits: { waitMs: 50 } }),
  ]);
  expect(patient.value).toBe(1);
  expect(impatient.error.code).toBe("BUSY");
});

test("a signal cancels a run that is queued, waiting or spinning", async () => {
  const { runtime, arrived, query } = await withWaiting({ threads: 1 });
  const controller = new AbortController();
  const start = (code) => runtime.run({ code, signal: controller.signal, limits: { timeoutMs: 600_000 } });
  const runs = [start(WAITS)];
  await arrived(1);
  runs.push(start("for(;;);"), start("1"));
  setTimeout(() => controller.abort(), 100);
  expect((await Promise.all(runs)).map(({ error }) => error.code)).toEqual(["ABORTED", "ABORTED", "ABORTED"]);
  expect(query.mock.calls[0][1].signal.aborted).toBe(true);
  expect((await start("1")).error.code).toBe("ABORTED");
  expect((await runtime.run({ code: "export default 1" })).value).toBe(1);
});

test("runs that wait and then spin cannot take every thread", async () => {
  const { runtime, arrived, release } = await withWaiting({ threads: 2 });
  let ended = 0;
  for (let n = 0; n < 6; n++) {
    const code = `import { wait } from "safeworld:host"; await wait(null); for (;;);`;
    runtime.run({ code, actor: "sly", limits: { timeoutMs: 600_000 } }).then(() => ended++);
  }
  await arrived(6);
  release();
  for (const n of [1, 2, 3]) {
    const code = `await new Promise((r) => setTimeout(r, 20)); export default ${n}`;
    expect((await runtime.run({ code, actor: "honest" })).value).toBe(n);
  }
  expect(ended).toBe(0);
});

test("a guest that reserves all of the process's addresses fails, and its neighbour can still allocate", async () => {
  const { runtime } = await setUp();
  const code = `globalThis.held = [];
    for (let size = 2 ** 46; size >= 2 ** 32; size /= 2)
      try { for (;;) held.push(new ArrayBuffer(0, { maxByteLength: size })); } catch {}`;
  const guilty = await runtime.run({ code, actor: "guilty" });
  const honest = await runtime.run({ code: "new WebAssembly.Memory({ initial: 1 })", actor: "honest" });
  expect([guilty.error?.code, honest.error]).toEqual(["MEMORY_LIMIT", null]);
});

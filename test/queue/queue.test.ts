import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { createRuntime } from "../../src/index.ts";
import { folder } from "../support/folders.ts";
import { freePort } from "../support/ports.ts";
import { isRunning, sandboxProcesses } from "../support/processes.ts";
import { safeworld, setUp } from "../support/runtime.ts";
import { startRedis, startWorker } from "./servers.ts";

const FS = `import fs from "node:fs";`;
const ASKS = `import { ask } from "safeworld:host";`;

function asking(query, verdict = "allow") {
  const rules = [
    { action: "ask", verdict },
    { action: "fs.*", resource: "**", verdict: "allow" },
  ];
  return {
    policy: { actions: { ask: { risk: 1 } }, rules },
    functions: { ask: { action: "ask", input: z.number(), query } },
  };
}

async function cluster(files = {}, options = {}) {
  const redis = await startRedis();
  const made = await setUp(files, { queue: redis.queue, ...options });
  return { ...redis, ...made, worker: await startWorker(redis.queue, made.root) };
}

test("2,000 runs over two workers lose none when one is killed, and leave nothing in Redis", async () => {
  const query = vi.fn(async (n) => n * 2);
  const { runtime, queue, root, worker, client } = await cluster({}, asking(query));
  await startWorker(queue, root);
  let done = 0;
  const runs = Array.from({ length: 2000 }, async (_, n) => {
    const result = await runtime.run({
      code: `${ASKS} console.log(${n}); export default await ask(${n})`,
      actor: `a${n % 5}`,
    });
    if (++done === 500) worker.kill("SIGKILL");
    return [result.error, result.value, result.stdout];
  });
  expect(await Promise.all(runs)).toEqual(Array.from({ length: 2000 }, (_, n) => [null, n * 2, `${n}\n`]));
  expect(query).toHaveBeenCalledTimes(2000);

  const left = async () =>
    (await client.keys("*")).filter((key) => !/:(meta|id|pc|marker|events|stalled-check|present:.*)$/.test(key));
  // The dead worker's mail expires.
  await vi.waitFor(async () => expect(await left()).toEqual([]), { timeout: 45_000, interval: 500 });
  await runtime.close();
  expect(await client.xlen("safeworld:default:events")).toBe(0);
}, 180_000);

test("a workbench, a prompt, a large file and a commit work as they do embedded", async () => {
  const approve = vi.fn(async () => true);
  const { runtime, root } = await cluster({ a: "a" }, { ...asking(async (n) => n + 1, "prompt"), approve });
  const workbench = runtime.workbench();
  await runtime.run({ code: `${FS} fs.writeFileSync("big", Buffer.alloc(40e6, 7))`, workbench });
  const { plan, value } = await runtime.run({
    code: `${FS} ${ASKS} fs.rmSync("a"); export default await ask(fs.statSync("big").size)`,
    workbench,
  });
  expect([value, approve.mock.calls.length]).toEqual([40e6 + 1, 1]);
  expect((await runtime.commit(plan.id)).ok).toBe(true);
  expect(fs.readdirSync(root)).toEqual(["big"]);
});

test("ticks, tools and workflow steps go through the queue", async () => {
  const { runtime, root } = await cluster({
    "a.txt": "needle",
    "bot.pia":
      "pia: 2\nname: bot\ncoverage: writes\nreversibility: reversible\nschedule:\n  timer: 1000\nskills:\n  - name: write\n    does: js:write\n    posture: sandboxed\n",
    "bot.js": `${FS} export function write() { fs.writeFileSync("ticked", "") }`,
    "flow.yon": `@DOC ver=2.0 | id=flow | title="Flow" | kind=workflow\n@STEP rid=s | n:int=1 | op=std:data.regex@v1 | args=[pattern="b+",text="abbc"] | out=[block:found]\n`,
  });
  const workers = sandboxProcesses(root);
  expect((await runtime.run({ file: "bot.pia" })).plan.operations).toMatchObject([{ path: "ticked" }]);
  expect(JSON.stringify((await runtime.run({ file: "flow.yon" })).value)).toContain(`["bb"]`);
  const { tools } = await runtime.tools();
  expect((await tools.find(({ name }) => name === "grep").call({ pattern: "needle" })).text).toContain("a.txt");
  expect(sandboxProcesses(root)).toEqual(workers);
});

test("a worker whose mount is out of date yields a stale plan", async () => {
  const { queue } = await startRedis();
  const { runtime, read } = await setUp({ source: "new" }, { queue });
  await startWorker(queue, folder({ source: "old" }));
  const { plan } = await runtime.run({ code: `${FS} fs.copyFileSync("source", "copy")` });
  expect((await runtime.commit(plan.id)).error.code).toBe("PLAN_STALE");
  expect(() => read("copy")).toThrow();
});

test("a queue serves one folder, at any path and after it is replaced, and refuses another", async () => {
  const { queue } = await startRedis();
  const [first, second] = [await setUp({ a: "first" }, { queue }), await setUp({ a: "second" }, { queue })];
  const read = async ({ runtime }) => {
    const { value, error } = await runtime.run({ code: `${FS} export default fs.readFileSync("a", "utf8")` });
    return value ?? error.message;
  };
  const refusal = expect.stringContaining("serve another workspace folder");
  // To the worker, neither folder looks like its mount.
  const worker = await startWorker(queue, folder({ a: "first" }));
  expect([await read(first), await read(second)]).toEqual(["first", refusal]);

  const moved = path.join(folder(), "moved");
  fs.renameSync(first.root, moved);
  fs.mkdirSync(first.root);
  const [elsewhere, inMemory] = [
    await setUp({}, { queue, root: moved }),
    await createRuntime({ queue, files: { a: "own" } }),
  ];
  expect([await read(first), await read(elsewhere), await read({ runtime: inMemory })]).toEqual([
    "first",
    "first",
    "own",
  ]);
  await inMemory.close();

  worker.kill("SIGTERM");
  await worker.exited;
  await startWorker(queue, second.root);
  expect([await read(second), await read(first)]).toEqual(["second", refusal]);
});

test("with no worker under its name, or no Redis, a run fails with the cause", async () => {
  const { queue, root, client } = await cluster();
  const unserved = await setUp({}, { root, queue: `${queue}#other` });
  const unreachable = await setUp({}, { queue: `redis://:hunter2@127.0.0.1:${await freePort()}` });
  const [noWorker, noRedis] = await Promise.all(
    [unserved, unreachable].map(({ runtime }) => runtime.run({ code: "1" })),
  );
  expect(noWorker.error).toMatchObject({ code: "SANDBOX_UNAVAILABLE", message: expect.stringContaining("No worker") });
  expect(noRedis.error).toMatchObject({
    code: "SANDBOX_UNAVAILABLE",
    message: expect.stringContaining("ECONNREFUSED"),
  });
  expect(noRedis.error.message).not.toContain("hunter2");
  await vi.waitFor(async () => expect(await client.zcard("safeworld:other:prioritized")).toBe(0), 10_000);
});

test("a run under way fails when Redis goes, and runs work again when it is back", async () => {
  const query = vi.fn(() => new Promise(() => {}));
  const { runtime, server, port } = await cluster({}, asking(query));
  const run = runtime.run({ code: `${ASKS} await ask(1)` });
  await vi.waitFor(() => expect(query).toHaveBeenCalled(), 10_000);
  server.kill("SIGKILL");
  expect((await run).error.code).toBe("SANDBOX_UNAVAILABLE");
  await startRedis(port);
  await vi.waitFor(async () => expect((await runtime.run({ code: "export default 1" })).value).toBe(1), 40_000);
});

test("SIGTERM lets the runs under way finish", async () => {
  const answer = Promise.withResolvers();
  const query = vi.fn(() => answer.promise);
  const { runtime, worker } = await cluster({}, asking(query));
  const run = runtime.run({
    code: `${ASKS} await ask(1); await new Promise((r) => setTimeout(r, 6000)); export default 2`,
  });
  await vi.waitFor(() => expect(query).toHaveBeenCalled(), 10_000);
  worker.kill("SIGTERM");
  answer.resolve(1);
  expect((await run).value).toBe(2);
  expect(await worker.exited).toEqual([0, null]);
});

test("a runaway is contained on its worker, and a signal stops one there", async () => {
  const { runtime, root } = await cluster();
  expect((await runtime.run({ code: "Array.from({length:1e8},(_,i)=>i)", limits: { memoryMb: 32 } })).error.code).toBe(
    "MEMORY_LIMIT",
  );
  const spinning = await runtime.run({
    code: "console.log(1); for(;;);",
    limits: { timeoutMs: 600_000 },
    signal: AbortSignal.timeout(1500),
  });
  expect(spinning).toMatchObject({ stdout: "1\n", error: { code: "ABORTED" } });
  await vi.waitFor(() => expect(sandboxProcesses(root).some(isRunning)).toBe(false), 10_000);
});

test("the command takes --queue, and an idle host exits by itself", async () => {
  const { queue, root, state } = await cluster({ "a.mjs": "export default 5" });
  expect((await safeworld({ root, state }, "run", "a.mjs", "--queue", queue, "--json")).json().value).toBe(5);
  const code = `const { createRuntime } = await import(${JSON.stringify(path.resolve("dist/index.js"))});
    console.log((await (await createRuntime(${JSON.stringify({ root, state, queue })})).run({ file: "a.mjs" })).value)`;
  expect((await promisify(execFile)(process.execPath, ["--input-type=module", "-e", code])).stdout).toBe("5\n");
  const lost = await safeworld({ root, state }, "worker", "--queue", `redis://127.0.0.1:${await freePort()}`);
  expect([lost.status, lost.stderr]).toEqual([1, expect.stringContaining("cannot be reached")]);
});

import { expect, test } from "vitest";
import * as z from "zod";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";

const PRELUDE = `const cp = require("node:child_process"), { once } = require("node:events");
  const node = (code, options) => cp.spawn("node", ["-e", code], options);
  const nodeSync = (code) => cp.execFileSync("node", ["-e", code], { encoding: "utf8", stdio: "pipe" });`;

async function run(code, limits = {}, files = {}, options = {}) {
  const { runtime } = await setUp(files, options);
  return runtime.run({ code: `${PRELUDE}\n${code}`, limits });
}

test("a run changes nothing: its processes make one plan, which a failed run drops", async () => {
  const { runtime, read } = await setUp({ "a.txt": "old" });
  const code = `${PRELUDE} nodeSync("fs.writeFileSync('a.txt', 'new')"); cp.execSync("cp a.txt b.txt");`;
  const { plan } = await runtime.run({ code });
  expect(plan.operations.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
  expect(read("a.txt")).toBe("old");
  expect(await runtime.run({ code: `${code} throw 1` })).toMatchObject({ ok: false, plan: null });
});

test("the gate answers a child as it does its parent, and counts their refusals together", async () => {
  const peek = `nodeSync("try { fs.readFileSync('.env') } catch (error) { console.log(error.code) }")`;
  const files = { ".env": "KEY=1" };
  expect(await run(`return ${peek}`, {}, files)).toMatchObject({ value: "EACCES\n", refusals: [{ resource: ".env" }] });
  expect((await run(`for (;;) ${peek}`, { refusals: 3 }, files)).error.code).toBe("TOO_MANY_REFUSALS");
});

test("processes share the run's memory, of which garbage takes none", async () => {
  const hold = (count) => `const children = [];
    for (let n = 0; n < ${count}; n++) {
      children.push(node("kept = Buffer.alloc(20e6); for (n of [1, 2]) Buffer.alloc(12e6); console.log(); setInterval(() => {}, 999)"));
      await once(children[n].stdout, "data");
    }
    for (const child of children) child.kill();`;
  expect((await run(hold(2), { memoryMb: 64 })).error).toBeNull();
  expect((await run(hold(4), { memoryMb: 64 })).error.code).toBe("MEMORY_LIMIT");
});

test("a child's WebAssembly memory counts with the rest", async () => {
  const hold = `kept = new WebAssembly.Memory({ initial: 600 })`;
  expect((await run(`nodeSync("${hold}")`, { memoryMb: 64 })).error).toBeNull();
  expect((await run(`${hold}; nodeSync("${hold}")`, { memoryMb: 64 })).error.code).toBe("MEMORY_LIMIT");
});

test("the limit on processes counts those at once, and many short ones fit in little memory", async () => {
  const many = (count) => `await Promise.all(Array.from({ length: ${count} }, () => once(node("0"), "close")));`;
  expect((await run(many(3) + many(3), { processes: 4 })).error).toBeNull();
  expect((await run(many(4), { processes: 4 })).error.message).toContain("limit processes of 4");
  expect((await run(many(200), { memoryMb: 64 })).error).toBeNull();
});

test("an unreferenced interval does not hold a run, which says so at once if nothing can wake any process", async () => {
  expect((await run(`node("setInterval(() => {}, 9)", { stdio: "ignore" }).unref()`)).error).toBeNull();
  expect((await run(`cp.spawn("cat")`, { timeoutMs: 1e6 })).error.message).toContain("would never end");
});

test("a parent's timer can still kill a child that never yields", async () => {
  const code = `const child = node("for (;;);"); setTimeout(() => child.kill(), 300); return once(child, "exit")`;
  expect((await run(code, { timeoutMs: 1500 })).value).toEqual([null, "SIGTERM"]);
});

test("a child that handles the signal of its timeout goes on", async () => {
  const child =
    "process.on('SIGTERM', () => (process.exitCode = 5)); child_process.execSync('sleep 1.1'); setTimeout(() => {}, 9)";
  expect((await run(`return cp.spawnSync("node", ["-e", "${child}"], { timeout: 1000 }).status`)).value).toBe(5);
});

test("a child of a waiting parent gets its answers from the host", async () => {
  const functions = { double: { action: "double", input: z.number(), query: (n) => 2 * n } };
  const code = `return nodeSync("require('safeworld:host').double(21).then(console.log)")`;
  expect(await run(code, {}, {}, offering(functions))).toMatchObject({ error: null, value: "42\n" });
});

test("more children can wait in synchronous calls at once than one stack holds", async () => {
  const code = `const waiters = Array.from({ length: 120 }, () => node("child_process.spawnSync('sleep', ['0.005'])", { stdio: "ignore" }));
    return [...new Set((await Promise.all(waiters.map((child) => once(child, "exit")))).flat())]`;
  expect((await run(code, { timeoutMs: 30_000 })).value).toEqual([0, null]);
});

test("each cell of an interpreter can start children, which end with it", async () => {
  const { runtime } = await setUp();
  const cells = runtime.interpreter();
  const run = async (code) => {
    const { error, value } = await cells.run({ code });
    return error ?? value;
  };
  expect(
    await run(
      `${PRELUDE} const left = node("setInterval(() => {}, 9)", { stdio: "ignore" }); left.unref(); nodeSync("console.log(1)")`,
    ),
  ).toBe("1\n");
  expect(
    await run(
      `const next = node("setTimeout(() => {}, 9)"); left.kill(); [await once(next, "close"), left.signalCode]`,
    ),
  ).toEqual([[0, null], "SIGKILL"]);
});

test("nothing passes from one child to the next", async () => {
  const code = `return [1, 2].map(() => nodeSync("console.log([].mark, globalThis.mark); Array.prototype.mark = mark = 1"))`;
  expect((await run(code)).value).toEqual(["undefined undefined\n", "undefined undefined\n"]);
});

test("the host survives every guest: children that each use up their stack and then wait", async () => {
  const dive = `const overflow = () => overflow(); try { overflow() } catch {}
    Reflect.apply(() => cp.execFileSync("node", ["dive.js"]), null, Array(90_000).fill(0))`;
  const { error } = await run(`cp.execFileSync("node", ["dive.js"])`, {}, { "dive.js": PRELUDE + dive });
  expect(error).toMatchObject({ code: "GUEST_ERROR", message: expect.stringContaining("Maximum call stack size") });
});

import { setTimeout } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { setUp } from "../support/runtime.ts";

const IMPORT = `import { find, send } from "safeworld:host";`;

async function withFunctions(verdict, options = {}) {
  const query = vi.fn(async ({ id }) => ({ id, name: "Ada" }));
  const effect = vi.fn();
  const functions = {
    find: { action: "crm.find", input: z.object({ id: z.string() }), query },
    send: { action: "send", input: z.object({ to: z.string() }), effect },
  };
  const policy = {
    actions: { "crm.find": { risk: 1 }, send: { risk: 1, reversibility: "reversible" } },
    rules: [
      { action: "crm.*", verdict },
      { action: "send", verdict },
      { action: "fs.read", resource: "**", verdict: "allow" },
      { action: "fs.read", resource: "private/**", verdict },
    ],
  };
  return { ...(await setUp({ "private/a": "A" }, { functions, policy, ...options })), query, effect };
}

test("a query is answered during the run", async () => {
  const { runtime } = await withFunctions("allow");
  const code = `${IMPORT} export default Promise.all(Array.from({ length: 200 }, (_, n) => find({ id: String(n) })))`;
  const { value, plan } = await runtime.run({ code });
  expect(value).toEqual(Array.from({ length: 200 }, (_, n) => ({ id: String(n), name: "Ada" })));
  expect(plan).toBeNull();
});

test("a run changes nothing: an effect waits in the plan, and a failed run leaves none", async () => {
  const { runtime, effect } = await withFunctions("allow");
  expect((await runtime.run({ code: `${IMPORT} await send({ to: "a" }); throw 1` })).plan).toBeNull();
  const { plan } = await runtime.run({ code: `${IMPORT} send({ to: "b" })` });
  expect(plan.operations).toMatchObject([{ kind: "effect" }]);
  expect(effect).not.toHaveBeenCalled();
  expect((await runtime.commit(plan.id)).ok).toBe(true);
  expect(effect).toHaveBeenCalledExactlyOnceWith({ to: "b" }, expect.objectContaining({ key: expect.any(String) }));
});

test("a script that exits without its answers has all its effects planned, in order, and waits for no query", async () => {
  const { runtime, query } = await withFunctions("allow");
  query.mockImplementation(() => new Promise(() => {}));
  const code = `${IMPORT}
    for (let n = 0; n < 100; n++) find({ id: "never answered" });
    for (let n = 0; n < 2000; n++) send({ to: String(n) });
    process.exit(0);`;
  for (const runner of [runtime, runtime.interpreter()]) {
    const { plan, usage } = await runner.run({ code });
    expect(plan.operations.map(({ input }) => input.to)).toEqual(Array.from({ length: 2000 }, (_, n) => String(n)));
    expect(usage.hostCalls).toBeLessThanOrEqual(2100);
  }
});

test("an exit listener's effects are planned, and its rejection fails the run", async () => {
  const { runtime } = await withFunctions("allow");
  const onExit = (body) => runtime.run({ code: `${IMPORT} process.on("exit", async () => { ${body} })` });
  const { plan } = await onExit('send({ to: "a" }); send({ to: "b" }); await 0; send({ to: "c" })');
  expect(plan.operations.map(({ input }) => input.to)).toEqual(["a", "b", "c"]);
  expect((await onExit('throw new Error("late")')).error?.message).toBe("Error: late");
});

test("a script that exits before it hears of an invalid input fails", async () => {
  const { runtime } = await withFunctions("allow");
  const { error, plan } = await runtime.run({ code: `${IMPORT} send({ to: "a" }); send({ to: 7 }); process.exit(0)` });
  expect([error?.code, error?.message, plan]).toEqual(["GUEST_ERROR", expect.stringMatching(/expected string/), null]);
});

test("a script fails if it exits with a failed call's answer still waiting for it", async () => {
  const { runtime } = await withFunctions("allow");
  const blocked = 'require("child_process").execSync("sleep 0.3")';
  const run = (body) => runtime.run({ code: `${IMPORT} const sent = send({ to: 7 }); ${body}; process.exit(0)` });
  expect((await run(`await null; ${blocked}`)).error?.message).toMatch(/expected string/);
  expect((await run("await sent.catch(() => {})")).error).toBeNull();
});

test.each(["process.exit(0)", "process.nextTick(process.exit, 0)"])(
  "a failed call is not lost when its answer comes with one that leads to %s",
  async (exit) => {
    const { runtime } = await withFunctions("allow");
    const code = `${IMPORT} const sent = send({ to: "a" }); send({ to: 7 });
      require("child_process").execSync("sleep 0.3"); await sent; ${exit}`;
    expect((await runtime.run({ code })).error?.message).toMatch(/expected string/);
  },
);

test("a run fails if a child exits with 0 before it hears of an invalid input", async () => {
  const { runtime } = await withFunctions("allow");
  const child = JSON.stringify(`${IMPORT} send({ to: 7 }); process.exit(Number(process.argv[1]))`);
  const code = `${IMPORT} require("child_process").spawnSync("node", ["--input-type=module", "-e", ${child}, process.argv[2]]);
    await send({ to: "b" })`;
  expect((await runtime.run({ code, args: ["0"] })).error?.message).toMatch(/expected string/);
  expect((await runtime.run({ code, args: ["1"] })).error).toBeNull();
});

/** A runtime whose `send` has these properties, and a script that imports it. */
async function runWithSend(declared, code, options) {
  const send = { action: "send", input: z.any(), effect() {}, ...declared };
  const { runtime } = await withFunctions("allow", { functions: { send } });
  return runtime.run({ code: `import { send } from "safeworld:host"; ${code}`, ...options });
}

test.each([
  ["has too many values", {}, "Array(250_001).fill(0)", "250000 values"],
  ["names no resource", { resource: ({ to }) => to.toString() }, "{}", "toString"],
  ["is never checked", { input: z.any().refine(() => new Promise(() => {})) }, "{}", "waited 1000 ms"],
])("a script that exits fails, rather than lose an effect that %s", async (_, declared, input, why) => {
  const { error } = await runWithSend(declared, `send(${input}); process.exit(0)`, { limits: { waitMs: 1000 } });
  expect(error?.message).toContain(why);
});

test("an effect that is being checked as its script exits is checked, counted and planned once", async () => {
  const check = vi.fn(() => setTimeout(200, true));
  const code = "send(Array(100_000).fill(0)); setTimeout(() => process.exit(0), 20)";
  const { plan, usage } = await runWithSend({ input: z.any().refine(check) }, code, { limits: { memoryMb: 12 } });
  expect([plan?.operations.length, usage.hostCalls, check.mock.calls.length]).toEqual([1, 1, 1]);
});

test("a denial that misspells a function's action is refused", async () => {
  const policy = { rules: [{ action: "crm.fnid", verdict: "deny" }] };
  await expect(withFunctions("allow", { policy })).rejects.toThrow("crm.find");
});

test("input that the schema refuses never reaches the function", async () => {
  const { runtime, query } = await withFunctions("allow");
  const { value } = await runtime.run({
    code: `${IMPORT} export default find({ id: 7 }).catch((e) => [e.code, e.message])`,
  });
  expect(value).toEqual(["INVALID_INPUT", expect.stringMatching(/expected string.*id/s)]);
  expect(query).not.toHaveBeenCalled();
});

test("a query that throws gives the guest its message, and not its stack", async () => {
  const { runtime, query } = await withFunctions("allow");
  query.mockRejectedValue(new Error("the CRM is down"));
  const { error } = await runtime.run({ code: `${IMPORT} await find({ id: "1" })` });
  expect(error.message).toContain("the CRM is down");
  expect(JSON.stringify(error)).not.toContain("host-functions.test");
});

test("equal refusals are one record, and a run that keeps retrying is ended", async () => {
  const { runtime, query } = await withFunctions("deny");
  const code = `${IMPORT} for (;;) await find({ id: "1" }).catch(() => {})`;
  const { error, refusals } = await runtime.run({ code, limits: { refusals: 50 } });
  expect(error.code).toBe("TOO_MANY_REFUSALS");
  expect(refusals).toMatchObject([{ action: "crm.find", count: 50 }]);
  expect(query).not.toHaveBeenCalled();
});

test("calls to the host have a quota", async () => {
  const { runtime, query } = await withFunctions("allow");
  const code = `${IMPORT} for (;;) try { await find({ id: "1" }) } catch {}`;
  expect((await runtime.run({ code, limits: { hostCalls: 5 } })).error.code).toBe("QUOTA_EXCEEDED");
  expect(query).toHaveBeenCalledTimes(5);
});

test("a prompt on a read stops the run, and the next attempt asks and prints nothing twice", async () => {
  const approve = vi.fn(async () => true);
  const { runtime, query } = await withFunctions("prompt", { approve });
  const code = `${IMPORT} import fs from "fs"; console.log((await find({ id: "1" })).name);
    export default fs.readFileSync("private/a", "utf8") + fs.readFileSync("private/a", "utf8")`;
  expect(await runtime.run({ code })).toMatchObject({ ok: true, value: "AA", stdout: "Ada\n" });
  expect(approve.mock.calls.map(([{ action, resource }]) => [action, resource])).toEqual([
    ["crm.find", ""],
    ["fs.read", "private/a"],
  ]);
  expect(query).toHaveBeenCalledTimes(1);
});

test.each([
  ["nobody to ask", undefined],
  ["a no", async () => false],
  ["anything but true", async () => "yes"],
  ["an error", async () => Promise.reject(new Error("broken"))],
  ["no answer in time", () => new Promise(() => {})],
])("the default answer is no: %s", async (_what, approve) => {
  const { runtime, query } = await withFunctions("prompt", { approve, limits: { waitMs: 100 } });
  const code = `${IMPORT} import fs from "fs/promises";
    export default [await fs.readFile("private/a").catch((e) => e.code), await find({ id: "1" }).catch((e) => e.code)]`;
  const { value, refusals } = await runtime.run({ code, limits: { waitMs: 10_000 } });
  expect(value).toEqual(["EACCES", "REFUSED_BY_GATE"]);
  expect(refusals).toHaveLength(2);
  expect(query).not.toHaveBeenCalled();
});

test("a run's own waitMs bounds its prompts, and a cell's does too", async () => {
  const approve = ({ signal }) => setTimeout(1500, true, { signal });
  const { runtime } = await withFunctions("prompt", { approve });
  for (const runner of [runtime, runtime.interpreter()]) {
    // A sandbox that is still starting would count against the limit.
    await runner.run({ code: "" });
    const { ok, refusals } = await runner.run({
      code: 'require("fs").readFileSync("private/a")',
      limits: { waitMs: 300 },
    });
    expect([ok, refusals.map(({ resource }) => resource)]).toEqual([false, ["private/a"]]);
  }
});

test("after five refused reads, a run's other prompts are refused without starting it again", async () => {
  const approve = vi.fn(async () => false);
  const files = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`${n}`, ""]));
  const policy = { rules: [{ action: "fs.read", resource: "**", verdict: "prompt" }] };
  const { runtime } = await setUp(files, { policy, approve });
  const { refusals } = await runtime.run({
    code: `for (let n = 0; n < 30; n++) try { require("fs").readFileSync(String(n)) } catch {}`,
  });
  expect([refusals.length, approve.mock.calls.length]).toEqual([30, 5]);
});

test("a person who said no is not asked again in that run", async () => {
  const approve = vi.fn(async () => false);
  const { runtime } = await withFunctions("prompt", { approve });
  await runtime.run({
    code: `${IMPORT} await Promise.allSettled(Array.from({ length: 20 }, () => find({ id: "1" })))`,
  });
  expect(approve).toHaveBeenCalledTimes(1);
});

test("after five refused queries, a run's other prompts are refused without asking", async () => {
  const approve = vi.fn(async () => false);
  const find = { action: "find", input: z.string(), resource: (id) => id, query: () => 1 };
  const policy = { actions: { find: { risk: 1 } }, rules: [{ action: "find", verdict: "prompt" }] };
  const { runtime } = await setUp({}, { functions: { find }, policy, approve });
  const { refusals } = await runtime.run({
    code: `import { find } from "safeworld:host"; for (let n = 0; n < 30; n++) await find(String(n)).catch(() => {})`,
  });
  expect([refusals.length, approve.mock.calls.length]).toEqual([30, 5]);
});

test("a Map or a Set crosses with its contents, in an input, an answer and a value", async () => {
  const { runtime, query } = await withFunctions("allow");
  query.mockResolvedValueOnce(new Map([["a", new Set([Uint8Array.of(1)])]]));
  const code = `${IMPORT} export default async (input) => [input, await find({ id: "1" }), new Map([[{ x: 1 }, 2]])]`;
  expect((await runtime.run({ code, input: { ids: new Set([1]) } })).value).toEqual([
    { ids: [1] },
    { a: [Uint8Array.of(1)] },
    [[{ x: 1 }, 2]],
  ]);
});

test("a Map whose keys would be the same in an object crosses as pairs", async () => {
  const { runtime } = await withFunctions("allow");
  const pairs = [
    [1, "a"],
    ["1", "b"],
  ];
  const code = "export default (input) => [input, new Map(input), new Map(input.slice(0, 1))]";
  expect((await runtime.run({ code, input: new Map(pairs) })).value).toEqual([pairs, pairs, { 1: "a" }]);
});

test("a circle through a Map or a Set is an error, in an answer and in a value", async () => {
  const { runtime, query } = await withFunctions("allow");
  const nodes = Array.from({ length: 20 }, () => ({ peers: new Set() }));
  for (const node of nodes) for (const peer of nodes) node.peers.add(peer);
  query.mockResolvedValueOnce(nodes[0]);
  for (const value of [`find({ id: "1" })`, `(map => map.set("self", map))(new Map())`]) {
    const { error } = await runtime.run({ code: `${IMPORT} export default ${value}` });
    expect(error.message).toMatch(/circular/);
  }
});

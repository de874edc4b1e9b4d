import { hash } from "node:crypto";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { MB } from "../../src/protocol/limits.ts";
import { setUp } from "../support/runtime.ts";

const HOST = `import { look, send } from "safeworld:host";`;

function hosting(query = () => null, effect = () => null) {
  return {
    policy: {
      actions: { look: { risk: 1 }, send: { risk: 2, reversibility: "compensable" } },
      actors: { script: { kind: "pi", posture: "trusted", authority: "autonomous" } },
      rules: ["look", "send", "fs.*"].map((action) => ({ action, resource: "**", verdict: "allow" })),
    },
    functions: {
      look: { action: "look", input: z.string(), resource: (name) => name, query },
      send: { action: "send", input: z.string(), resource: (name) => name, effect },
    },
  };
}

test("a result says what its run cost, and the trail keeps that with the code's digest and each query", async () => {
  const { runtime } = await setUp({ in: "x".repeat(5000) }, hosting());
  const code = `${HOST} import fs from "node:fs"; await look("a"); await look("b");
    fs.writeFileSync("out", fs.readFileSync("in").subarray(0, 300)); globalThis.held = new Uint8Array(${40 * MB})`;
  const { id, usage } = await runtime.run({ code });
  expect(usage).toMatchObject({ readBytes: 5000, writtenBytes: 300, hostCalls: 2 });
  expect(usage.memoryMb).toBeGreaterThan(40);
  expect(await runtime.log({ run: id })).toMatchObject([
    { kind: "query", actor: "script", action: "look", resource: "a" },
    { kind: "query", action: "look", resource: "b" },
    { kind: "run", digest: hash("sha256", code), usage: { ...usage, wallMs: expect.any(Number) } },
  ]);

  const next = await runtime.run({ code: "return 1" });
  expect(next.id).not.toBe(id);
  expect(next.usage.memoryMb).toBeLessThan(10);
});

test("waiting costs no processor time, not even a neighbour's, and a run that fails is measured too", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const [sleeper, spinner] = await Promise.all([
    runtime.run({ code: "await new Promise((done) => setTimeout(done, 400))" }),
    runtime.run({ code: "for (;;);", limits: { timeoutMs: 400 } }),
  ]);
  expect(spinner.error.code).toBe("TIMEOUT");
  expect(sleeper.usage.wallMs).toBeGreaterThan(390);
  expect(sleeper.usage.cpuMs).toBeLessThan(spinner.usage.cpuMs);
});

test("context reaches queries and effects, and neither the guest nor a plan's reader", async () => {
  const [query, effect] = [vi.fn(), vi.fn()];
  const { runtime } = await setUp({}, hosting(query, effect));
  const context = { user: "u7-secret" };
  const result = await runtime.run({
    code: `${HOST} await look("a"); await send("b"); export default (...given) => [given, process.env, process.argv]`,
    context,
  });
  expect(result.error).toBe(null);
  expect(JSON.stringify([result, await runtime.show(result.plan.id), await runtime.log()])).not.toContain("u7-secret");
  expect(query.mock.calls[0][1].context).toBe(context);
  expect((await runtime.commit(result.plan.id, { approve: () => true })).error).toBe(null);
  expect(effect.mock.calls[0][1].context).toEqual(context);
});

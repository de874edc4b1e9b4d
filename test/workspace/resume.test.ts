import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { inMemory, refusal, script, text } from "./support.ts";

const add = (runtime, workbench, word) => script(runtime, `fs.appendFileSync("a", "${word}")`, { workbench });
const waiting = async (runtime) => (await runtime.plans()).map(({ id }) => id);

test("a later runtime goes on from a plan, and its next plan takes that one's place", async () => {
  const { runtime: first, root, state, read } = await setUp({ a: "0", input: "in" });
  const { plan } = await script(first, `fs.appendFileSync("a", "1"); fs.writeFileSync("b", fs.readFileSync("input"))`);
  await first.close();
  const { runtime } = await setUp({}, { root, state });
  const workbench = runtime.workbench({ from: plan.id.slice(0, 5) });
  expect(workbench.publish().id).toBe(plan.id);
  const next = await add(runtime, workbench, "2");
  expect(await waiting(runtime)).toEqual([next.plan.id]);

  await runtime.writeFile("input", "changed");
  expect((await runtime.revalidate(next.plan.id)).changedInputs).toEqual(["input"]);
  await runtime.writeFile("input", "in");
  expect((await runtime.commit(next.plan.id)).error).toBeNull();
  expect([read("a"), read("b")]).toEqual(["012", "in"]);
  expect(() => runtime.workbench({ from: next.plan.id })).toThrow("already committed");
  expect(() => runtime.workbench({ from: "zzz" })).toThrow("has no plan");
});

test("going on from an earlier plan is a branch, which leaves the later work waiting", async () => {
  const runtime = await inMemory({ a: "0" });
  const workbench = runtime.workbench();
  const [early, late] = [await add(runtime, workbench, "1"), await add(runtime, workbench, "2")];
  const branch = await add(runtime, runtime.workbench({ from: early.plan.id, title: "other" }), "3");
  expect(await waiting(runtime)).toEqual([branch.plan.id, late.plan.id]);
  await runtime.discard(late.plan.id);
  await runtime.prune({ olderThanDays: 0 });
  expect((await runtime.commit(branch.plan.id)).error).toBeNull();
  expect(await text(runtime, "a")).toBe("013");
});

test("a plan cannot shed its policy by being resumed without one", async () => {
  const policy = { rules: [{ action: "fs.write", resource: "**", verdict: "prompt" }] };
  const { runtime: first, root, state } = await setUp({}, { policy });
  const { plan } = await script(first, `fs.writeFileSync("a", "1")`);
  const { runtime } = await setUp({}, { root, state });
  expect(() => runtime.workbench({ from: plan.id })).toThrow(expect.objectContaining(refusal("BAD_USAGE", "policy")));
});

import { describe, expect, test } from "vitest";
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

describe.each([
  ["the one that made it", (_runtime, _plan, original) => original],
  ["another that resumed it", (runtime, plan) => runtime.workbench({ from: plan.id })],
])("when a workbench goes on from a plan, %s", (_, otherOf) => {
  const write = (runtime, workbench, name) => script(runtime, `fs.writeFileSync("${name}", "1")`, { workbench });
  const paths = ({ plan }) => plan.operations.map(({ path }) => path);
  async function overtaken() {
    const runtime = await inMemory();
    const original = runtime.workbench();
    const { plan: common } = await write(runtime, original, "common");
    const [ahead, behind] = [runtime.workbench({ from: common.id }), otherOf(runtime, common, original)];
    return { runtime, common, ahead, behind, first: (await write(runtime, ahead, "first")).plan };
  }

  test("branches, and both plans wait", async () => {
    const { runtime, ahead, behind } = await overtaken();
    const [second, third] = [await write(runtime, behind, "second"), await write(runtime, ahead, "third")];
    expect(await waiting(runtime)).toEqual([third.plan.id, second.plan.id]);
    expect((await runtime.commit(second.plan.id)).error).toBeNull();
    expect(runtime.volume.readdirSync("/")).toEqual(["common", "second"]);
  });

  test("does not delete what the first has committed", async () => {
    const { runtime, behind, first } = await overtaken();
    await runtime.commit(first.id);
    expect((await runtime.commit((await write(runtime, behind, "second")).plan.id)).error).toBeNull();
    expect(runtime.volume.readdirSync("/")).toEqual(["common", "first", "second"]);
  });

  test("does not withdraw the first's plan by a reset", async () => {
    const { runtime, behind, first } = await overtaken();
    behind.reset();
    expect(await waiting(runtime)).toEqual([first.id]);
  });

  test("still takes in a decision on the plan that they share", async () => {
    const { runtime, common, ahead, behind } = await overtaken();
    await runtime.discard(common.id);
    const [second, third] = [await write(runtime, behind, "second"), await write(runtime, ahead, "third")];
    expect([paths(second), paths(third)]).toEqual([["second"], ["first", "third"]]);
    expect(await waiting(runtime)).toEqual([third.plan.id, second.plan.id]);
  });
});

test("a plan cannot shed its policy by being resumed without one", async () => {
  const policy = { rules: [{ action: "fs.write", resource: "**", verdict: "prompt" }] };
  const { runtime: first, root, state } = await setUp({}, { policy });
  const { plan } = await script(first, `fs.writeFileSync("a", "1")`);
  const { runtime } = await setUp({}, { root, state });
  expect(() => runtime.workbench({ from: plan.id })).toThrow(expect.objectContaining(refusal("BAD_USAGE", "policy")));
});

import v8 from "node:v8";
import vm from "node:vm";
import { describe, expect, test, vi } from "vitest";
import { setUp } from "../support/runtime.ts";
import { inMemory, refusal, script, text } from "./support.ts";

const add = (runtime, workbench, word) => script(runtime, `fs.appendFileSync("a", "${word}")`, { workbench });
const write = (runtime, workbench, name, content = "1") =>
  script(runtime, `fs.writeFileSync("${name}", ${JSON.stringify(content)})`, { workbench });
const paths = ({ plan }) => plan.operations.map(({ path }) => path);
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

test("a branch keeps its files through a prune that comes before its first plan", async () => {
  const runtime = await inMemory();
  const workbench = runtime.workbench();
  const [early, late] = [await write(runtime, workbench, "a", "early"), await write(runtime, workbench, "a", "late")];
  const branch = runtime.workbench({ from: early.plan.id });
  await runtime.discard(late.plan.id);
  await runtime.prune({ olderThanDays: 0 });
  expect((await runtime.commit((await write(runtime, branch, "b")).plan.id)).error).toBeNull();
  expect(await text(runtime, "a")).toBe("early");
});

test("workbenches that the host has dropped keep none of their plans from a prune", async () => {
  const { runtime } = await setUp();
  const ids = [];
  for (const content of "01234") {
    ids.push((await write(runtime, runtime.workbench({ from: ids.at(-1) }), "a", content)).plan.id);
  }
  v8.setFlagsFromString("--expose-gc");
  await vi.waitFor(async () => {
    vm.runInNewContext("gc")();
    await runtime.prune({ olderThanDays: 0 });
    for (const id of ids.slice(0, -1)) await expect(runtime.show(id)).rejects.toThrow(id);
  }, 20_000);
});

test("a prune spares the plan that a workbench goes on from, until its runtime closes", async () => {
  const { runtime: first, root, state } = await setUp();
  const workbench = first.workbench();
  const { plan } = await write(first, workbench, "a");
  const { runtime } = await setUp({}, { root, state });
  await write(runtime, runtime.workbench({ from: plan.id }), "b");
  expect([(await runtime.prune({ olderThanDays: 0 })).plans, workbench.isEmpty]).toEqual([0, false]);
  await first.close();
  expect((await runtime.prune({ olderThanDays: 0 })).plans).toBe(1);
});

describe("a workbench that hears of a decision only after a prune", () => {
  const lines = (first, last) => `${first}\n${"same\n".repeat(9)}${last}\n`;
  const because = "no";
  const rejectTwice = async (runtime, id) =>
    runtime.reject((await runtime.reject(id, 2, { because })).plan.id, "1.2", { because });

  test.each([
    ["an older plan's discard", (runtime, older) => runtime.discard(older), ["b", "c"], lines(0, 0)],
    ["an older plan's commit", (runtime, older) => runtime.commit(older), ["b", "c"], lines(1, 1)],
    ["a rejected hunk", (runtime, _, id) => runtime.reject(id, "1.2", { because }), ["a", "b", "c"], lines(1, 0)],
    ["two rejections", (runtime, _, id) => rejectTwice(runtime, id), ["a", "c"], lines(1, 0)],
  ])("follows %s", async (_, decide, left, a) => {
    const runtime = await inMemory({ a: lines(0, 0) });
    const workbench = runtime.workbench();
    const older = await write(runtime, workbench, "a", lines(1, 1));
    await decide(runtime, older.plan.id, (await write(runtime, workbench, "b", "b")).plan.id);
    await runtime.prune({ olderThanDays: 0 });
    const last = await write(runtime, workbench, "c", "c");
    expect([paths(last), await waiting(runtime)]).toEqual([left, [last.plan.id]]);
    expect((await runtime.commit(last.plan.id)).error).toBeNull();
    expect(await text(runtime, "a")).toBe(a);
  });
});

describe.each([
  ["the one that made it", (_runtime, _plan, original) => original],
  ["another that resumed it", (runtime, plan) => runtime.workbench({ from: plan.id })],
])("when a workbench goes on from a plan, %s", (_, otherOf) => {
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

  test.each([
    ["waits", () => {}],
    ["is discarded", (runtime, { id }) => runtime.discard(id)],
    ["is committed", (runtime, { id }) => runtime.commit(id)],
  ])("keeps its files through a prune, when the first's plan %s", async (_, decide) => {
    const { runtime, ahead, behind } = await overtaken();
    await script(runtime, `fs.rmSync("common"); fs.writeFileSync("first", "2")`, { workbench: ahead });
    await decide(runtime, (await write(runtime, ahead, "more", "2")).plan);
    await runtime.discard((await write(runtime, ahead, "gone", "2")).plan.id);
    await decide(runtime, (await write(runtime, ahead, "last", "2")).plan);
    await runtime.prune({ olderThanDays: 0 });
    const second = await write(runtime, behind, "second", "3");
    expect(paths(second)).toEqual(["common", "second"]);
    expect((await runtime.commit(second.plan.id)).error).toBeNull();
    expect(await text(runtime, "common")).toBe("1");
  });

  test("does not take the place of a plan that the first made after a prune", async () => {
    const runtime = await inMemory();
    const original = runtime.workbench();
    const { plan: common } = await write(runtime, original, "common");
    const [ahead, behind] = [runtime.workbench({ from: common.id }), otherOf(runtime, common, original)];
    await runtime.commit(common.id);
    await script(runtime, "", { workbench: behind });
    await runtime.prune({ olderThanDays: 0 });
    const [first, second] = [await write(runtime, ahead, "first"), await write(runtime, behind, "second")];
    expect(await waiting(runtime)).toEqual([second.plan.id, first.plan.id]);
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

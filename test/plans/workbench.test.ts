import { expect, test } from "vitest";
import { Workbench } from "../../src/workbench/workbench.ts";
import { snapshot } from "../support/folders.ts";
import { moved, setUp } from "./support.ts";

const paths = (plan) => plan.operations.map(({ kind, path }) => `${kind} ${path}`);

/** A workbench, and a reviewer with a connection of their own to its ledger. */
function onBench(tree = {}) {
  const world = setUp(tree);
  const workbench = world.bench();
  const reviewer = setUp({}, { root: world.root, state: world.state }).plans;
  return { ...world, workbench, reviewer, step: (wanted, more?) => world.propose(wanted, { workbench, ...more }) };
}

test("a plan holds net changes, and keeps its id until they change", async () => {
  const { workbench, step, reviewer } = onBench({ a: "a" });
  expect(step({ a: "a" })).toBeUndefined();
  const id = step({ a: "1", temporary: "t" });
  const { version } = workbench;
  expect(step({ a: "1" })).toBe(id);
  expect(workbench.version).toBe(version);
  const next = step({ a: "2", temporary: null });
  expect(await reviewer.plans()).toMatchObject([{ id: next, summary: "overwrite 1 file" }]);
  expect(step({ a: "a" })).toBeUndefined();
  expect(await reviewer.plans()).toEqual([]);
});

test("a summary gives its own plan's operations, however late it is asked", () => {
  const { workbench, step } = onBench({ a: "a" });
  step({ a: null, b: "b" });
  const early = workbench.publish();
  step({ a: "a", b: null, c: "c" });
  workbench.reset();
  expect(paths(JSON.parse(JSON.stringify(early)))).toEqual(["delete a", "create b"]);
});

test("a worker is sent what it lacks, or else the whole", () => {
  const { workbench, step } = onBench();
  step({ a: "a", b: "b" });
  step({ b: null, c: "c" });
  expect(workbench.since(1)).toMatchObject({ whole: false, changes: [{ path: "b", after: null }, { path: "c" }] });
  expect(workbench.since(2)).toEqual({ version: 2, whole: false, changes: [] });
  expect(workbench.since(-1)).toMatchObject({ whole: true, changes: [{ path: "a" }, { path: "c" }] });
  workbench.reset();
  expect(workbench.since(2)).toEqual({ version: 3, whole: true, changes: [] });
});

test("a later read replaces an earlier one only while nothing is pending", async () => {
  const { step, write, reviewer } = onBench({ input: "1" });
  step({}, { reads: ["input"] });
  write("input", "2");
  expect((await reviewer.revalidate(step({ out: "2" }, { reads: ["input"] }))).ok).toBe(true);
  write("input", "3");
  expect((await reviewer.revalidate(step({ more: "3" }, { reads: ["input"] }))).changedInputs).toEqual(["input"]);
});

test("a workbench adopts a rejection, a commit, an undo and a discard from elsewhere", async () => {
  const { workbench, step, reviewer } = onBench();
  const first = step({ a: "a", b: "b" });
  const { plan } = await reviewer.reject(first, 1, { because: "no" });
  const news = () => {
    workbench.refresh();
    return workbench.events.take(reviewer);
  };
  expect(news()).toEqual([{ plan: first, status: "rejected" }]);
  expect([workbench.get("a"), workbench.publish().id]).toEqual([undefined, plan.id]);

  await reviewer.commit(plan.id);
  await reviewer.undo(plan.id);
  expect(workbench.publish()).toBeNull();
  expect(news().map(({ status }) => status)).toEqual(["committed", "undone"]);

  await reviewer.discard(step({ c: "c" }));
  expect([news().length, workbench.isEmpty, news()]).toEqual([1, true, []]);
});

test("an older plan is committed exactly as it was, and what is left waits, though its maker has gone", async () => {
  const { step, reviewer, root, ledger } = onBench({ a: "text" });
  const older = step({ a: null, b: moved("a") });
  step({ b: null, c: moved("a") });
  ledger.close();
  await reviewer.commit(older);
  expect(snapshot(root)).toEqual({ b: "644 text" });
  expect((await reviewer.show()).narration).toEqual(["1. move b -> c"]);
});

test("a step rejected in an older plan is gone from the newest", async () => {
  const { workbench, step, reviewer } = onBench();
  const older = step({ a: "a", b: "b" });
  step({ c: "c" });
  await reviewer.reject(older, 1, { because: "no" });
  expect(paths(await reviewer.show())).toEqual(["create b", "create c"]);
  expect(paths(workbench.publish())).toEqual(["create b", "create c"]);
  expect(await reviewer.plans()).toHaveLength(1);
});

test("a later process takes a workbench up where its plan left it", async () => {
  const world = onBench();
  const id = world.step({ a: "a" });
  const workbench = Workbench.resume(world, id);
  expect([workbench.publish().id, workbench.id === world.workbench.id]).toEqual([id, false]);
  const next = world.propose({ b: "b" }, { workbench });
  expect(await world.reviewer.plans()).toMatchObject([{ id: next, count: 2 }]);
});

test("an agent that ticks for ever takes bounded space, and the plan that a person is reading stays", async () => {
  const { step, reviewer, ledger, read } = onBench();
  const [unread, shown] = [step({ log: "first" }), step({ log: "second" })];
  await reviewer.show(shown);
  for (let tick = 0; tick < 1_500; tick++) step({ log: `tick ${tick}` });
  for (const table of ["plans", "steps"])
    expect(ledger.database.get(`SELECT count(*) n FROM ${table}`).n).toBeLessThan(520);
  await expect(reviewer.show(unread)).rejects.toMatchObject({ code: "NOT_FOUND" });
  await reviewer.commit(shown);
  expect(read("log")).toBe("second");
});

test("a plan stores only what is new, however much is pending", () => {
  const { step, ledger } = onBench();
  step(Object.fromEntries(Array.from({ length: 1_000 }, (_, n) => [`file-${n}`, "x"])));
  step({ one: "more" });
  expect(ledger.database.get("SELECT length(body) n FROM steps ORDER BY seq DESC").n).toBeLessThan(400);
});

test("a step that is rejected in an older plan cannot be committed through a later one", async () => {
  const { step, reviewer } = onBench({ precious: "p" });
  const [first, ...later] = [step({ precious: null }), step({ a: "a" }), step({ b: "b" })];
  await reviewer.reject(first, 1, { because: "keep it" });
  for (const id of later) expect((await reviewer.commit(id)).error.code).toBe("PLAN_CLOSED");
  expect(await reviewer.plans()).toMatchObject([{ summary: "create 2 files" }]);
});

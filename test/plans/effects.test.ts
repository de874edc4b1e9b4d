import { expect, test } from "vitest";
import * as z from "zod";
import { snapshot } from "../support/folders.ts";
import { effect, setUp } from "./support.ts";

const policy = {
  actions: { book: { risk: 2, reversibility: "compensable" }, mail: { risk: 3, reversibility: "irreversible" } },
  actors: { billing: { posture: "trusted", authority: "autonomous" }, intern: { authority: "autonomous" } },
  rules: [{ action: "*", verdict: "allow" }],
};

function office(options = {}) {
  const calls = [];
  const keys = [];
  const perform = ({ name, fails, hangs }, { key }) => {
    calls.push(name);
    keys.push(key);
    if (fails) throw new Error("the service is down");
    return hangs ? new Promise(() => {}) : `booking of ${name}`;
  };
  const compensate = (_, { key, result }) => calls.push(`cancel ${result}`) && keys.push(key);
  const functions = {
    book: { action: "book", input: z.any(), effect: perform, compensate },
    mail: { action: "mail", input: z.any(), effect: perform },
  };
  const world = setUp({}, { policy, functions, ...options });
  const propose = (effects, actor = "billing") => world.propose({ receipt: "x" }, { effects, actor });
  return { ...world, calls, keys, propose, proposeOn: world.propose };
}

test("effects are performed once, with their keys, and those that cannot be taken back go last", async () => {
  const { plans, propose, calls, keys } = office();
  const effects = [effect("mail", { name: "letter" }), effect("book", { name: "room" })];
  const id = propose(effects);
  expect(await plans.commit(id)).toMatchObject({ ok: true, committed: 3 });
  await plans.commit(id);
  expect(calls).toEqual(["room", "letter"]);
  expect(keys).toEqual([effects[1].key, effects[0].key]);
  expect(await plans.log({ action: "mail" })).toMatchObject([{ kind: "commit", risk: 3 }]);
});

test("when an effect fails, earlier ones are compensated, the files go back, and none is tried again", async () => {
  const { plans, propose, calls, root } = office();
  const id = propose(["a", "b", "c", "d"].map((name) => effect("book", { name, fails: name === "c" })));
  expect((await plans.commit(id)).error).toMatchObject({
    code: "EFFECT_FAILED",
    message: expect.stringContaining("is down"),
  });
  expect(snapshot(root)).toEqual({});
  expect((await plans.commit(id)).error.message).toContain("No effect is tried twice");
  expect(calls).toEqual(["a", "b", "c", "cancel booking of b", "cancel booking of a"]);
  expect((await plans.show(id)).operations.map(({ state }) => state)).toEqual([
    undefined,
    "compensated",
    "compensated",
    "failed",
    undefined,
  ]);
});

test("an effect that stands after a failed commit is reported, and skipped when the rest is committed", async () => {
  const { plans, propose, calls } = office();
  const id = propose([effect("mail", { name: "sent" }), effect("mail", { name: "lost", fails: true })]);
  expect((await plans.commit(id)).error.message).toMatch(/step 2.*was performed and stands/);
  const { plan } = await plans.reject(id, 3, { because: "sent by hand" });
  expect(await plans.commit(plan.id)).toMatchObject({ ok: true, committed: 1, skipped: 1 });
  expect(calls).toEqual(["sent", "lost"]);
});

test("an effect that gives no answer in time has an unknown outcome", async () => {
  const { plans, propose } = office({ waitMs: 20 });
  const { error } = await plans.commit(propose([effect("mail", { hangs: true })]));
  expect(error.message).toContain("outcome is unknown");
});

test("an effect that two plans of a workbench share is performed once", async () => {
  const { plans, proposeOn, bench, calls } = office();
  const workbench = bench("billing");
  const first = proposeOn({}, { workbench, effects: [effect("mail", { name: "first" })] });
  proposeOn({}, { workbench, effects: [effect("mail", { name: "second" })] });
  await plans.commit(first);
  expect((await plans.undo(first)).error.code).toBe("NOT_UNDOABLE");
  await plans.commit(workbench.publish().id);
  expect(calls).toEqual(["first", "second"]);
});

test("an undo compensates what it can, and names what stands", async () => {
  const { plans, propose, calls, keys, root } = office();
  const id = propose([effect("book", { name: "room" }), effect("mail", { name: "letter" })]);
  await plans.commit(id);
  expect(await plans.undo(id)).toMatchObject({
    ok: true,
    committed: 2,
    skipped: 1,
    notes: [expect.stringMatching(/mail.*stands/)],
  });
  expect(calls.at(-1)).toBe("cancel booking of room");
  expect(keys.at(-1)).toBe(keys[0]);
  expect(snapshot(root)).toEqual({});
});

test("a missing function refuses before anything is tried", async () => {
  const { root, state, propose, calls } = office();
  const book = { action: "book", input: z.any(), effect: () => calls.push("book") };
  const { error } = await setUp({}, { root, state, functions: { book } }).plans.commit(
    propose([effect("book"), effect("mail")]),
  );
  expect(error.message).toMatch(/mail.*not registered/);
  expect(calls).toEqual([]);
});

test("an effect beyond its proposer's posture needs a person, also under a saved policy", async () => {
  const { root, state, plans, propose, calls } = office();
  const id = propose([effect("mail", { name: "letter" })], "intern");
  const mail = { action: "mail", input: z.any(), effect: () => calls.push("letter") };
  const later = setUp({}, { root, state, functions: { mail } }).plans;
  for (const either of [plans, later]) {
    expect(await either.mayCommit(id)).toMatchObject({ ok: false, needs: [{ kind: "posture", actor: "intern" }] });
    expect((await either.commit(id)).error.code).toBe("REFUSED_BY_GATE");
  }
  expect(calls).toEqual([]);
  expect((await later.commit(id, { person: true })).error).toBeNull();
  expect(calls).toEqual(["letter"]);
});

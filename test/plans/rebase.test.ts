import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { mergeText } from "../../src/workbench/merge/text.ts";
import { folder, snapshot } from "../support/folders.ts";
import { appended, dir, file, moved, setUp as setUpPlans } from "./support.ts";

const setUp = (tree?) => setUpPlans(tree, { keepsBases: true });
const BASE = Array.from({ length: 30 }, (_, n) => `line ${n + 1}\n`).join("");
const edited = (...numbers) => numbers.reduce((text, n) => text.replace(`line ${n}\n`, `LINE ${n}\n`), BASE);

async function rebasedAndCommitted({ plans }, id) {
  const { plan, conflicts } = await plans.rebase(id);
  expect(conflicts).toEqual([]);
  expect((await plans.commit(plan.id)).error).toBeNull();
  return plan.id;
}

test("a rebase merges a person's edit into a new plan, whose undo leaves that edit", async () => {
  const world = setUp({ a: BASE });
  const id = world.propose({ a: edited(1) }, { reads: ["a"] });
  world.write("a", edited(30));
  expect(await world.plans.revalidate(id)).toMatchObject({ ok: false, staleOperations: [1] });
  const { plan, merged } = await world.plans.rebase(id);
  expect([merged, world.read("a")]).toEqual([["a"], edited(30)]);
  expect(await world.plans.plans()).toMatchObject([{ id: plan.id }]);
  expect((await world.plans.commit(id)).error.message).toContain(plan.id);
  expect((await world.plans.rebase(plan.id)).plan.id).toBe(plan.id);

  world.write("a", edited(15, 30));
  const last = await rebasedAndCommitted(world, plan.id);
  expect(world.read("a")).toBe(edited(1, 15, 30));
  await world.plans.undo(last);
  expect(world.read("a")).toBe(edited(15, 30));
});

const remove = (name) => (root) => fs.rmSync(path.join(root, name), { recursive: true });
const write = (name, text) => (root) => fs.writeFileSync(path.join(root, name), text);
const chmod = (name, mode) => (root) => fs.chmodSync(path.join(root, name), mode);
const latin1 = (text) => Buffer.from(text.replace("line 9", "caf\xe9"), "latin1");
const crlf = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

test.each([
  ["follows a move", { a: null, b: moved("a") }, write("a", edited(30)), { b: `644 ${edited(30)}` }],
  [
    "follows an edited move",
    { a: null, b: { ...file(edited(1)), renamedFrom: "a" } },
    write("a", edited(30)),
    { b: `644 ${edited(1, 30)}` },
  ],
  ["keeps a person's mode", { a: edited(1) }, chmod("a", 0o755), { a: `755 ${edited(1)}` }],
  ["keeps the plan's mode", { a: moved("a", 0o755) }, write("a", edited(30)), { a: `755 ${edited(30)}` }],
  ["merges an append", { a: appended("a", BASE, "more\n") }, write("a", edited(1)), { a: `644 ${edited(1)}more\n` }],
  [
    "keeps a copy of the old text",
    { a: edited(1), b: appended("a", BASE, "x") },
    write("a", edited(30)),
    { a: `644 ${edited(1, 30)}`, b: `644 ${BASE}x` },
  ],
  [
    "drops an edit that is made already",
    { a: edited(1), b: "b" },
    write("a", edited(1)),
    { a: `644 ${edited(1)}`, b: "644 b" },
  ],
  ["drops a deletion that is made already", { a: null, b: "b" }, remove("a"), { b: "644 b" }],
  [
    "drops a move that is made already",
    { a: null, b: moved("a"), c: "c" },
    (root) => fs.renameSync(`${root}/a`, `${root}/b`),
    { b: `644 ${BASE}`, c: "644 c" },
  ],
])("a rebase %s", async (_name, wanted, edit, expected) => {
  const world = setUp({ a: BASE });
  const id = world.propose(wanted);
  edit(world.root);
  await rebasedAndCommitted(world, id);
  expect(snapshot(world.root)).toEqual(expected);
});

test.each([
  ["Latin-1", latin1],
  ["CRLF after a byte order mark", crlf],
])("a rebase keeps the bytes of %s", async (_name, encode) => {
  const world = setUp({ a: file(encode(BASE)) });
  const id = world.propose({ a: file(encode(edited(1))) });
  world.write("a", encode(edited(30)));
  await rebasedAndCommitted(world, id);
  expect(fs.readFileSync(`${world.root}/a`)).toEqual(Buffer.from(encode(edited(1, 30))));
});

test.each([
  [/same lines, near line 5/, { a: edited(5) }, write("a", BASE.replace("line 5", "five")), "a"],
  [/line ends/, { a: edited(5) }, write("a", crlf(BASE)), "a"],
  [/plan deletes it/, { a: null }, write("a", edited(1)), "a"],
  [/deleted, and the plan changes/, { a: edited(1) }, remove("a"), "a"],
  [/deleted, and the plan moves/, { a: null, b: moved("a") }, remove("a"), "a"],
  [/creates it differently/, { b: "ours" }, write("b", "theirs"), "b"],
  [/binary/, { a: file([0, 1, 2]) }, write("a", edited(1)), "a"],
  [/its mode/, { a: moved("a", 0o755) }, chmod("a", 0o600), "a"],
  [/folder, which is gone/, { "d/new": "new" }, remove("d"), "d"],
  [/folder that the plan removes/, { d: null }, write("d/new", "new"), "d/new"],
  [/copies from it/, { b: appended("a", BASE, "x") }, write("a", edited(1)), "a"],
])("a conflict is named, and changes nothing: %s", async (reason, wanted, edit, conflict) => {
  const { root, plans, propose } = setUp({ a: BASE, d: dir() });
  const id = propose(wanted);
  edit(root);
  expect(await plans.rebase(id)).toMatchObject({
    ok: false,
    plan: null,
    conflicts: [{ path: conflict, reason: expect.stringMatching(reason), operations: [1] }],
  });
  expect(await plans.plans()).toMatchObject([{ id }]);
});

test("a write that was worked out from older text is no clean merge", async () => {
  const { bench, propose, write, plans } = setUp({ a: BASE });
  const workbench = bench();
  propose({}, { workbench, reads: ["a"] });
  write("a", edited(30));
  const { conflicts } = await plans.rebase(propose({ a: edited(1) }, { workbench }));
  expect(conflicts).toMatchObject([{ path: "a", reason: expect.stringMatching(/after the work read it/) }]);
});

test("newer work does not write over an edit that only an older plan took in", async () => {
  const world = setUp({ a: BASE });
  const workbench = world.bench();
  const older = world.propose({ a: edited(1) }, { workbench });
  world.propose({ a: edited(1, 15) }, { workbench });
  world.write("a", edited(30));
  await rebasedAndCommitted(world, older);
  const { id } = workbench.publish();
  expect((await world.plans.commit(id)).error.code).toBe("PLAN_STALE");
  await rebasedAndCommitted(world, id);
  expect(world.read("a")).toBe(edited(1, 15, 30));
});

test("a workspace in memory is rebased too", async () => {
  await using runtime = await createRuntime({ files: { a: BASE } });
  const { plan } = await runtime.run({ code: `require("fs").appendFileSync("a", "more")` });
  await runtime.writeFile("a", edited(1));
  await rebasedAndCommitted({ plans: runtime }, plan.id);
  expect(Buffer.from(await runtime.readFile("a")).toString()).toBe(`${edited(1)}more`);
});

test("a merge that takes too long is given up", () => {
  const lines = Array.from({ length: 100_000 }, (_, n) => `${n}\n`);
  const [base, ours, theirs] = [lines, lines.toReversed(), lines.slice(1)].map((text) => Buffer.from(text.join("")));
  expect(mergeText(base, ours, theirs)).toBeUndefined();
});

const line = fc.oneof(
  fc.constantFrom("\n", "}\n", "return;\n"),
  fc.nat(40).map((n) => `line ${n}\n`),
);
const splices = fc.array(fc.tuple(fc.nat(40), fc.nat(2), fc.nat(2)), { minLength: 1, maxLength: 3 });
const spliced = (lines, edits, who) =>
  edits.reduce(
    (text, [at, removed, added], n) =>
      text.toSpliced(at, removed, ...Array.from({ length: added }, (_, k) => `${who} ${n}.${k}\n`)),
    lines,
  );

test("a rebase agrees with git merge-file wherever both are clean, and never loses a person's edit", async () => {
  const world = setUp();
  const scratch = folder();
  const outcomes = { bothClean: 0, conflict: 0 };
  const property = fc.asyncProperty(
    fc.array(line, { minLength: 15, maxLength: 40 }),
    splices,
    splices,
    async (base, byModel, byPerson) => {
      const sides = { ours: spliced(base, byModel, "model"), base, theirs: spliced(base, byPerson, "person") };
      const [ours, old, theirs] = Object.values(sides).map((lines) => lines.join(""));
      fc.pre(new Set([ours, old, theirs]).size === 3);
      for (const [name, lines] of Object.entries(sides)) fs.writeFileSync(path.join(scratch, name), lines.join(""));
      const git = spawnSync("git", ["merge-file", "-p", ...Object.keys(sides)], { cwd: scratch, encoding: "utf8" });
      world.write("a", old);
      const id = world.propose({ a: ours });
      world.write("a", theirs);
      const { ok, plan } = await world.plans.rebase(id);
      expect((await world.plans.commit(plan?.id ?? id)).ok).toBe(plan !== null);
      const result = world.read("a");
      if (!ok) {
        outcomes.conflict++;
        return void expect(result).toBe(theirs);
      }
      const count = (text, wanted) => text.split(/(?<=\n)/).filter((one) => one === wanted).length;
      for (const wanted of new Set([...base, ...sides.theirs])) {
        if (count(ours, wanted) === count(old, wanted) && !/^[\n}r]/.test(wanted))
          expect(count(result, wanted)).toBe(count(theirs, wanted));
      }
      if (git.status !== 0) return;
      outcomes.bothClean++;
      expect(result).toBe(git.stdout);
    },
  );
  await fc.assert(property, { seed: 21, numRuns: 100, endOnFailure: true });
  expect(Math.min(outcomes.bothClean, outcomes.conflict)).toBeGreaterThan(10);
});

import fs from "node:fs";
import { expect, test } from "vitest";
import { snapshot } from "../support/folders.ts";
import { dir, file, moved, setUp } from "./support.ts";

const BASE = Array.from({ length: 40 }, (_, n) => `line ${n + 1}\n`).join("");
const edited = (...numbers) => numbers.reduce((text, n) => text.replace(`line ${n}\n`, `LINE ${n}\nadded\n`), BASE);
const because = "no";

function onBench(tree = { a: BASE }) {
  const world = setUp(tree, { keepsBases: true });
  const workbench = world.bench();
  const commitNewest = async () => {
    expect((await world.plans.commit(workbench.publish().id)).error).toBeNull();
    return snapshot(world.root);
  };
  return { ...world, workbench, commitNewest, step: (wanted, more?) => world.propose(wanted, { workbench, ...more }) };
}

test.each([
  ["plain text", (text) => text],
  ["CRLF without a last line end", (text) => text.replaceAll("\n", "\r\n").trimEnd()],
  ["Latin-1 with a NUL", (text) => Buffer.from(text.replaceAll("2", "\xe9\0"), "latin1")],
])("rejected hunks of %s go, and the others keep their bytes", async (_name, encode) => {
  const { step, plans, root, workbench, commitNewest } = onBench({ a: file(encode(BASE)) });
  const id = step({ a: file(encode(edited(1, 20, 40))) });
  const { rejected, plan } = await plans.reject(id, ["1.3", "1.1"], { because });
  expect([rejected, workbench.publish().id]).toMatchObject([[{ n: 1, hunks: [1, 3] }], plan.id]);
  await commitNewest();
  expect(fs.readFileSync(`${root}/a`)).toEqual(Buffer.from(encode(edited(20))));
});

test("a step goes with its last hunk, but a move stays a move", async () => {
  const { step, plans } = onBench({ a: BASE, b: `${BASE}b` });
  const id = step({ a: edited(1), b: null, c: { ...file(`${edited(1)}b`), renamedFrom: "b" }, d: "new" });
  const { plan } = await plans.reject(id, ["1.1", "2.1", "3.1"], { because });
  expect((await plans.show(plan.id)).narration).toEqual(["1. move b -> c"]);
});

test.each([
  ["1.3", /no hunk 1.3: step 1 has 2 hunks/],
  ["1.0", /no hunk 1.0/],
  ["2.1", /Step 2 has no hunks/],
  ["1.", /neither a step/],
  [1.1, /Name a hunk as text/],
])("the hunk %s is refused", async (choice, message) => {
  const { step, plans } = onBench();
  await expect(plans.reject(step({ a: edited(1, 40), d: dir() }), choice, { because })).rejects.toThrow(message);
});

test("a rejected hunk keeps the file whose text it was to take in", async () => {
  const { step, plans } = onBench({ a: BASE, notes: "precious\n" });
  const id = step({ a: `${edited(1)}precious\n`, notes: null }, { reads: ["a", "notes"] });
  expect((await plans.reject(id, "1.2", { dryRun: true })).dependents).toMatchObject([
    { path: "notes", safeguard: true },
  ]);
});

test("a hunk that is rejected in an older plan is gone from newer work, and the rest of that stays", async () => {
  const { step, plans, commitNewest } = onBench();
  const older = step({ a: edited(1, 40) });
  step({ a: edited(1, 20, 40) });
  await plans.reject(older, "1.2", { because });
  expect(await commitNewest()).toEqual({ a: `644 ${edited(1, 20)}` });
});

test("discarding an older plan leaves the newer work, and what that needs", async () => {
  const { step, plans, commitNewest } = onBench({ a: BASE, b: "b", m: "m" });
  const older = step({ a: edited(1), b: null, d: dir(), "d/old": "old", kept: "1", m: null, n: moved("m") });
  step({ a: edited(1, 40), "d/new": "new", kept: "2" });
  const { newer } = await plans.discard(older);
  expect((await plans.plans()).map(({ id }) => id)).toEqual([newer]);
  expect(await commitNewest()).toMatchObject({
    a: `644 ${edited(40)}`,
    b: "644 b",
    "d/new": "644 new",
    kept: "644 2",
    m: "644 m",
  });
  expect((await plans.show()).summary).toBe("overwrite 1 file, create 2 files, create 1 folder");
});

test("discarding an older plan and the newest together leaves nothing", async () => {
  const { step, plans, workbench } = onBench();
  await plans.discard([step({ b: "b" }), step({ c: "c" })]);
  expect([await plans.plans(), workbench.publish()]).toEqual([[], null]);
});

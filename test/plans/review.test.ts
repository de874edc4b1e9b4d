import { expect, test } from "vitest";
import { snapshot } from "../support/folders.ts";
import { dir, EVERY_KIND, file, link, moved, setUp } from "./support.ts";

async function viewOf(tree, wanted) {
  const { plans, propose } = setUp(tree);
  return plans.show(propose(wanted));
}
const times = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));

test("a plan narrates each net operation", async () => {
  expect((await viewOf(EVERY_KIND.tree, EVERY_KIND.wanted)).narration).toEqual([
    "1. overwrite edit.txt (4 bytes)",
    "2. rmdir gone/",
    "3. delete gone/deep.txt (5 bytes)",
    "4. move right -> left",
    "5. symlink pointer -> right (replacing what is there)",
    "6. move left -> right",
    "7. chmod run.sh (mode 644 to 755)",
    "8. delete shape (7 bytes)",
    "9. mkdir shape/",
    "10. create shape/inner.txt (6 bytes)",
  ]);
});

test("a copy and a deletion are a move, but two unrelated empty files are not", async () => {
  const { operations } = await viewOf({ old: "text", empty: "" }, { old: null, new: "text", empty: null, blank: "" });
  expect(operations.map(({ text }) => text)).toEqual([
    "create blank (0 bytes)",
    "delete empty (0 bytes)",
    "move old -> new",
  ]);
});

test("no summary hides a deletion", async () => {
  const tree = {
    ...times(20, (n) => [`src/${n}`, `source ${n}`]),
    ...times(15, (n) => [`tmp/${n}`, "t"]),
    victim: "v",
    x: "x",
  };
  const { narration, summary } = await viewOf(tree, {
    ...Object.fromEntries([...Object.keys(tree), "src", "tmp"].map((name) => [name, null])),
    ...times(19, (n) => [`lib/${n}`, moved(`src/${n}`)]),
    lib: dir(),
    victim: moved("x"),
  });
  expect(narration).toEqual([
    "1-20. move src/ -> lib/ (19 files)",
    "21. rmdir src/",
    "22. delete src/19 (9 bytes)",
    "23-38. delete tmp/ with 15 files in it",
    "39. move x -> victim (replacing what is there)",
  ]);
  expect(summary).toBe("delete 16 files, delete 2 folders, replace 1 file, move 20 files, create 1 folder");
});

test("risks are ranked, the gravest first", async () => {
  const tree = { a: "a", b: "b", "pkg/package.json": "{}", ".github/workflows": dir() };
  const { risks } = await viewOf(tree, {
    a: "new",
    b: null,
    "pkg/package.json": "{ }",
    ".github/workflows/ci.yml": "on: push",
    tool: file("#!/bin/sh", 0o755),
    out: link("../.."),
    Twin: "1",
    twin: "2",
  });
  expect(risks.map(({ severity, message }) => `${severity} ${message}`)).toEqual([
    "high Writes 2 files that CI, a package manager or another tool runs outside the sandbox: .github/workflows/ci.yml, pkg/package.json",
    "high Deletes 1 file: b",
    "high Makes 1 link out of the workspace: out",
    "high Makes 1 file executable: tool",
    "medium Overwrites 2 files: a, pkg/package.json",
    "medium Makes 2 names with hidden characters, or that differ only in case: Twin, twin",
    "low Makes 1 link: out",
  ]);
});

test("control characters in a name cannot redraw the reviewer's terminal", async () => {
  const { narration, risks } = await viewOf({}, { "a\x1b[2K\r\n2. fake": "x" });
  expect(narration).toEqual(["1. create a\\x1b[2K\\r\\n2. fake (1 byte)"]);
  expect(risks[0].message).toContain("a\\x1b[2K");
});

test("diffs come by range, and are the same once the plan is committed", async () => {
  const { plans, propose } = setUp({ a: "1\n2\n", b: file([0, 1]), c: "gone" });
  const id = propose({ a: "1\ntwo\n", b: file([0, 2, 3]), c: null, d: "x".repeat(5_000_000) });
  const diffs = await plans.diffs(id);
  expect(diffs).toMatchObject([
    { n: 1, hunks: [{ lines: [" 1", "-2", "+two"] }] },
    { n: 2, omitted: "binary" },
    { n: 3, hunks: [{ lines: ["-gone", "\\ No newline at end of file"] }] },
    { n: 4, omitted: "too-large" },
  ]);
  expect(await plans.diffs(id, { from: 2, to: 3 })).toEqual(diffs.slice(1, 3));
  await plans.commit(id);
  expect(await plans.diffs(id)).toEqual(diffs);
});

test("two texts that are slow to compare still get a right diff", async () => {
  const lines = (step) => Array.from({ length: 60_000 }, (_, n) => `${(n * step) % 60_001}\n`).join("");
  const { plans, propose } = setUp({ a: lines(7) });
  const [{ hunks }] = await plans.diffs(propose({ a: lines(11) }));
  const side = (mark) => hunks[0].lines.flatMap((line) => (line[0] === mark ? [] : `${line.slice(1)}\n`)).join("");
  expect([side("+") === lines(7), side("-") === lines(11)]).toEqual([true, true]);
});

test("a diff never shows a secret, what its reader may not read, or what has since taken a file's place", async () => {
  const rules = [{ action: "fs.write", verdict: "allow" }];
  const { plans, propose, write } = setUp({ ".env": "KEY=1", a: "private", b: "b" }, { policy: { rules } });
  const id = propose({ ".env": "KEY=2", a: "new", b: "new" });
  write("b", "B");
  const omitted = async (options?) => (await plans.diffs(id, options)).map((diff) => diff.omitted);
  expect(await omitted()).toEqual(["withheld", undefined, "unavailable"]);
  expect(await omitted({ reader: "script" })).toEqual(["withheld", "withheld", "withheld"]);
  await expect(plans.patch(id)).rejects.toMatchObject({ code: "REFUSED_BY_GATE" });
});

test("rejecting a step names those that depend on it, and gives a new plan", async () => {
  const { plans, propose, root } = setUp({ old: "text" });
  const id = propose({ dir: dir(), "dir/new": moved("old"), old: "made anew", other: "x" });
  const { plan, rejected, dependents } = await plans.reject(id, 1, { because: "no new folders" });
  expect([...rejected, ...dependents].map(({ text }) => text)).toEqual([
    "mkdir dir/",
    "move old -> dir/new",
    "create old (9 bytes)",
  ]);
  expect((await plans.commit(id)).error.message).toContain(plan.id);
  expect((await plans.plans()).map((listed) => listed.id)).toEqual([plan.id]);
  await plans.commit(plan.id);
  expect(snapshot(root)).toEqual({ old: "644 text", other: "644 x" });
  expect((await plans.log({ kind: "rejection" }))[0]).toMatchObject({
    reason: "no new folders",
    resource: "dir",
    plan: id,
  });
});

test("a rejection needs a step that exists and a reason", async () => {
  const { plans, propose } = setUp();
  const id = propose({ a: "a" });
  for (const [n, because] of [
    [0, "x"],
    [2, "x"],
    [1.5, "x"],
    [[], "x"],
    [1, " "],
  ]) {
    await expect(plans.reject(id, n, { because })).rejects.toMatchObject({ code: "BAD_USAGE" });
  }
  expect((await plans.reject(id, 1, { because: "x" })).plan).toBeNull();
});

test("a plan is found by a prefix or as the latest, until it is discarded", async () => {
  const { plans, propose } = setUp();
  await expect(plans.show()).rejects.toMatchObject({ code: "NOT_FOUND" });
  const [first, second] = [propose({ a: "a" }), propose({ b: "b" })];
  expect((await plans.show()).id).toBe(second);
  expect((await plans.discard(second.slice(0, 9))).status).toBe("discarded");
  expect((await plans.show()).id).toBe(first);
  expect((await plans.commit(second)).error.code).toBe("PLAN_CLOSED");
  await plans.commit(first);
  await expect(plans.discard(first)).rejects.toMatchObject({ code: "PLAN_CLOSED" });
});

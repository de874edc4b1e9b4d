import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { dir, EVERY_KIND, file, link, moved, setUp } from "./support.ts";

const ALLOW_ALL = [{ action: "fs.*", verdict: "allow" }];

/** Expects a commit to be refused with the workspace untouched, and gives the message. */
async function refusal({ plans, root }, id, code, options?) {
  const before = snapshot(root);
  const result = await plans.commit(id, options);
  expect(result).toMatchObject({ ok: false, committed: 0, error: { code } });
  expect(snapshot(root)).toEqual(before);
  return result.error.message;
}

test("a plan is committed once only, and undone once only", async () => {
  const world = setUp(EVERY_KIND.tree);
  const id = world.propose(EVERY_KIND.wanted);
  expect((await world.plans.undo(id)).error.code).toBe("NOT_UNDOABLE");
  const results = await Promise.all([world.plans.commit(id), world.plans.commit(id)]);
  expect(results.map(({ error }) => error?.code).sort()).toEqual(["PLAN_CLOSED", undefined]);
  expect(await world.plans.undo(id)).toEqual({ ok: true, committed: 10, skipped: 0, error: null });
  expect((await world.plans.undo(id)).error.message).toMatch(/already undone/);
  await refusal(world, id, "PLAN_CLOSED");
});

describe("a stale plan changes no file, and names what changed", () => {
  const tree = { "sub/target": "old", "doomed/a": "a", input: "in" };
  const wanted = { "sub/target": "new", "sub/fresh": "new", doomed: null, "doomed/a": null };
  test.each([
    ["an edited target", "printf OLD > sub/target", "sub/target"],
    ["a deleted target", "rm sub/target", "sub/target"],
    ["a target's mode", "chmod +x sub/target", "sub/target"],
    ["a target that is now a pipe", "rm sub/target; mkfifo sub/target", "sub/target"],
    ["a new file in the way", "touch sub/fresh", "sub/fresh"],
    ["a folder to delete that gained a file", "touch doomed/b", "doomed/b"],
    ["a folder swapped for a symlink", "mv sub elsewhere; ln -s elsewhere sub", "writes: sub,"],
  ])("%s, whatever is accepted", async (_, command, name) => {
    const world = setUp(tree);
    const id = world.propose(wanted);
    execFileSync("sh", ["-c", command], { cwd: world.root });
    expect(await refusal(world, id, "PLAN_STALE", { acceptChangedInputs: true })).toContain(name);
  });

  test("a file that the run read, unless the reviewer accepts that", async () => {
    const world = setUp(tree);
    const id = world.propose(wanted, { reads: ["input"] });
    world.write("input", "IN");
    expect(await world.plans.revalidate(id)).toMatchObject({ ok: false, changedTargets: [], changedInputs: ["input"] });
    expect(await refusal(world, id, "PLAN_STALE")).toContain("input");
    expect((await world.plans.commit(id, { acceptChangedInputs: true })).ok).toBe(true);
  });

  test("a target that changed between one run's read and the next one's write", async () => {
    const world = setUp(tree);
    const workbench = world.bench();
    world.propose({}, { workbench, reads: ["input"] });
    world.write("input", "a person's edit");
    await refusal(world, world.propose({ input: "IN" }, { workbench }), "PLAN_STALE", { acceptChangedInputs: true });
  });

  test("a folder that is swapped for a symlink while the commit is under way", async () => {
    const world = setUp({ "sub/b": "old" });
    const outside = folder({ b: "old" });
    const swap = () => execFileSync("sh", ["-c", `mv sub aside; ln -s ${outside} sub`], { cwd: world.root });
    const onProgress = ({ phase, done }) => phase === "staging" && done === 1 && swap();
    const { error } = await world.plans.commit(world.propose({ a: "new", "sub/b": "new" }), { onProgress });
    expect(error.code).toBe("PLAN_STALE");
    expect(snapshot(outside)).toEqual({ b: "644 old" });
  });

  test("a target that is edited while the commit is under way", async () => {
    const world = setUp({ a: "old", b: "old" });
    const onProgress = ({ phase, done }) => phase === "applying" && done === 1 && world.write("b", "my edit");
    const { error } = await world.plans.commit(world.propose({ a: "new", b: "new" }), { onProgress });
    expect(error.code).toBe("PLAN_STALE");
    expect(snapshot(world.root)).toEqual({ a: "644 old", b: "644 my edit" });
  });
});

test("equal bytes with a new time, and a planned folder that now exists, are not stale", async () => {
  const world = setUp({ a: "old" });
  const id = world.propose({ a: "new", out: dir(), "out/b": "b" }, { reads: ["a"] });
  world.write("a", "old");
  fs.mkdirSync(path.join(world.root, "out"), 0o700);
  const before = snapshot(world.root);
  expect((await world.plans.commit(id)).error).toBeNull();
  await world.plans.undo(id);
  expect(snapshot(world.root)).toEqual(before);
});

test.each([
  ["an edit", "out/a"],
  ["a new file in a folder that it would remove", "out/mine"],
  ["a new file where it would put one back", "gone"],
])("an undo refuses to lose %s", async (_, name) => {
  const world = setUp({ gone: "gone" });
  const id = world.propose({ out: dir(), "out/a": "a", gone: null });
  await world.plans.commit(id);
  world.write(name, "mine");
  const before = snapshot(world.root);
  expect((await world.plans.undo(id)).error).toMatchObject({
    code: "PLAN_STALE",
    message: expect.stringContaining(name),
  });
  expect(snapshot(world.root)).toEqual(before);
});

test("modes and times are as planned, whatever the umask", async () => {
  const world = setUp();
  const umask = process.umask(0o077);
  onTestFinished(() => void process.umask(umask));
  const id = world.propose({ d: dir(0o555), "d/x": { ...file("x", 0o775), mtimeMs: 1e12 } });
  await world.plans.commit(id);
  expect(snapshot(world.root)).toEqual({ d: "555 folder", "d/x": "775 x" });
  expect(fs.statSync(path.join(world.root, "d/x")).mtimeMs).toBe(1e12);
  expect((await world.plans.undo(id)).error).toBeNull();
});

test("an undo puts back a time that the plan set", async () => {
  const world = setUp({ a: "a" });
  const timeOfA = () => fs.statSync(path.join(world.root, "a")).mtimeMs;
  fs.utimesSync(path.join(world.root, "a"), 5, 5);
  const id = world.propose({ a: { ...file("a"), mtimeMs: 9_000 } });
  await world.plans.commit(id);
  expect(timeOfA()).toBe(9_000);
  await world.plans.undo(id);
  expect(timeOfA()).toBe(5_000);
});

test.runIf(process.platform === "linux")("a new folder in a shared tree keeps the group's bit", async () => {
  const world = setUp({ shared: dir(0o2775) });
  const id = world.propose({ "shared/new": dir() });
  await world.plans.commit(id);
  expect(snapshot(world.root)["shared/new"]).toBe("2755 folder");
  expect((await world.plans.undo(id)).error).toBeNull();
});

test.runIf(process.getuid() === 0)("a file keeps its owner, and gets it back", async () => {
  const world = setUp({ edited: "1", "old/deleted": "2", chmodded: "3" });
  execFileSync("chown", ["-R", "1234:99", "."], { cwd: world.root });
  const owners = (...names) => names.map((name) => fs.statSync(path.join(world.root, name)).uid);
  const id = world.propose({ edited: "new", old: null, "old/deleted": null, chmodded: moved("chmodded", 0o600) });
  await world.plans.commit(id);
  expect(owners("edited", "chmodded")).toEqual([1234, 1234]);
  await world.plans.undo(id);
  expect(owners("edited", "old", "old/deleted")).toEqual([1234, 1234, 1234]);
});

test("a hard-linked file is not written through, and a moved one is the same file", async () => {
  const world = setUp({ a: "a", b: "b", c: "c" });
  const outside = folder();
  for (const name of ["a", "b", "c"]) fs.linkSync(path.join(world.root, name), path.join(outside, name));
  const before = snapshot(outside);
  await world.plans.commit(world.propose({ a: "new", b: moved("b", 0o777), c: null, d: moved("c") }));
  expect(snapshot(outside)).toEqual(before);
  expect(fs.statSync(path.join(world.root, "d")).ino).toBe(fs.statSync(path.join(outside, "c")).ino);
});

test("a file larger than the parts that it is copied in comes back whole", async () => {
  const bytes = Buffer.alloc(9_000_001, "0123456789abcdefg");
  const world = setUp({ big: file(bytes) });
  const id = world.propose({ big: null });
  await world.plans.commit(id);
  await world.plans.undo(id);
  expect(fs.readFileSync(path.join(world.root, "big")).equals(bytes)).toBe(true);
});

describe("a scope", () => {
  const tree = { "out/a": "a", "out-other/b": "b", "out/door": link("../out-other") };
  test.each([
    ["a folder whose name merely starts alike", { "out/new": "x", "out-other/new": "x" }],
    ["the source of a move", { "out/b": moved("out-other/b"), "out-other/b": null }],
    ["a new link that leads elsewhere", { "out/link": link("../out-other") }],
    ["a new link that leads elsewhere through another", { "out/link": link("door/../a") }],
    ["a new link out of the workspace", { "out/link": link("/etc") }],
  ])("does not cover %s", async (_, wanted) => {
    const world = setUp(tree);
    await refusal(world, world.propose(wanted), "REFUSED_BY_SCOPE", { under: ["out"] });
  });

  test("covers its folder however it is spelt, and the parents that it needs", async () => {
    const world = setUp();
    const id = world.propose({ out: dir(), "out/in": dir(), "out/in/a": "a", "out/in/l": link("a") });
    for (const under of ["out/in", "./out/in/", "out/**", ".", path.join(world.root, "out")]) {
      expect((await world.plans.mayCommit(id, { under: [under] })).error).toBeNull();
    }
    for (const under of [[], [".."], ["out/in/../other"]]) await refusal(world, id, "REFUSED_BY_SCOPE", { under });
  });

  test("limits kinds and count", async () => {
    const world = setUp(tree);
    const id = world.propose({ "out/a": null, "out/new": "x" });
    expect(await refusal(world, id, "REFUSED_BY_SCOPE", { kinds: ["create"] })).toContain("delete");
    expect(await refusal(world, id, "REFUSED_BY_SCOPE", { maxOperations: 1 })).toContain("at most 1 operation");
    expect((await world.plans.commit(id, { kinds: ["create", "delete"], maxOperations: 2 })).ok).toBe(true);
  });

  test("in the policy bounds what is committed unattended, and not a person", async () => {
    const world = setUp(
      {},
      { policy: { rules: ALLOW_ALL, actors: { clerk: { kind: "pi" } }, commit: { under: ["reports"] } } },
    );
    const id = world.propose({ a: "a" });
    await refusal(world, id, "REFUSED_BY_SCOPE", { under: ["."] });
    await refusal(world, id, "REFUSED_BY_SCOPE", { actor: "clerk", person: true });
    expect((await world.plans.commit(id, { person: true })).ok).toBe(true);
    expect((await world.plans.undo(id)).error.code).toBe("REFUSED_BY_SCOPE");
    expect((await world.plans.undo(id, { person: true })).ok).toBe(true);
  });

  test("and a policy that name only a nested folder both let the folders above it be made", async () => {
    const world = setUp({}, { policy: { rules: [{ action: "fs.*", resource: "out/reports/**", verdict: "allow" }] } });
    await refusal(world, world.propose({ out: "a file" }), "REFUSED_BY_GATE");
    const id = world.propose({ out: dir(), "out/reports": dir(), "out/reports/a": "a" });
    expect((await world.plans.commit(id, { under: ["out/reports"] })).error).toBeNull();
  });
});

describe("a committer", () => {
  const policy = {
    rules: ALLOW_ALL,
    actors: { oracle: { kind: "llm" }, clerk: { kind: "pi", authority: "autonomous" } },
  };
  const proposal = () => {
    const world = setUp({ out: dir() }, { policy });
    return { ...world, id: world.propose({ "out/prices.txt": "tea 3\n" }) };
  };

  test("a model cannot commit, even if it says that it is a person", async () => {
    const world = proposal();
    expect(await world.plans.mayCommit(world.id, { actor: "oracle" })).toMatchObject({
      ok: false,
      reason: expect.stringContaining("effectful"),
    });
    await refusal(world, world.id, "REFUSED_BY_GATE", { actor: "oracle", person: true });
  });

  test("with an unrelated scope commits nothing and skips the one operation", async () => {
    const { plans, id, root } = proposal();
    const result = await plans.commit(id, { actor: "clerk", under: ["elsewhere"] });
    expect(result).toMatchObject({ committed: 0, skipped: 1, error: { code: "REFUSED_BY_SCOPE" } });
    expect(snapshot(root)).toEqual({ out: "755 folder" });
    expect(await plans.log()).toMatchObject([{ kind: "commit", actor: "clerk", outcome: "refused" }]);
  });

  test("with a covering scope commits it, and leaves one audit record", async () => {
    const { plans, id, read } = proposal();
    expect((await plans.show(id)).narration).toEqual(["1. create out/prices.txt (6 bytes)"]);
    expect(await plans.commit(id, { actor: "clerk", under: ["out"] })).toEqual({
      ok: true,
      committed: 1,
      skipped: 0,
      error: null,
    });
    expect(read("out/prices.txt")).toBe("tea 3\n");
    expect(await plans.log()).toMatchObject([
      { actor: "clerk", outcome: "committed", authority: "autonomous", risk: 1 },
    ]);
  });
});

describe("the gate is asked again", () => {
  const policy = { rules: [...ALLOW_ALL, { action: "fs.write", resource: "sql/**", verdict: "prompt" }] };

  test("and one refused operation refuses the whole plan", async () => {
    const world = setUp({ ".git": dir() });
    const id = world.propose({ fine: "x", ".git/HEAD": "x" });
    expect(await refusal(world, id, "REFUSED_BY_GATE", { person: true })).toContain("guard-protected");
  });

  test("under a policy that has become stricter", async () => {
    const world = setUp();
    const stricter = setUp({}, { root: world.root, state: world.state, policy: { rules: [] } });
    await refusal(stricter, world.propose({ a: "a" }), "REFUSED_BY_GATE");
  });

  test("under the plan's own policy, by a committer that has none, with the diff in view", async () => {
    const { root, state, propose } = setUp({}, { policy });
    const id = propose({ sql: dir(), "sql/1.sql": "DROP TABLE x;\n", other: "x" });
    const plain = setUp({}, { root, state });
    expect(await refusal(plain, id, "REFUSED_BY_GATE", { person: true })).toContain("Nobody is there");
    await refusal(plain, id, "REFUSED_BY_GATE", { approve: () => false });

    const asked = [];
    expect((await plain.plans.commit(id, { approve: (request) => asked.push(request) > 0 })).error).toBeNull();
    expect(asked).toMatchObject([
      { resource: "sql/1.sql", plan: id, detail: expect.stringContaining("+DROP TABLE x;") },
    ]);
  });

  test("but a person is asked once about many paths, and not about an approved step", async () => {
    const world = setUp({ sql: dir() }, { policy });
    const workbench = world.bench();
    const needs = async (wanted, step?) =>
      (await world.plans.show(world.propose(wanted, { workbench, ...step }))).needs;
    expect(await needs({ "sql/0": "x" }, { approved: [{ action: "fs.write", resource: "sql/0" }] })).toEqual([]);
    expect(await needs({ "sql/0": "not what was approved" })).toMatchObject([{ resource: "sql/0" }]);
    const many = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`sql/${n}`, "y"]));
    expect(await needs(many)).toMatchObject([{ resource: "sql/**", operations: { length: 30 } }]);
  });

  test("and a plan whose run met a refusal needs a person", async () => {
    const world = setUp();
    const refusals = [{ rule: "guard-secret", action: "fs.read", resource: ".env", reason: "No.", count: 1 }];
    const id = world.propose({ a: "a" }, { refusals });
    expect(await refusal(world, id, "REFUSED_BY_GATE")).toContain("fs.read .env");
    expect((await world.plans.commit(id, { person: true })).ok).toBe(true);
  });
});

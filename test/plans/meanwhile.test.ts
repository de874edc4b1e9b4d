import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { appended, dir, EVERY_KIND, file, link, rollBackAfter, setUp, sh } from "./support.ts";

// What other programs, and the disk itself, can do to a commit that is under way.

/** A new file with the bytes that the disk has at `from`. */
function copyOf(from, text) {
  const { bytes: _, parts, ...entry } = file(text);
  return { ...entry, parts: [{ ...parts[0], path: from }] };
}

/** Commits `wanted`, and runs `script` once `done` of its paths are through `phase`. */
function commitDespite(world, wanted, [phase, done], script) {
  const onProgress = (at) => at.phase === phase && at.done === done && sh(world.root, script);
  return world.plans.commit(world.propose(wanted), { onProgress });
}

function replace(name, implementation) {
  const spy = vi.spyOn(fs, name).mockImplementation(implementation);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

const fault = (code) => Object.assign(new Error(code), { code });

test.each([
  ["a file gains a hard link", { z: "new" }, ["applying", 1], "rm OUT/kept; ln z OUT/kept"],
  ["a file to delete is edited", { z: null }, ["staging", 2], "echo more >> z"],
  ["a folder to write in becomes a link", { "d/new": "new" }, ["staging", 1], "rmdir d; ln -s OUT d"],
  ["a folder to close becomes a link", { d: dir(0o700) }, ["staging", 2], "rmdir d; ln -s OUT d"],
  ["a new folder becomes a link", { e: dir(0o700) }, ["applying", 2], "rmdir e; ln -s OUT e"],
  ["the source of a copy changes", { copy: copyOf("z", "old") }, ["staging", 1], "printf now > z"],
])("a commit stops, and nothing outside the workspace changes, if %s", async (_, wanted, moment, script) => {
  const world = setUp({ a: "old", d: dir(), z: "old" });
  const outside = folder({ kept: "old" });
  fs.chmodSync(outside, 0o755);
  const { error } = await commitDespite(world, { a: "new", ...wanted }, moment, script.replaceAll("OUT", outside));
  expect([error.code, world.read("a")]).toEqual(["PLAN_STALE", "old"]);
  expect([snapshot(outside), fs.statSync(outside).mode & 0o777]).toEqual([{ kept: "644 old" }, 0o755]);
});

test("a plan that overwrites a file with a copy is stale while the source differs", async () => {
  const world = setUp({ a: "old", source: "copied" });
  const id = world.propose({ a: copyOf("source", "copied") });
  world.write("source", "edited");
  expect((await world.plans.revalidate(id)).changedTargets).toEqual(["source"]);
  world.write("source", "copied");
  expect([(await world.plans.commit(id)).error, world.read("a")]).toEqual([null, "copied"]);
});

test.each([
  ["deleted", { a: "new text" }, "rm a", {}],
  ["deleted after its replacement", { a: { ...file("new"), replaces: true } }, "rm a", {}],
  ["cut short", { a: "new text" }, "truncate -s 3 a", { a: "644 new" }],
  ["closed to others", { a: "new text" }, "chmod 600 a", { a: "600 new text" }],
  [
    "added to a new folder",
    { d: dir(0o750) },
    "printf mine > d/b",
    { a: "644 old text", d: "750 folder", "d/b": "644 mine" },
  ],
])("a rollback leaves alone a file that was %s, and says so", async (_, wanted, script, left) => {
  const world = setUp({ a: "old text" });
  expect(await rollBackAfter(world, wanted, script)).toMatch("is left as it is");
  expect(snapshot(world.root)).toEqual(left);
});

test("an append does not write over what another program appends at the same moment", async () => {
  const world = setUp({ log: "one\n" });
  const id = world.propose({ log: appended("log", "one\n", "ours\n") });
  const { writeSync } = fs;
  replace("writeSync", (...args) => {
    sh(world.root, "echo theirs >> log");
    return writeSync(...args);
  });
  await world.plans.commit(id);
  expect(world.read("log")).toBe("one\ntheirs\nours\n");
});

test("a rollback says nothing of the paths that the commit had not reached", async () => {
  const world = setUp({ a: "old", m: "old", z: "old" });
  const wanted = { a: "new", m: "new", z: { ...file("new"), replaces: true } };
  const { error } = await commitDespite(world, wanted, ["applying", 1], "echo theirs > m");
  expect(error.message).toMatch(/The files are as they were.$/);
});

test("a file that is rescued twice for one plan is rescued both times", async () => {
  const world = setUp({ a: "old", z: "old" });
  const id = world.propose({ a: "new", z: "new" });
  const onProgress = ({ phase, done }) => phase === "applying" && done === 1 && sh(world.root, "echo theirs | tee a z");
  for (const _ of [1, 2]) {
    for (const name of ["a", "z"]) world.write(name, "old");
    const { error } = await world.plans.commit(id, { onProgress });
    expect(fs.readFileSync(/ is at (\S*)/.exec(error.message)[1], "utf8")).toBe("old");
  }
});

test("a log that was appended to by both keeps all its lines, and needs no rescue", async () => {
  const world = setUp({ log: "one\n" });
  const message = await rollBackAfter(world, { log: appended("log", "one\n", "ours\n") }, "echo theirs >> log");
  expect([message, world.read("log")]).toEqual([expect.stringMatching(/left as it is.$/), "one\nours\ntheirs\n"]);
});

test("a commit that is rolled back keeps no copy of the old bytes", async () => {
  const world = setUp({ a: "old a" });
  await rollBackAfter(world, { a: null });
  expect(world.ledger.bodies.has(file("old a").digest)).toBe(false);
});

test("a progress callback that throws stops nothing, and is logged", async () => {
  const world = setUp();
  const warn = vi.spyOn(world.logger, "warn");
  const onProgress = () => {
    throw new Error("no terminal");
  };
  expect((await world.plans.commit(world.propose({ a: "new" }), { onProgress })).error).toBeNull();
  expect(warn).toHaveBeenCalledWith({}, "onProgress threw: no terminal");
});

test("an append is rolled back, and so is its undo", async () => {
  const world = setUp({ log: "one\n", z: "old" });
  const log = appended("log", "one\n", "two\n");
  await rollBackAfter(world, { log });
  expect(world.read("log")).toBe("one\n");
  const id = world.propose({ log, z: "new" });
  await world.plans.commit(id);
  const onProgress = ({ phase, done }) => phase === "applying" && done === 1 && world.write("z", "theirs");
  expect([(await world.plans.undo(id, { onProgress })).error.code, world.read("log")]).toEqual([
    "PLAN_STALE",
    "one\ntwo\n",
  ]);
});

test("a filesystem without hard links can be committed to, rolled back and undone", async () => {
  const world = setUp(EVERY_KIND.tree);
  const before = snapshot(world.root);
  replace("linkSync", () => {
    throw fault("EPERM");
  });
  await rollBackAfter(world, EVERY_KIND.wanted);
  expect(snapshot(world.root)).toEqual(before);
  const id = world.propose(EVERY_KIND.wanted);
  expect([(await world.plans.commit(id)).error, world.read("left")]).toEqual([null, "right\n"]);
  expect([(await world.plans.undo(id)).error, snapshot(world.root)]).toEqual([null, before]);
});

test("a flush that fails takes the commit back", async () => {
  const world = setUp({ a: "old" });
  const id = world.propose({ a: "new" });
  replace("fsync", fs.fsync).mockImplementationOnce((_, done) => done(fault("EIO")));
  expect([(await world.plans.commit(id)).error.code, world.read("a")]).toEqual(["COMMIT_FAILED", "old"]);
});

test("a temporary file that cannot be removed is reported, and removed by the next recovery", async () => {
  const world = setUp({ a: "old" });
  const id = world.propose({ a: null });
  replace("unlink", fs.unlink).mockImplementationOnce((_, done) => done(fault("EIO")));
  expect(await world.plans.commit(id)).toMatchObject({ ok: true, notes: [expect.stringMatching(/Tidying up failed/)] });
  await world.plans.recover();
  expect(snapshot(world.root)).toEqual({});
});

test("a commit of many files holds few of them open", async () => {
  const names = Array.from({ length: 300 }, (_, n) => `f${n}`);
  const world = setUp(Object.fromEntries(names.map((name) => [name, "old"])));
  const id = world.propose(
    Object.fromEntries(names.flatMap((name) => [name, `${name}.new`]).map((name) => [name, "new"])),
  );
  const open = () => fs.readdirSync("/dev/fd").length;
  const [before, counts] = [open(), []];
  replace("fsync", (_, done) => done(void counts.push(open())));
  expect((await world.plans.commit(id)).error).toBeNull();
  expect(counts).not.toEqual([]);
  expect(Math.max(...counts) - before).toBeLessThan(150);
});

test.runIf(process.getuid() === 0)("a link keeps its owner through a rollback and an undo", async () => {
  const world = setUp({ pointer: link("a") });
  sh(world.root, "chown -h 1234 pointer");
  const owner = () => fs.lstatSync(path.join(world.root, "pointer")).uid;
  await rollBackAfter(world, { pointer: null });
  expect(owner()).toBe(1234);
  const id = world.propose({ pointer: null });
  await world.plans.commit(id);
  await world.plans.undo(id);
  expect(owner()).toBe(1234);
});

test("a file that loses its group loses the group's rights", async () => {
  const world = setUp({ a: file("old", 0o640) });
  const id = world.propose({ a: null });
  await world.plans.commit(id);
  world.ledger.database.run("UPDATE transitions SET body = json_set(body, '$[0].owner.gid', 1234)");
  replace("lchownSync", () => {
    throw fault("EPERM");
  });
  expect((await world.plans.undo(id)).notes).toEqual([expect.stringMatching(/group has no more access/)]);
  expect(snapshot(world.root)).toEqual({ a: "600 old" });
});

test.runIf(process.getuid() === 0)(
  "a folder that a rollback makes again without its group loses the group's rights",
  async () => {
    const world = setUp({ d: dir(0o750) });
    sh(world.root, "chgrp 1234 d");
    replace("lchownSync", () => {
      throw fault("EPERM");
    });
    await rollBackAfter(world, { d: null });
    expect(snapshot(world.root)).toEqual({ d: "700 folder" });
  },
);

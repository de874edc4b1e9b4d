import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Replica } from "../../src/sandbox/fs/index.ts";
import { digestOf } from "../../src/util/digest.ts";
import { folder, snapshot } from "../support/folders.ts";
import { applyTo, at, open } from "./support.ts";

/** Runs each step on one workbench, and gives the last run. */
function inRuns(root, ...steps) {
  const replica = new Replica();
  return steps
    .map((step) => {
      const run = open(root, { replica });
      step(run);
      const harvest = run.files.harvest();
      const changes = run.changes();
      applyTo(replica, harvest);
      return { ...harvest, changes };
    })
    .at(-1);
}

test("a run changes nothing on the disk, and only its net changes are left", () => {
  const root = folder({ same: "same", edited: "0", back: "back" });
  const before = snapshot(root);
  const run = open(root);
  for (const text of "12345") run.put("edited", text);
  run.put("same", "same");
  run.put("temporary", "x");
  run.unlink(at("temporary"));
  run.put("/tmp/scratch", "x");
  run.move("back", "/tmp/away");
  run.move("/tmp/away", "back");
  expect(Object.keys(run.changes())).toEqual(["edited"]);
  expect(run.changes().edited).toMatchObject({ before: { digest: digestOf("0") }, after: { digest: digestOf("5") } });
  expect(snapshot(root)).toEqual(before);
});

test("a moved folder has a change for all that it holds, and carries no bytes", () => {
  const run = open(folder({ "a/b/c.txt": "c" }));
  run.move("a", "z");
  const changes = run.changes();
  expect(Object.keys(changes).sort()).toEqual(["a", "a/b", "a/b/c.txt", "z", "z/b", "z/b/c.txt"]);
  expect(changes["z/b/c.txt"].after).toEqual({ ...changes["a/b/c.txt"].before, from: "a/b/c.txt" });
  expect(run.files.harvest().reads).toEqual([]);
});

test("a file is expected to be as the run first read it", () => {
  const root = folder({ a: "first" });
  const run = open(root);
  run.text("a");
  fs.writeFileSync(path.join(root, "a"), "second");
  run.text("a");
  run.put("a", "mine");
  expect(run.files.harvest().reads).toEqual([["a", digestOf("first")]]);
  expect(run.changes().a.before.digest).toBe(digestOf("first"));
});

test("a moved file never takes its bytes from a path that has no change", () => {
  const root = folder({ a: "twin", b: "twin" });
  const moveAway = (run) => run.move("a", "c");
  const rewrite = (run) => run.put("a", "twin");
  const oneRun = inRuns(root, (run) => [moveAway(run), rewrite(run)]);
  for (const { changes } of [oneRun, inRuns(root, moveAway, rewrite)]) {
    expect(changes.c.after.parts).toEqual([{ digest: digestOf("twin"), size: 4 }]);
  }
  expect(inRuns(root, moveAway, (run) => run.move("b", "a")).changes.c.after.from).toBe("b");
});

test("a later run sees what is pending, and cannot alter the bytes that other runs share", () => {
  const replica = new Replica();
  const root = folder({ "d/old": "old" });
  const first = open(root, { replica });
  first.put("d/new", "new");
  first.move("d/old", "moved");
  applyTo(replica, first.files.harvest());
  const second = open(root, { replica });
  second.write(second.open(at("d/new"), 2, 0), "N", 0);
  expect([second.names("d"), second.text("d/new"), second.text("moved")]).toEqual([["new"], "New", "old"]);
  expect(Object.keys(second.changes())).toEqual(["d/new"]);
  expect(open(root, { replica }).text("d/new")).toBe("new");
});

test("a pending folder in a link's place shows nothing from behind the link", () => {
  const root = folder();
  fs.symlinkSync(folder({ outside: "x" }), path.join(root, "d"));
  inRuns(
    root,
    (run) => [run.unlink(at("d")), run.mkdir(at("d"), 0o755, false)],
    (run) => expect([run.text("d/outside").errno, run.names("d")]).toEqual(["ENOENT", []]),
  );
});

test("a run on a workbench reports what it looked at, missing paths and listings too", () => {
  const root = folder({ "d/a": "", "d/b": "" });
  const { observed } = inRuns(root, (run) => [run.names("d"), run.text("d/a"), run.text("missing"), run.names()]);
  expect(observed.filter((path) => path !== ".").sort()).toEqual(["/", "d", "d/", "d/a", "missing"]);
});

test("a time that the guest sets is kept until the file is written again", () => {
  const root = folder({ a: "a" });
  const setTime = (run) => run.utimes(at("a"), 1000, 2000, true);
  expect(inRuns(root, setTime).changes.a.after).toMatchObject({ from: "a", mtimeMs: 2000 });
  inRuns(root, setTime, (run) => expect(run.stat(at("a"), true)[6]).toBe(2000));
  expect(inRuns(root, setTime, (run) => run.append("a", "b")).changes.a.after.mtimeMs).toBeUndefined();
});

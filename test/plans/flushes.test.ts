import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { watchDiskCalls } from "../support/disk-calls.ts";
import { dir, EVERY_KIND, setUp } from "./support.ts";

/**
 * No power can be cut here, so this keeps account of what a cut would lose. It gives each step of the journal, with the
 * files and folders that had been changed and not flushed by then.
 */
function journalSteps({ ledger, root }) {
  const unflushed = new Map();
  const soil = (name) => unflushed.set(fs.lstatSync(name).ino, name);
  watchDiskCalls((call, [first, second]) => {
    if (call === "fsync") unflushed.delete(fs.fstatSync(first).ino);
    else if (typeof first === "number") unflushed.set(fs.fstatSync(first).ino, `a file, by ${call}`);
    else if (call === "chmod") soil(first);
    else if (call === "link" || call === "symlink") soil(path.dirname(second));
    else for (const name of call === "rename" ? [first, second] : [first]) soil(path.dirname(name));
    if (call === "rmdir") for (const [ino, name] of unflushed) if (name === first) unflushed.delete(ino);
  });
  const steps = [];
  const { database } = ledger;
  const run = database.run.bind(database);
  vi.spyOn(database, "run").mockImplementation((sql, ...values) => {
    if (/(INTO|FROM) journal/.test(sql)) {
      const isDurable = database.get("PRAGMA synchronous").synchronous === 2;
      const phase = sql.startsWith("DELETE") ? "closed" : `${values[1]}${isDurable ? "" : " (not durably)"}`;
      steps.push([phase, ...[...unflushed.values()].map((name) => name.replace(root, "."))].join(", "));
    }
    return run(sql, ...values);
  });
  return steps;
}

const TREE = { ...EVERY_KIND.tree, "sub/old": "old", "kept/x": "x" };
const WANTED = { ...EVERY_KIND.wanted, "sub/new": "new", "sub/old": null, kept: dir(0o700) };

test("all that a commit or an undo has written is flushed before its journal moves on", async () => {
  const world = setUp(TREE);
  const id = world.propose(WANTED);
  const steps = journalSteps(world);
  for (const method of ["commit", "undo"]) {
    expect((await world.plans[method](id)).error).toBeNull();
    expect(steps.splice(0)).toEqual(["staging", "applying", "applied", "closed"]);
  }
});

test("all that a rollback has put back or rescued is flushed before its journal moves on", async () => {
  const world = setUp({ ...TREE, "deep/down/a": "the only copy", z: "z" });
  const id = world.propose({ ...WANTED, "deep/down/a": null, z: "new" });
  const mine = ["deep/down/a", "z"].map((name) => path.join(world.root, name));
  const onProgress = ({ phase, done, total }) => {
    if (phase !== "applying" || done !== total - 1) return;
    // In another process, so that these writes are not counted.
    execFileSync("tee", mine, { input: "mine" });
  };
  const steps = journalSteps(world);
  const { error } = await world.plans.commit(id, { onProgress });
  expect(fs.readFileSync(/ is at (\S*)/.exec(error.message)[1], "utf8")).toBe("the only copy");
  expect(steps).toEqual(["staging", "applying", "rolled-back", "closed"]);
});

test("no target changes until the old bytes and the journal are durable", async () => {
  const world = setUp({ a: "old" });
  const id = world.propose({ a: "new" });
  const { commits, bodies } = world.ledger;
  const { digest } = world.ledger.plans.contents(world.ledger.plans.get(id)).changes[0].before;
  const found = [];
  watchDiskCalls((call) => call === "write" && found.push([commits.journals()[0].phase, bodies.has(digest)]));
  await world.plans.commit(id);
  expect(found).toEqual([["applying", true]]);
});

test("the ledger asks macOS to flush the drive's own cache", () => {
  expect(setUp().ledger.database.get("PRAGMA fullfsync")).toEqual({ fullfsync: 1 });
});

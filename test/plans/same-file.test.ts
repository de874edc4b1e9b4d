import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";

async function workspace(files) {
  const world = await setUp(files);
  const at = (name) => path.join(world.root, name);
  return {
    ...world,
    at,
    inode: (name) => fs.statSync(at(name)).ino,
    /** Holds a file open, which also keeps its inode's number from being used again. */
    open(name, flags = "r") {
      const descriptor = fs.openSync(at(name), flags);
      onTestFinished(() => fs.closeSync(descriptor));
      return descriptor;
    },
    async propose(code) {
      const { error, plan } = await world.runtime.run({ code: `import fs from "node:fs"; ${code}` });
      expect(error).toBeNull();
      return plan.id;
    },
    async must(method, id) {
      expect((await world.runtime[method](id)).error).toBeNull();
    },
  };
}

test("a logger that holds its log open loses no line to a commit, whatever the script did to the file", async () => {
  const scripts = {
    emptied: ['fs.writeFileSync("emptied", "")', ""],
    rewritten: ['fs.writeFileSync("rewritten", "other text\\n")', "other text\n"],
    appended: ['fs.appendFileSync("appended", "two\\n")', "one\ntwo\n"],
    cut: ['fs.truncateSync("cut", 2)', "on"],
    copied: ['fs.copyFileSync("source", "copied")', "source\n"],
    chmodded: ['fs.chmodSync("chmodded", 0o600)', "one\n"],
    retimed: ['fs.utimesSync("retimed", 5, 5)', "one\n"],
    rotated: [
      'fs.renameSync("rotated", "r.1"); fs.chmodSync("r.1", 0o600); fs.writeFileSync("rotated", "")',
      "one\n",
      "r.1",
    ],
    renamed: ['fs.renameSync("renamed", "r.2"); fs.appendFileSync("r.2", "two\\n")', "one\ntwo\n", "r.2"],
  };
  const names = Object.keys(scripts);
  const { root, read, open, inode, propose, must } = await workspace({
    ...Object.fromEntries(names.map((name) => [name, "one\n"])),
    source: "source\n",
  });
  const [logs, inodes, before] = [names.map((name) => open(name, "a")), names.map(inode), snapshot(root)];
  const code = names.map((name) => scripts[name][0]).join(";");
  const id = await propose(code);
  await must("commit", id);
  await must("undo", id);
  expect([snapshot(root), names.map(inode)]).toEqual([before, inodes]);

  await must("commit", await propose(code));
  for (const log of logs) fs.writeSync(log, "next\n");
  expect(names.map((name) => read(scripts[name][2] ?? name))).toEqual(names.map((name) => `${scripts[name][1]}next\n`));
});

test("an open database keeps the rows that it gets after a chmod", async () => {
  const { at, propose, must } = await workspace({});
  using database = new DatabaseSync(at("app.db"));
  database.exec("CREATE TABLE t (n); INSERT INTO t VALUES (1)");
  await must("commit", await propose('fs.chmodSync("app.db", 0o600)'));
  database.exec("INSERT INTO t VALUES (2)");
  using reopened = new DatabaseSync(at("app.db"));
  expect(reopened.prepare("SELECT count(*) AS n FROM t").get().n).toBe(2);
});

test("a file that the script renamed into place is replaced, so a reader keeps the whole old one", async () => {
  const { read, open, propose, must } = await workspace({ config: "old" });
  const reader = open("config");
  const id = await propose('fs.writeFileSync("config.tmp", "new"); fs.renameSync("config.tmp", "config")');
  await must("commit", id);
  const second = open("config");
  await must("undo", id);
  expect([fs.readFileSync(reader, "utf8"), fs.readFileSync(second, "utf8"), read("config")]).toEqual([
    "old",
    "new",
    "old",
  ]);
});

test("a file with other hard links is replaced, and the plan says so", async () => {
  const { runtime, at, read, propose, must } = await workspace({ linked: "old", single: "old" });
  const outside = folder();
  fs.linkSync(at("linked"), path.join(outside, "other"));
  const id = await propose('for (const name of ["linked", "single"]) fs.appendFileSync(name, "er")');
  expect((await runtime.show(id)).risks.filter(({ kind }) => kind === "hard-link")).toMatchObject([
    { operations: [1], message: expect.stringMatching(/: linked$/) },
  ]);
  await must("commit", id);
  expect([read("linked"), snapshot(outside)]).toEqual(["older", { other: "644 old" }]);
  await must("undo", id);
  expect(read("linked")).toBe("old");
});

test("a deleted file can be put back from its twin, in a run that also puts the twin back", async () => {
  const { runtime } = await workspace({ a: "1", twin: "1" });
  const workbench = runtime.workbench();
  const run = (code) => runtime.run({ workbench, code: `import fs from "node:fs"; ${code}` });
  await run('fs.rmSync("a")');
  const { error, plan } = await run('fs.renameSync("twin", "a"); fs.writeFileSync("twin", "1")');
  expect([error, plan]).toEqual([null, null]);
});

test("a moved file can move again after its old path has got the same bytes back", async () => {
  const { runtime, root, read, must } = await workspace({ a: "1\n" });
  const workbench = runtime.workbench();
  for (const line of ["mv a b", "echo 1 > a", "mv b c"]) {
    const code = `require("node:child_process").execSync("${line}")`;
    expect((await runtime.run({ workbench, code })).error).toBeNull();
  }
  await must("commit", workbench.publish().id);
  expect([fs.readdirSync(root), read("a"), read("c")]).toEqual([["a", "c"], "1\n", "1\n"]);
});

test("a program that is running is replaced", async () => {
  const { at, read, propose, must } = await workspace({});
  fs.copyFileSync("/bin/cat", at("program"));
  const child = spawn(at("program"));
  onTestFinished(() => void child.kill());
  await once(child, "spawn");
  await must("commit", await propose('fs.writeFileSync("program", "new")'));
  expect(read("program")).toBe("new");
});

test("an append, and its undo, store no copy of the file", async () => {
  const log = Buffer.alloc(8_000_000, "a line\n");
  const { runtime, at, propose, must } = await workspace({ log });
  const id = await propose('fs.appendFileSync("log", "more\\n")');
  await must("commit", id);
  expect(fs.statSync(at("log")).size).toBe(log.length + 5);
  const files = [];
  const onProgress = () => files.push(...fs.globSync("bodies/*", { cwd: runtime.state }));
  expect((await runtime.undo(id, { onProgress })).error).toBeNull();
  expect([files, fs.readFileSync(at("log")).equals(log)]).toEqual([[], true]);
  expect((await runtime.prune({ dryRun: true })).bytesBefore).toBeLessThan(500_000);
});

test("two large files can take each other's bytes in place", async () => {
  const [a, b] = [Buffer.alloc(1_500_000, "a"), Buffer.alloc(2_500_000, "b")];
  const { at, propose, must } = await workspace({ a, b });
  const hold = (...wanted) => ["a", "b"].map((name, n) => fs.readFileSync(at(name)).equals(wanted[n]));
  const id = await propose('for (const [x, y] of ["at", "ba", "tb"]) fs.copyFileSync(x, y); fs.rmSync("t")');
  await must("commit", id);
  expect(hold(b, a)).toEqual([true, true]);
  await must("undo", id);
  expect(hold(a, b)).toEqual([true, true]);
});

test.each([
  ["commit", "new z"],
  ["commit", "made"],
  ["undo", "old z"],
  ["undo", "deleted"],
])("a flipped bit in the ledger stops a %s before any file is touched: %s", async (method, text) => {
  const { runtime, root, at, propose, must } = await workspace({ a: "old a", y: "deleted", z: "old z" });
  const id = await propose(
    'fs.writeFileSync("a", "new a"); fs.writeFileSync("z", "new z"); fs.writeFileSync("x", "made"); fs.rmSync("y")',
  );
  if (method === "undo") await must("commit", id);
  using database = new DatabaseSync(path.join(runtime.state, "ledger.db"));
  const damage = database.prepare("UPDATE bodies SET bytes = ? WHERE bytes = ?");
  expect(damage.run(Buffer.from(text.toUpperCase()), Buffer.from(text)).changes).toBe(1);
  const state = () => [snapshot(root), fs.statSync(at("a"), { bigint: true }).ctimeNs];
  const before = state();
  expect((await runtime[method](id)).error.message).toMatch(/^Cannot change [xyz]: .*damaged/);
  expect(state()).toEqual(before);
});

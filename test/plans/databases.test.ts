import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { file, moved, setUp } from "./support.ts";

// A plan changes a SQLite database while another program uses it.

const PROGRAM = `const db = new (require("node:sqlite").DatabaseSync)("x.db");
  process.on("message", (sql) => process.send(db.exec(sql) ?? "done")).on("disconnect", () => db.close());`;
const INSERT = "insert into t values ('other');";
const IN_USE = { code: "PLAN_STALE", message: expect.stringMatching(/SQLite database open.*: x\.db\./) };
const onLinux = test.runIf(process.platform === "linux");

function withDatabases(mode) {
  const world = setUp();
  for (const name of ["x", "new"]) {
    using database = new DatabaseSync(`${world.root}/${name}.db`);
    database.exec(`pragma journal_mode = ${mode}; create table t(v); insert into t values ('${name}')`);
  }
  return {
    ...world,
    rewritten: { "x.db": file(fs.readFileSync(`${world.root}/new.db`)) },
    rows() {
      using database = new DatabaseSync(`${world.root}/x.db`);
      return database.prepare("select group_concat(v) v from t").get().v;
    },
    /** Starts a program that runs `sql` and keeps the database open. */
    async other(sql) {
      const child = spawn(process.execPath, ["-e", PROGRAM], {
        cwd: world.root,
        stdio: [0, "ignore", "ignore", "ipc"],
      });
      onTestFinished(() => child.kill());
      child.send(sql);
      await once(child, "message");
      const ending = (end) => () => Promise.all([once(child, "exit"), end()]);
      return { close: ending(() => child.disconnect()), kill: ending(() => child.kill("SIGKILL")) };
    },
  };
}

test.each([
  ["rewrites", undefined],
  ["moves", { "x.db": null, "y.db": moved("x.db") }],
  ["deletes", { "x.db": null }],
])("a plan that %s a database is stale once a killed program has left rows in its log", async (_, wanted) => {
  const { plans, propose, rewritten, other, rows } = withDatabases("wal");
  const id = propose(wanted ?? rewritten);
  await (await other(INSERT)).kill();
  expect((await plans.commit(id, { acceptChangedInputs: true })).error).toEqual(IN_USE);
  expect(await plans.revalidate(id)).toMatchObject({ changedTargets: ["x.db"], staleOperations: [1] });
  expect((await plans.rebase(id)).conflicts).toMatchObject([{ path: "x.db" }]);
  expect(rows()).toBe("x,other");
});

test("a hot journal is not left to roll a commit back", async () => {
  const { plans, propose, rewritten, other, rows } = withDatabases("delete");
  const id = propose(rewritten);
  await (await other(`pragma synchronous = off; begin; ${INSERT}`)).kill();
  expect((await plans.commit(id)).error).toEqual(IN_USE);
  expect([rows(), (await plans.commit(id)).error, rows()]).toEqual(["x", null, "new"]);
});

test("an undo is refused once a database's log has rows", async () => {
  const { plans, propose, rewritten, other, rows } = withDatabases("wal");
  const id = propose(rewritten);
  await plans.commit(id);
  await (await other(INSERT)).kill();
  expect([(await plans.undo(id)).error, rows()]).toEqual([IN_USE, "new,other"]);
});

onLinux.each([
  ["wal", "select * from t"],
  ["delete", `begin; ${INSERT}`],
])("a commit is refused until a program closes the database (%s: %s)", async (mode, sql) => {
  const { plans, propose, rewritten, other, rows } = withDatabases(mode);
  const id = propose(rewritten);
  const program = await other(sql);
  expect((await plans.commit(id)).error).toEqual(IN_USE);
  await program.close();
  expect([(await plans.commit(id)).error, rows()]).toEqual([null, "new"]);
});

onLinux("the log of a database that the host itself has open is not deleted", async () => {
  const { plans, propose, rewritten, root } = withDatabases("wal");
  using database = new DatabaseSync(`${root}/x.db`);
  database.exec(INSERT);
  expect((await plans.commit(propose({ "x.db-wal": null }))).error).toEqual(IN_USE);
  expect((await plans.commit(propose({ ...rewritten, "x.db-wal": null }))).error).toEqual(IN_USE);
});

test.each([
  ["an idle connection with no log", "delete", "select * from t"],
  ["a journal that is finished with", "delete", "pragma journal_mode = persist; create table u(v)"],
])("%s stops no commit", async (_, mode, sql) => {
  const { plans, propose, rewritten, other, rows } = withDatabases(mode);
  await other(sql);
  expect([(await plans.commit(propose(rewritten))).error, rows()]).toEqual([null, "new"]);
});

test("a log that the plan takes in, or a file that only has a log's name, stops no commit", async () => {
  const { plans, propose, rewritten, other, write } = withDatabases("wal");
  await (await other(INSERT)).kill();
  const longest = "n".repeat(255);
  for (const name of ["trip", longest]) write(name, "");
  write("trip-journal", "Day one");
  const id = propose({ ...rewritten, "x.db-wal": null, trip: "to Rome", [longest]: null });
  expect((await plans.commit(id)).error).toBeNull();
});

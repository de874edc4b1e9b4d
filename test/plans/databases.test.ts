import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { effect, file, moved, setUp } from "./support.ts";

// A plan changes a SQLite database while another program uses it.

const PROGRAM = `const db = new (require("node:sqlite").DatabaseSync)("x.db");
  process.on("message", (sql) => process.send(db.exec(sql) ?? "done")).on("disconnect", () => db.close());`;
const INSERT = "insert into t values ('other');";
const IN_USE = { code: "PLAN_STALE", message: expect.stringMatching(/SQLite database open.*: x\.db\./) };
const onLinux = test.runIf(process.platform === "linux");

function withDatabases(mode, options?) {
  const world = setUp({}, options);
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
    /** Runs `sql` in a program that then closes the database, and gives its error's message, if any. */
    briefly(sql) {
      const code = `const db = new (require("node:sqlite").DatabaseSync)("x.db");
        try { db.exec(process.argv[1]) } catch (error) { process.stdout.write(error.message) } db.close()`;
      return spawnSync(process.execPath, ["-e", code, sql], { cwd: world.root, encoding: "utf8" }).stdout;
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

/** As on macOS, or for a lock that is held in another container. */
function withoutListOfLocks() {
  const { readFileSync } = fs;
  const spy = vi
    .spyOn(fs, "readFileSync")
    .mockImplementation((path, options) => (path === "/proc/locks" ? "" : readFileSync(path, options)));
  onTestFinished(() => spy.mockRestore());
}

const USES = [
  ["wal", "select * from t"],
  ["delete", `begin; ${INSERT}`],
  ["delete", "begin; select * from t"],
  ["delete", `pragma journal_mode = memory; begin; ${INSERT}`],
];

test.each(USES)("a commit is refused until a program closes the database (%s: %s)", async (mode, sql) => {
  withoutListOfLocks();
  const { plans, propose, rewritten, other, rows } = withDatabases(mode);
  const id = propose(rewritten);
  const program = await other(sql);
  expect((await plans.commit(id)).error).toEqual(IN_USE);
  await program.close();
  expect([(await plans.commit(id)).error, rows()]).toEqual([null, "new"]);
});

test.each(USES)("a commit and an undo are refused for the host's own connection (%s: %s)", async (mode, sql) => {
  withoutListOfLocks();
  const { plans, propose, rewritten, root, rows } = withDatabases(mode);
  const id = propose(rewritten);
  for (const [act, after] of [
    [() => plans.commit(id), "new"],
    [() => plans.undo(id), "x"],
  ]) {
    const database = new DatabaseSync(`${root}/x.db`);
    database.exec(sql);
    expect((await act()).error).toEqual(IN_USE);
    database.close();
    expect([(await act()).error, rows()]).toEqual([null, after]);
  }
});

onLinux("a plan is stale before its commit while the host is in a transaction", async () => {
  const { plans, propose, rewritten, root } = withDatabases("delete");
  const id = propose(rewritten);
  using database = new DatabaseSync(`${root}/x.db`);
  database.exec("begin immediate");
  expect(await plans.revalidate(id)).toMatchObject({ changedTargets: ["x.db"] });
});

test("the first transaction of a new database stops a commit", async () => {
  const { plans, propose, rewritten, root, write } = withDatabases("delete");
  write("x.db", "");
  const id = propose(rewritten);
  using database = new DatabaseSync(`${root}/x.db`);
  database.exec("begin; create table t(v)");
  expect((await plans.commit(id)).error).toEqual(IN_USE);
});

test("a journal that the plan takes in stops the commit only while its program lives", async () => {
  withoutListOfLocks();
  const { plans, propose, rewritten, other, rows } = withDatabases("delete");
  const program = await other(`pragma synchronous = off; begin; ${INSERT}`);
  const id = propose({ ...rewritten, "x.db-journal": null });
  expect((await plans.commit(id)).error).toEqual(IN_USE);
  await program.kill();
  expect([(await plans.commit(id)).error, rows()]).toEqual([null, "new"]);
});

test.each(["delete", "wal"])("no transaction starts while a commit writes the database (%s)", async (mode) => {
  const { plans, propose, rewritten, root, briefly, rows } = withDatabases(mode);
  const met = [];
  const onProgress = ({ phase }) => phase === "applying" && met.push(briefly(INSERT));
  const { error } = await plans.commit(propose({ ...rewritten, a: "first" }), { onProgress });
  expect([error, met[0], fs.readdirSync(root)]).toEqual([null, "database is locked", ["a", "new.db", "x.db"]]);
  expect(rows()).toBe("new");
});

test.each([
  ["delete", "x.db"],
  ["wal", "x.db"],
  ["wal", "x.db-shm"],
])("the host keeps its own locks when it checks a plan (%s: %s)", async (mode, name) => {
  const { plans, propose, root, briefly, rows } = withDatabases(mode);
  using database = new DatabaseSync(`${root}/x.db`);
  database.exec("select * from t");
  const id = propose({ [name]: null });
  // The test's own read of the file has dropped the locks, so they are taken anew.
  database.close();
  database.open();
  database.exec(`begin; ${INSERT}`);
  await plans.revalidate(id);
  const descriptors = fs.readdirSync("/dev/fd").length;
  await plans.revalidate(id);
  expect(fs.readdirSync("/dev/fd").length).toBeLessThanOrEqual(descriptors);
  expect(briefly(mode === "wal" && name === "x.db" ? "pragma journal_mode = delete" : INSERT)).toMatch("locked");
  database.exec("commit");
  expect(rows()).toBe("x,other");
});

test("the log of a database that the host itself has open is not deleted", async () => {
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

test("the lock changes nothing beside a file that SQLite would take for an empty database", async () => {
  const { plans, propose, root, write } = setUp();
  const files = { x: "a", "x-journal": "\0notes", "x-shm": "b", "x-wal": "notes" };
  for (const [name, text] of Object.entries(files)) write(name, text);
  expect((await plans.commit(propose({ "x-shm": "c" }))).error).toBeNull();
  const left = fs.readdirSync(root).map((name) => [name, fs.readFileSync(`${root}/${name}`, "utf8")]);
  expect(Object.fromEntries(left)).toEqual({ ...files, "x-shm": "c" });
});

test("the lock leaves no log beside a damaged database", async () => {
  const { plans, propose, root } = withDatabases("wal");
  fs.truncateSync(`${root}/x.db`, 4096);
  expect([(await plans.commit(propose({ "x.db": null }))).error, fs.readdirSync(root)]).toEqual([null, ["new.db"]]);
});

test("a named pipe in the place of a journal does not hang the commit", async () => {
  const { plans, propose, rewritten, root } = withDatabases("delete");
  spawnSync("mkfifo", [`${root}/x.db-journal`]);
  // This frees a process that waits for a writer.
  onTestFinished(() => fs.closeSync(fs.openSync(`${root}/x.db-journal`, "r+")));
  expect((await plans.commit(propose(rewritten))).error).toBeNull();
});

/** `failAfter` commits `wanted`, and then an effect does `work` and fails. It gives the error's message. */
function withFailingEffect(mode) {
  const work = vi.fn();
  const fail = async () => {
    await work();
    throw new Error("no");
  };
  const world = withDatabases(mode, {
    policy: { actions: { fail: { risk: 1, reversibility: "reversible" } }, rules: [{ action: "*", verdict: "allow" }] },
    functions: { fail: { action: "fail", input: z.any(), effect: fail } },
  });
  const failAfter = async (wanted, meanwhile) => {
    work.mockImplementation(meanwhile);
    return (await world.plans.commit(world.propose(wanted, { effects: [effect("fail")] }))).error.message;
  };
  return { ...world, failAfter };
}

const LEFT = "x.db was changed in the meantime";

test.each(["delete", "wal"])("no transaction starts while a rollback writes the database (%s)", async (mode) => {
  const { failAfter, rewritten, ledger, root, briefly, rows } = withFailingEffect(mode);
  const read = ledger.bodies.read.bind(ledger.bodies);
  const met = new Set();
  const message = await failAfter(rewritten, () => {
    vi.spyOn(ledger.bodies, "read").mockImplementation((...args) => met.add(briefly(INSERT)) && read(...args));
  });
  expect(message).toMatch(/as they were.$/);
  expect([[...met], fs.readdirSync(root), rows()]).toEqual([["database is locked"], ["new.db", "x.db"], "x"]);
});

test("a rollback keeps a database that is in a transaction", async () => {
  withoutListOfLocks();
  const { failAfter, rewritten, other, rows } = withFailingEffect("delete");
  const message = await failAfter(rewritten, () => other(`pragma journal_mode = memory; begin; ${INSERT}`));
  expect([message, rows()]).toEqual([expect.stringContaining(LEFT), "new"]);
});

test.each(["rewritten", "replaced", "created", "moved"])(
  "a rollback keeps a %s database that has gained rows in its log",
  async (how) => {
    const { failAfter, rewritten, root, other, rows } = withFailingEffect("wal");
    if (how === "created" || how === "moved") fs.rmSync(`${root}/x.db`);
    const replaced = { "x.db": { ...rewritten["x.db"], replaces: true } };
    const wanted = { replaced, moved: { "new.db": null, "x.db": moved("new.db") } }[how] ?? rewritten;
    const message = await failAfter(wanted, async () => (await other(INSERT)).kill());
    expect([message, rows()]).toEqual([expect.stringContaining(LEFT), "new,other"]);
  },
);

test("a rollback does not put the old log beside a database that it keeps", async () => {
  const { failAfter, rewritten, other, briefly, rows } = withFailingEffect("wal");
  await (await other("insert into t values ('old')")).kill();
  const message = await failAfter({ ...rewritten, "x.db-wal": null }, () => briefly(INSERT));
  expect([message, rows()]).toEqual([expect.stringMatching(/rescued.*x\.db-wal/), "new,other"]);
});

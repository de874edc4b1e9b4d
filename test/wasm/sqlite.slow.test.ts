import fs from "node:fs";
import path from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { expectAsNode } from "../support/as-node.ts";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

const PRELUDE = `const sqlite = require("node:sqlite"), { DatabaseSync } = sqlite, fs = require("fs");
  const open = (path = ":memory:", options = {}) => new DatabaseSync(path, options);
  const filled = (path) => { const db = open(path); db.exec("create table t(id integer primary key, v unique); insert into t(v) values (1), ('é'), (2.5)"); return db; };
  const get = (sql, ...args) => open().prepare(sql).get(...args);
  const tried = (act) => { try { return act(); } catch (error) { return [error.name, error.code, error.message, error.errcode]; } }`;

testOnNode24("no silent difference from Node: node:sqlite", () =>
  expectAsNode(
    [
      `return [filled().prepare("select * from t").all(), filled().prepare("insert into t(v) values (?)").run("x")]`,
      `return get("select ? a, ? b, ? c, ? d, ? e, typeof(?) f, x'' g", null, "a\\0😀", new Uint8Array([1, 2]), 5n, "", 1)`,
      `return [get("select :a a, $b b, ? c", { a: 1, $b: 2 }, 3), get("select 1 where 0"), get("select ?2 a, ?1 b", 1, 2)]`,
      `return [[{ x: 1 }], [true], [undefined], [1, 2], [2n ** 63n]].map((args) => tried(() => get("select ?", ...args)))`,
      `return ["select 9007199254740993", "selec", 'select "a"', "select * from none", "", 5].map((sql) => tried(() => get(sql)))`,
      `const s = filled().prepare("select id, v as w from t where id > ?; rest"); s.setReadBigInts(true); s.setReturnArrays(true); return [s.all(1), s.sourceSQL, s.expandedSQL, s.columns()]`,
      `const s = filled().prepare("select id from t"), i = s.iterate(); return [i.next(), i.toArray(), s.iterate().take(1).toArray()]`,
      `const s = filled().prepare("select id from t"), i = s.iterate(); s.get(); return i.next()`,
      `const db = filled(); db.exec("create table u(t references t)"); return ["insert into t(v) values (1)", "insert into u values (9)"].map((sql) => tried(() => db.exec(sql)))`,
      `const db = filled(), s = db.prepare("select 1"); db.exec("begin"); const during = db.isTransaction; db.close(); return [during, db.isOpen, tried(() => s.get()), tried(() => db.exec("")), tried(() => db.close())]`,
      `const db = filled(); db.function("twice", (x) => x + x); db.function("bad", () => { throw new RangeError("mine") }); db.function("odd", () => ({})); return ["twice(v) r", "twice()", "bad()", "odd()"].map((call) => tried(() => db.prepare("select " + call + " from t").all()))`,
      `const db = filled(); db.aggregate("sum2", { start: 0, step: (a, b) => a + b, inverse: (a, b) => a - b, result: (a) => a * 2 }); return [db.prepare("select sum2(id) s from t").all(), db.prepare("select sum2(id) over (rows 1 preceding) s from t").all()]`,
      `const db = filled(); db.setAuthorizer((action) => action === sqlite.constants.SQLITE_DELETE ? 1 : 0); db.exec("delete from t")`,
      `const sql = filled().createTagStore(); return [sql.run\`delete from t where id = \${1}\`, sql.all\`select id from t\`, sql.size]`,
      `const db = open(); db.deserialize(filled().serialize()); db.exec("insert into t(v) values (zeroblob(1e5))"); return db.prepare("select count(*) n from t").get()`,
      `const db = open(); db.exec("create virtual table f using fts5(a); insert into f values ('one two')"); return db.prepare("select a, sqrt(4) r, '{\\"a\\":1}' ->> 'a' j, date('now') = ? d, length(datetime(0, 'unixepoch', 'localtime')) l from f('two')").get(new Date().toISOString().slice(0, 10))`,
      `filled("a.db").close(); const db = open("a.db", { readOnly: true }); return [db.prepare("select count(*) n from t").get(), tried(() => db.exec("delete from t")), db.location().endsWith("/a.db"), open().location()]`,
      `fs.writeFileSync("text", "not a database, but long enough"); return [tried(() => open("none/a.db")), tried(() => open("none.db", { readOnly: true })), tried(() => open("text").exec("select * from t"))]`,
      ...["delete", "wal"].map(
        (mode) =>
          `const a = filled("${mode}.db"), b = open("${mode}.db"), count = () => tried(() => b.prepare("select count(*) n from t").get()); a.exec("pragma journal_mode = ${mode}; begin; delete from t"); const during = [count(), tried(() => b.exec("delete from t"))]; a.exec("commit"); return [during, count()]`,
      ),
      `await sqlite.backup(filled(), "copy.db"); const db = open(); db.exec("attach 'copy.db' as c; vacuum c"); return db.prepare("select count(*) n from c.t").get()`,
      `return Object.entries(sqlite.constants).sort()`,
    ],
    PRELUDE,
  ),
);

const IN_CHILD = `const inChild = (file, sql) => require("child_process").spawnSync(process.execPath,
  ["-e", "new (require('node:sqlite').DatabaseSync)(process.argv[1]).exec(process.argv[2])", file, sql]).status`;

testOnNode24("an open database keeps what a child process writes between its transactions", () =>
  expectAsNode(
    [
      `const db = filled("a.db"); db.exec("pragma journal_mode = wal; insert into t(v) values (4)");
      inChild("a.db", "insert into t(v) values (5)"); db.exec("insert into t(v) values (6)");
      inChild("a.db", "insert into t(v) values (7)"); db.close(); return open("a.db").prepare("select v from t").all()`,
    ],
    `${PRELUDE}; ${IN_CHILD}`,
  ),
);

testOnNode24("a child process that reads, or is locked out, leaves its parent's transaction alone", () =>
  expectAsNode(
    [
      ["delete", "select * from t", 1],
      ["delete", "select * from t", 1e6],
      ["delete", "delete from t", 1],
      ["wal", "select * from t", 1],
      ["wal", "select * from t", 1e6],
    ].map(
      ([mode, sql, bytes], index) => `const db = filled("${index}.db");
      db.exec("pragma journal_mode = ${mode}; pragma cache_size = 10; delete from t where id = 1");
      db.exec("begin; insert into t(v) values (zeroblob(${bytes}))");
      const during = inChild("${index}.db", "${sql}"); db.exec("commit");
      return [during, db.prepare("select id from t").all(), inChild("${index}.db", "delete from t")]`,
    ),
    `${PRELUDE}; ${IN_CHILD}`,
  ),
);

testOnNode24("a process that is killed gives up its locks", () =>
  expectAsNode(
    [
      `const db = filled("a.db"), code = "new (require('node:sqlite').DatabaseSync)('a.db').exec('begin exclusive'); process.kill(process.pid)";
      require("child_process").spawnSync(process.execPath, ["-e", code]); return db.prepare("delete from t").run().changes`,
    ],
    PRELUDE,
  ),
);

test("a transaction with a write-ahead log fails if another process writes during it", async () => {
  const { runtime } = await setUp();
  const { value } = await runtime.run({
    code: `${PRELUDE}; ${IN_CHILD}; const db = filled("a.db");
      db.exec("pragma journal_mode = wal; begin; insert into t(v) values ('parent')");
      inChild("a.db", "insert into t(v) values ('child')");
      let cause; try { db.exec("commit") } catch (error) { cause = error.cause.message }
      return [cause, db.prepare("select v from t where id > 3").all(), db.prepare("pragma integrity_check").get()]`,
  });
  expect(value).toEqual([expect.stringContaining("Another process"), [{ v: "child" }], { integrity_check: "ok" }]);
});

function loggedDatabase() {
  const root = folder();
  using database = new DatabaseSync(path.join(root, "a.db"));
  database.exec("pragma journal_mode = wal; create table t(v); insert into t values (1)");
  return root;
}

const OPENING = `const db = new (require("node:sqlite").DatabaseSync)("a.db");`;

test("a change to a database is one operation of the plan, and a read is none", async () => {
  const { runtime, root } = await setUp({}, { root: loggedDatabase() });
  const reading = await runtime.run({ code: `${OPENING} export default db.prepare("select v from t").all()` });
  expect(reading).toMatchObject({ value: [{ v: 1 }], plan: null });

  // It is never closed.
  const { plan } = await runtime.run({ code: `${OPENING} db.exec("insert into t values (2)")` });
  expect(plan.operations.map(({ path }) => path)).toEqual(["a.db"]);
  await runtime.commit(plan.id);
  expect(fs.readdirSync(root)).toEqual(["a.db"]);
  using database = new DatabaseSync(path.join(root, "a.db"));
  expect(database.prepare("select sum(v) sum, (select * from pragma_integrity_check) state from t").get()).toEqual({
    sum: 3,
    state: "ok",
  });
});

test.each([
  ["with rows", "insert into t values (2)", 3],
  ["that is empty", "select * from t", 1],
])("to read a database that another program has open, with a log %s, changes nothing", async (_, sql, sum) => {
  const { runtime, root } = await setUp({}, { root: loggedDatabase() });
  using live = new DatabaseSync(path.join(root, "a.db"));
  live.exec(sql);
  const query = `db.prepare("select sum(v) sum from t").get().sum`;
  const attaching = (file) => `const db = open("${file}"); db.exec("attach 'a.db' as a");`;
  for (const code of [
    `${OPENING} return ${query}`,
    `${OPENING} const sum = ${query}; inChild("a.db", "select * from t"); db.close(); return sum`,
    `${OPENING} db.exec("pragma locking_mode = exclusive; begin immediate; commit"); return ${query}`,
    `${attaching(":memory:")} const sum = ${query}; db.exec("detach a"); return sum`,
  ]) {
    const result = await runtime.run({ code: `${PRELUDE}; ${IN_CHILD}; ${code}` });
    expect(result, code).toMatchObject({ value: sum, plan: null });
  }
  const { plan } = await runtime.run({
    code: `${PRELUDE}; ${attaching("b.db")} db.exec("pragma main.journal_mode = wal; create table u as select * from t")`,
  });
  expect(plan.operations.map(({ path }) => path)).toEqual(["b.db"]);
  expect((await runtime.commit(plan.id)).error).toBeNull();
});

test("a script that asks for a checkpoint empties a log that it only read", async () => {
  const [source, root] = [loggedDatabase(), folder()];
  using live = new DatabaseSync(path.join(source, "a.db"));
  live.exec("insert into t values (2)");
  for (const name of ["a.db", "a.db-wal"]) fs.copyFileSync(path.join(source, name), path.join(root, name));
  const { runtime } = await setUp({}, { root });
  const { plan } = await runtime.run({ code: `${OPENING} db.exec("pragma wal_checkpoint")` });
  expect([(await runtime.commit(plan.id)).error, fs.readdirSync(root)]).toEqual([null, ["a.db"]]);
});

test("a reader that closes last empties the log that another connection or process wrote", async () => {
  const { runtime } = await setUp({}, { root: loggedDatabase() });
  const insert = `"insert into t values (2)"`;
  for (const writing of [`inChild("a.db", ${insert})`, `{ using other = open("a.db"); other.exec(${insert}) }`]) {
    const { plan } = await runtime.run({
      code: `${PRELUDE}; ${IN_CHILD}; ${OPENING} db.exec("select * from t"); ${writing}; db.close()`,
    });
    expect(plan.operations.map(({ path }) => path)).toEqual(["a.db"]);
  }
});

test("a database that the policy lets a script only read opens for reading", async () => {
  const policy = { rules: [{ action: "fs.read", resource: "**", verdict: "allow" }] };
  const { runtime } = await setUp({}, { root: loggedDatabase(), policy });
  const { stdout, error } = await runtime.run({
    code: `${OPENING} console.log(db.prepare("select v from t").get().v); db.exec("delete from t")`,
  });
  expect([stdout, error?.message]).toEqual(["1\n", "Error: attempt to write a readonly database"]);
});

test("statements that a script drops take no memory, and rows do", async () => {
  const { runtime } = await setUp({}, { limits: { memoryMb: 32 } });
  const inMemory = OPENING.replace("a.db", ":memory:");
  const preparing = `for (let i = 0; i < 500; i++) db.prepare("select " + i + ", '" + "x".repeat(5e4) + "'")`;
  expect((await runtime.run({ code: inMemory + preparing })).error).toBeNull();
  const filling = `db.exec("create table t(v)"); for (;;) db.exec("insert into t values (zeroblob(4e6))")`;
  expect((await runtime.run({ code: inMemory + filling })).error?.code).toBe("MEMORY_LIMIT");
});

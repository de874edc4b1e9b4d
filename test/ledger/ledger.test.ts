import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { DatabaseSync } from "node:sqlite";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Ledger } from "../../src/ledger/index.ts";
import { file, plant, setUp } from "../plans/support.ts";
import { folder, snapshot } from "../support/folders.ts";

function stateFrom(sql) {
  const state = folder();
  using database = new DatabaseSync(path.join(state, "ledger.db"));
  database.exec(sql);
  return state;
}

// The fixture stands for what users have on their disks. Never change it: add one for each new format.
test("a ledger of format 1 can be read, committed and undone", async () => {
  const state = stateFrom(fs.readFileSync(path.join(import.meta.dirname, "../fixtures/ledger/format-1.sql"), "utf8"));
  const root = plant(folder(), { "notes.txt": "second\n", "old.txt": "moved\n" });
  const { plans, ledger } = setUp({}, { root, state });
  const [waiting, committed] = await plans.plans({ all: true });
  expect((await plans.commit(waiting.id)).error).toBeNull();
  expect((await plans.undo(committed.id)).error).toBeNull();
  expect(snapshot(root)).toEqual({
    "notes.txt": "644 first\n",
    out: "755 folder",
    "out/new.txt": "644 moved\n",
    "out/run.sh": "755 echo\n",
  });
  expect(ledger.memory.get("agent")).toEqual({ ticks: 3 });
  expect((await plans.log())[0]).toMatchObject({ kind: "commit", plan: committed.id });
});

test("a ledger of a newer format, or a damaged one, is refused and left as it is", () => {
  for (const [state, cause] of [
    [stateFrom("PRAGMA user_version = 99"), /format 99.*Upgrade/],
    [
      folder({ "ledger.db": "not a ledger".repeat(100) }),
      /ledger\.db: file is not a database. It is damaged. Move the folder/,
    ],
  ]) {
    const before = snapshot(state);
    expect(() => new Ledger(state)).toThrow(cause);
    expect(snapshot(state)).toEqual(before);
  }
});

test("only its owner can read the state", () => {
  const state = path.join(folder(), "state");
  setUp({}, { state }).propose({ a: "a" });
  const modes = [".", ...fs.readdirSync(state)].map((name) => fs.statSync(path.join(state, name)).mode & 0o077);
  expect(modes).toEqual([0, 0, 0, 0]);
});

test("processes that start together and exit without closing lose no record, and print no warning", async () => {
  const state = path.join(folder(), "state");
  const source = (name) => JSON.stringify(path.join(import.meta.dirname, "../../src", name));
  const code = `import { Ledger } from ${source("ledger/index.ts")}; import { defaultGate } from ${source("gate/default.ts")};
    const ledger = new Ledger(${JSON.stringify(state)});
    for (let n = 0; n < 5; n++) ledger.audit({ kind: "run", actor: "script" }, defaultGate());
    process.exit();`;
  const outputs = await Promise.all(
    [1, 2, 3].map(() => promisify(execFile)(process.execPath, ["--input-type=module", "-e", code])),
  );
  expect(outputs.map(({ stderr }) => stderr)).toEqual(["", "", ""]);
  expect(await setUp({}, { state }).plans.log()).toHaveLength(15);
});

test("a decision keeps its reason, and the authority and risk that held at the time", async () => {
  const policy = { actions: { order: { risk: 3 } }, actors: { buyer: { authority: "autonomous" } } };
  const { ledger, gate, root, state } = setUp({}, { policy });
  ledger.audit({ kind: "prompt", actor: "buyer", action: "order", reason: "stock is low" }, gate);
  const later = setUp({}, { root, state, policy: { actions: { order: { risk: 1 } } } });
  expect(await later.plans.log({ actor: "buyer" })).toMatchObject([
    { reason: "stock is low", authority: "autonomous", risk: 3 },
  ]);
});

test("the log filters by actor, action and time", async () => {
  const { ledger, gate, plans } = setUp();
  for (const [actor, action] of [
    ["a", "fs.read"],
    ["b", "http.get"],
    ["b", "http.post"],
  ]) {
    ledger.audit({ kind: "refusal", actor, action }, gate);
  }
  const actions = async (filter) => (await plans.log(filter)).map(({ action }) => action);
  const [{ at }] = await plans.log();
  expect(await actions({ actor: "a", since: at, until: at })).toEqual(["fs.read"]);
  expect(await actions({ action: "http.*" })).toEqual(["http.get", "http.post"]);
  expect(await actions({ action: "refusal", limit: 1 })).toEqual(["http.post"]);
  expect(await actions({ since: Date.now() + 1_000 })).toEqual([]);
});

test("pruning bounds the size, oldest first, names the commits that can no longer be undone, and keeps what waits", async () => {
  const large = (fill) => file(Buffer.alloc(1_000_000, fill));
  const { plans, propose, state } = setUp({ a: large("a"), b: large("b") });
  const [older, newer, waiting] = [propose({ a: null }), propose({ b: null }), propose({ c: "c" })];
  await plans.commit(older);
  await plans.commit(newer);
  expect(await plans.prune()).toMatchObject({ plans: 0, auditRecords: 0 });
  expect((await plans.prune({ olderThanDays: 0, dryRun: true })).notUndoable).toHaveLength(2);

  expect((await plans.prune({ maxMb: 1.5 })).notUndoable).toMatchObject([{ id: older }]);
  expect(fs.statSync(path.join(state, "ledger.db")).size).toBeLessThan(1_500_000);
  expect((await plans.undo(newer)).error).toBeNull();
  await plans.prune({ maxMb: 0 });
  expect((await plans.commit(waiting)).error).toBeNull();
});

test("a workbench goes on after its history is pruned", async () => {
  const { plans, propose, bench } = setUp();
  const workbench = bench();
  await plans.commit(propose({ a: "a" }, { workbench }));
  await plans.prune({ olderThanDays: 0 });
  workbench.refresh();
  expect(await plans.commit(propose({ b: "b" }, { workbench }))).toMatchObject({ ok: true, committed: 1 });
});

test("old runs fold into counts, so a loop neither fills the disk nor pushes any other record out", () => {
  const { ledger, gate } = setUp();
  const tick = { kind: "run", actor: "busy", outcome: "ok", digest: "d", usage: { cpuMs: 2, memoryMb: 3 } };
  const rare = [
    { ...tick, actor: "rare" },
    { ...tick, outcome: "TIMEOUT" },
    ...Array(2).fill({ ...tick, kind: "refusal" }),
  ];
  for (const entry of rare) ledger.audit(entry, gate);
  for (let n = 0; n < 14_996; n++) ledger.audit(tick, gate);
  ledger.trail.flush();
  // Stands for the records of the next hours.
  ledger.database.run("INSERT INTO audit (seq, at, kind, actor, authority) VALUES (104999, 0, 'commit', 'host', '')");
  for (let n = 0; n <= 10_000; n++) ledger.audit({ ...tick, actor: "recent" }, gate);

  const old = ledger.trail.read({ since: 1 }).filter(({ actor }) => actor !== "recent");
  expect(old).toMatchObject([...rare, { ...tick, count: 14_996, usage: { cpuMs: 29_992, memoryMb: 3 } }]);
  expect(ledger.trail.read({ actor: "recent" })).toHaveLength(10_001);
});

import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { bytesInUse } from "../../src/ledger/forget.ts";
import { LedgerBound } from "../../src/plans/bound.ts";
import { MB } from "../../src/protocol/limits.ts";
import { file, setUp } from "../plans/support.ts";
import { folder, snapshot } from "../support/folders.ts";
import { safeworld, setUp as withRuntime } from "../support/runtime.ts";

const WRITE = 'require("fs").writeFileSync("a", "new")';
const filled = (size, n) => file(Buffer.alloc(size, `${n} `));

async function keepWithin(world, mb) {
  const bound = new LedgerBound(world, mb);
  bound.checkSoon();
  await bound.close();
}

test("a prune that cannot reach its size forgets nothing for it, and fails with the cause", async () => {
  const { runtime, root, state, read } = await withRuntime({ a: "old" });
  const { id } = (await runtime.run({ code: WRITE })).plan;
  await runtime.commit(id);
  await runtime.run({ code: 'require("fs").writeFileSync("large", Buffer.alloc(3_000_000, "x"))' });
  const trail = await runtime.log();
  const { status, stderr } = await safeworld({ root, state }, "prune --max-mb 2");
  expect([status, stderr]).toEqual([1, expect.stringMatching(/Nothing was forgotten for size.*1 waiting plan/)]);
  expect(await runtime.log()).toEqual(trail);
  expect([(await runtime.undo(id)).error, read("a")]).toEqual([null, "old"]);
});

test("past its bound, the ledger forgets the oldest waiting plans and says so", async () => {
  const world = setUp();
  const ids = Array.from({ length: 30 }, (_, n) => world.propose({ [`f${n}`]: filled(100_000, n) }));
  await keepWithin(world, 10);
  expect(await world.plans.plans()).toHaveLength(30);

  await keepWithin(world, 1);
  const left = (await world.plans.plans()).map(({ id }) => id).reverse();
  expect(left).toEqual(ids.slice(-left.length));
  expect([left.length >= 10, bytesInUse(world.ledger) < 2 * MB]).toEqual([true, true]);
  expect((await world.plans.log({ kind: "prune" }))[0].reason).toMatch(`forgot ${30 - left.length} plans`);
  expect((await world.plans.commit(left[0])).error).toBeNull();
});

test("what a killed process had leased stops keeping the ledger above its bound after a day", async () => {
  const world = setUp();
  const { bodies, database } = world.ledger;
  database.run("INSERT INTO leases VALUES ('lease:killed', ?)", Date.now() - 2 * 86_400_000);
  bodies.put("lease:killed", [["digest", Buffer.alloc(MB)]]);
  await keepWithin(world, 0.5);
  expect(bytesInUse(world.ledger)).toBeLessThan(MB / 2);
});

test("whatever its size, the ledger can undo the last ten commits, and a person's of the last week", async () => {
  const names = Array.from({ length: 14 }, (_, n) => `f${n}`);
  const world = setUp(Object.fromEntries(names.map((name) => [name, filled(100_000, name)])));
  const ids = [];
  for (const [n, name] of names.entries()) {
    ids.push(world.propose({ [name]: "" }));
    await world.plans.commit(ids[n], { person: n < 2 });
  }
  world.ledger.database.run("UPDATE plans SET closedAt = closedAt - 8 * 86400000 WHERE id = ?", ids[0]);
  await keepWithin(world, 0.1);
  const kept = [ids[1], ...ids.slice(4)];
  expect((await world.plans.plans({ all: true })).map(({ id }) => id).reverse()).toEqual(kept);
  for (const id of kept.slice(0, 2)) expect((await world.plans.undo(id)).error).toBeNull();
});

test("runs that nobody commits keep to the bound", async () => {
  const world = await withRuntime({}, { ledgerMb: 1 });
  const code = 'require("fs").writeFileSync("a", require("crypto").randomBytes(60_000))';
  for (let n = 0; n < 40; n++) await world.runtime.run({ code });
  await world.runtime.close();
  const { plans } = (await safeworld(world, "plans --json --ledger-mb 1")).json();
  expect([plans.length >= 10, plans.length < 30]).toEqual([true, true]);
});

test("discard takes many plans or all, and drops none if one is unknown", async () => {
  const world = await withRuntime();
  const ids = [];
  for (let n = 0; n < 4; n++) ids.push((await world.runtime.run({ code: WRITE })).plan.id);
  await expect(world.runtime.discard([ids[0], "nothing"])).rejects.toMatchObject({ code: "NOT_FOUND" });
  const discarded = async (...args) =>
    (await safeworld(world, "discard --json", ...args)).json().plans?.map(({ id }) => id);
  expect(await discarded(ids[0], "--all")).toBeUndefined();
  expect(await discarded(ids[0], ids[1])).toEqual(ids.slice(0, 2));
  expect(await discarded("--all")).toEqual([ids[3], ids[2]]);
  expect(await world.runtime.plans()).toEqual([]);
});

test("no commit goes ahead once the state folder is deleted, even midway", async () => {
  for (const phase of ["never", "staging", "applying"]) {
    const world = setUp({ a: "old" });
    const id = world.propose({ a: "new", b: "made" });
    const remove = () => fs.rmSync(world.state, { recursive: true, force: true });
    if (phase === "never") remove();
    let hasWritten = false;
    const onProgress = (at) => {
      hasWritten ||= at.phase === "applying";
      if (at.phase === phase) remove();
    };
    const outcome = await world.plans.commit(id, { onProgress }).then(
      ({ error }) => error,
      (error) => error,
    );
    expect(outcome.message).toMatch(/deleted or moved while in use/);
    expect([snapshot(world.root), hasWritten]).toEqual([{ a: "644 old" }, phase === "applying"]);
  }
});

test("a renamed workspace keeps its history, and a copy is told where to look for it", async () => {
  const parent = folder({ "first/a": "old" });
  const [first, second, copy] = ["first", "second", "copy"].map((name) => path.join(parent, name));
  const { runtime, state } = await withRuntime({}, { root: first });
  const { id } = (await runtime.run({ code: WRITE })).plan;
  await runtime.commit(id);
  await runtime.close();
  fs.cpSync(first, copy, { recursive: true });
  fs.renameSync(first, second);

  const copied = await withRuntime({}, { root: copy, state });
  await expect(copied.runtime.undo(id)).rejects.toThrow(/no history at all. If it was copied/);
  const renamed = await withRuntime({}, { root: second, state });
  expect([(await renamed.runtime.undo(id)).error, renamed.read("a")]).toEqual([null, "old"]);
});

test("a full ledger says how to make room, and that works", async () => {
  const world = setUp();
  const waiting = world.propose({ a: filled(500_000, "a") });
  const { database } = world.ledger;
  database.exec(`PRAGMA max_page_count = ${database.get("PRAGMA page_count").page_count + 4}`);
  const propose = () => world.propose({ b: filled(300_000, "b") });
  expect(propose).toThrow(/disk is full.*safeworld discard --all.*safeworld prune --older-than 0/);
  await world.plans.discard(waiting);
  await world.plans.prune({ olderThanDays: 0 });
  expect((await world.plans.commit(propose())).error).toBeNull();
});

test("on Windows a runtime refuses to start, and names WSL", async () => {
  const options = { root: folder(), state: folder() };
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => platform.mockRestore());
  await expect(createRuntime(options)).rejects.toThrow(/does not run on Windows itself.*WSL 2/);
  expect(fs.readdirSync(options.state)).toEqual([]);
});

test("a plan that is pruned while it is read gives an error, never a part of itself", () => {
  const { steps, plans } = setUp().ledger;
  const step = { changes: [], effects: [], reads: [], looks: [], refusals: [] };
  const { position } = Array.from({ length: 20 }, () => plans.append("log", step, new Map())).at(-1);
  expect([...steps.read("log", position)]).toHaveLength(20);
  const reading = steps.read("log", position);
  reading.next();
  steps.trim("log", 0);
  expect(() => [...reading]).toThrow("removed while it was being read");
});

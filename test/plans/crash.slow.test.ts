import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { buildSync } from "esbuild";
import { afterAll, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { folder, snapshot } from "../support/folders.ts";
import { appended, dir, EVERY_KIND, effect, file, moved, setUp, sh, traitsIn } from "./support.ts";

// One file starts several times faster than its sources, and it is started a hundred times.
const home = fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-test-"));
const COMMITTER = path.join(home, "committer.mjs");
const entryPoints = [path.join(import.meta.dirname, "committer.ts")];
buildSync({ entryPoints, outfile: COMMITTER, bundle: true, minify: true, format: "esm", platform: "node" });
afterAll(() => fs.rmSync(home, { recursive: true }));

const argsFor = ({ root, state }, order) => [COMMITTER, JSON.stringify({ root, state, method: "commit", ...order })];

/** The result, or nothing if the committer was killed. */
function inChild(world, order) {
  const { signal, stdout, stderr } = spawnSync(process.execPath, argsFor(world, order), { encoding: "utf8" });
  if (signal === "SIGKILL") return undefined;
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}

/** The user that a committer must become for modes to bind it: nothing is read-only to the superuser. */
function ordinaryUser({ root, state }) {
  if (process.getuid() !== 0) return undefined;
  spawnSync("chown", ["-R", "65534:65534", root, state]);
  return 65534;
}

/** A committer that has changed one path, and waits. */
async function midCommit(world, id) {
  const child = spawn(process.execPath, argsFor(world, { id, hangAt: "applying" }));
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  const end = (how) => Promise.all([once(child, "exit"), how()]);
  return { kill: () => end(() => child.kill("SIGKILL")), resume: () => end(() => child.stdin.end("\n")) };
}

const IN_PLACE = {
  tree: { grown: "short", log: "one\n", rotated: "one\n", shrunk: "a longer text" },
  wanted: {
    grown: file("a longer text", 0o600),
    log: appended("log", "one\n", "two\n"),
    rotated: { ...file(""), replaces: true },
    "rotated.1": { ...appended("rotated", "one\n", "end\n", 0o640), renamedFrom: "rotated" },
    shrunk: "tiny",
  },
};
const BOTH = { tree: { ...EVERY_KIND.tree, ...IN_PLACE.tree }, wanted: { ...EVERY_KIND.wanted, ...IN_PLACE.wanted } };
const inodesOf = (root, names) => names.map((name) => fs.statSync(path.join(root, name)).ino);

test.each(["commit", "undo"])(
  "one module writes to the workspace: killed at any step of %s, it leaves it wholly before or wholly after",
  async (method) => {
    const world = setUp(BOTH.tree);
    const { plans, root } = world;
    const original = snapshot(root);
    const inodes = inodesOf(root, ["grown", "log", "shrunk", "rotated"]);
    const torn = new Set();
    let id = world.propose(BOTH.wanted);
    await plans.commit(id);
    const committed = snapshot(root);
    const outcomes = new Set();
    for (let dieAt = 1, result = undefined; !result; dieAt++) {
      if (world.ledger.plans.status(id) === "committed" && method === "commit") await plans.undo(id);
      if (world.ledger.plans.status(id) === "undone") id = world.propose(BOTH.wanted);
      if (world.ledger.plans.status(id) === "pending" && method === "undo") await plans.commit(id);
      result = inChild(world, { method, id, dieAt });
      for (const name of ["grown", "log", "shrunk"]) {
        if (![original, committed].some((tree) => tree[name].slice(4) === world.read(name))) torn.add(name);
      }
      expect((await plans.recover()).slice(1)).toEqual([]);
      const status = world.ledger.plans.status(id);
      expect(snapshot(root), `killed at step ${dieAt}`).toEqual(status === "committed" ? committed : original);
      const rotated = status === "committed" ? "rotated.1" : "rotated";
      expect(inodesOf(root, ["grown", "log", "shrunk", rotated])).toEqual(inodes);
      if (!result) outcomes.add(status);
    }
    expect(outcomes.size).toBe(2);
    // The undo of an append is one call, which nothing can tear.
    expect(torn.size).toBe(method === "commit" ? 3 : 2);
  },
  // It starts a process for each step.
  180_000,
);

/** Two folders, one within the other, take the places of two with other owners and ACLs. */
function withReplacedFolders() {
  const world = setUp({ "d/gone": "old", "d/sub/same": "same", "next/a": "a", "next/sub": dir() });
  sh(world.root, "setfacl -m u:1234:rx,d:u:1234:r d next/sub; setfattr -n user.kind -v next next");
  if (process.getuid() === 0) sh(world.root, "chown 1234:5678 d/sub next");
  const wanted = {
    d: { ...dir(), origin: "next" },
    "d/a": moved("next/a"),
    "d/gone": null,
    "d/sub": { ...dir(), origin: "next/sub" },
    ...{ next: null, "next/a": null, "next/sub": null },
  };
  return { ...world, wanted, picture: () => [snapshot(world.root), traitsIn(world.root)] };
}

test.each([
  ["commit", []],
  ["undo", []],
  ["commit", ["d"]],
  ["undo", ["d/sub"]],
  ["commit", ["d", "d/sub"]],
])(
  "killed at any step of %s, replaced folders have all their old owners and ACLs or all the new (%j cannot be renamed)",
  async (method, lower) => {
    const world = withReplacedFolders();
    // A folder that is changed in place cannot lose one.
    if (lower.length > 0) sh(world.root, "setfattr -x user.kind next");
    const { plans, ledger, wanted, picture } = world;
    const original = picture();
    let id = world.propose(wanted);
    await plans.commit(id);
    const committed = picture();
    for (let dieAt = 1, result = undefined; !result; dieAt++) {
      if (ledger.plans.status(id) === "committed" && method === "commit") await plans.undo(id);
      if (ledger.plans.status(id) === "undone") id = world.propose(wanted);
      if (ledger.plans.status(id) === "pending" && method === "undo") await plans.commit(id);
      result = inChild(world, { method, id, dieAt, lower });
      expect(result?.error ?? null).toBeNull();
      expect((await plans.recover()).slice(1)).toEqual([]);
      const isCommitted = ledger.plans.status(id) === "committed";
      expect(picture(), `killed at step ${dieAt}`).toEqual(isCommitted ? committed : original);
    }
  },
  180_000,
);

test("a recovery that is killed at any step still brings replaced folders back", async () => {
  const world = withReplacedFolders();
  const original = world.picture();
  const policy = {
    actions: { send: { risk: 1, reversibility: "reversible" } },
    rules: [{ action: "*", verdict: "allow" }],
  };
  const { propose } = setUp({}, { root: world.root, state: world.state, policy });
  for (let dieAt = 1, result = undefined; !result; dieAt++) {
    expect(inChild(world, { id: propose(world.wanted, { effects: [effect("send")] }) })).toBeUndefined();
    result = inChild(world, { method: "recover", dieAt });
    await world.plans.recover();
    expect(world.picture(), `killed at step ${dieAt}`).toEqual(original);
  }
}, 180_000);

test.runIf(process.getuid() === 0)("a user can replace a colleague's folder that they may write", () => {
  const world = setUp({ "d/a": "a", d: dir(0o777) });
  const id = world.propose({ d: { ...dir(0o750), replaces: true }, "d/a": null });
  const uid = ordinaryUser(world);
  sh(world.root, "chown 1234:5678 d");
  expect(inChild(world, { id, uid }).error).toBeNull();
  expect(sh(world.root, "stat -c '%u %a' d; ls -A . d")).toBe("65534 750\n.:\nd\n\nd:\n");
});

test("a recovery that is killed in its turn is finished by the next", async () => {
  const world = setUp(BOTH.tree);
  const original = snapshot(world.root);
  const policy = {
    actions: { send: { risk: 1, reversibility: "reversible" } },
    rules: [{ action: "*", verdict: "allow" }],
  };
  const id = setUp({}, { root: world.root, state: world.state, policy }).propose(BOTH.wanted, {
    effects: [effect("send")],
  });
  expect(inChild(world, { id })).toBeUndefined();
  expect(snapshot(world.root)).not.toEqual(original);
  let kills = 0;
  while (!inChild(world, { method: "recover", dieAt: 2 + Math.floor(kills / 2) })) kills++;
  expect(kills).toBeGreaterThan(4);
  expect(snapshot(world.root)).toEqual(original);
});

test("recovery never overwrites an edit made since the crash, and keeps what it could not put back", async () => {
  const world = setUp({ a: "old a", b: "old b", c: "old c", gone: "only copy" });
  const child = await midCommit(world, world.propose({ a: "new a", b: "new b", c: "new c", gone: null, d: "new d" }));
  await child.kill();
  for (const name of ["a", "b", "d", "gone"]) world.write(name, `my ${name}`);
  world.write("d", "new d");

  const notes = (await world.plans.recover()).join("\n");
  expect(snapshot(world.root)).toEqual({
    a: "644 my a",
    b: "644 my b",
    c: "644 old c",
    d: "644 new d",
    gone: "644 my gone",
  });
  expect(fs.readFileSync(/gone was changed.* is at (.*)/.exec(notes)[1], "utf8")).toBe("only copy");
  expect(await world.plans.log({ kind: "recovery" })).toMatchObject([{ outcome: "rolled back" }]);
});

test("after a power cut, any mix of old, new and unwritten blocks is rolled back", async () => {
  const [old, fresh] = [Buffer.alloc(1_100_000, "old "), Buffer.alloc(2_200_000, "fresh ")];
  const world = setUp({ a: file(old), z: "z" });
  await (await midCommit(world, world.propose({ a: file(fresh), z: "new" }))).kill();
  const mixed = Buffer.from(fresh).fill(0, 2_048_000, 2_052_096);
  old.copy(mixed, 4096, 4096, 1_052_672);
  world.write("a", mixed);
  expect(await world.plans.recover()).toHaveLength(1);
  expect(fs.readFileSync(path.join(world.root, "a")).equals(old)).toBe(true);
});

test("recovery keeps what a logger wrote after the crash, and rescues what the commit had cut", async () => {
  const world = setUp({ log: "old lines\n", z: "z" });
  await (await midCommit(world, world.propose({ log: "", z: "new" }))).kill();
  fs.appendFileSync(path.join(world.root, "log"), "new line\n");
  const [, note] = await world.plans.recover();
  expect([world.read("log"), fs.readFileSync(/is at (.*)/.exec(note)[1], "utf8")]).toEqual([
    "new line\n",
    "old lines\n",
  ]);
});

test("recovery writes nothing while some old bytes are damaged, and says how to go on", async () => {
  const world = setUp({ a: "old a", b: "old b", z: "z" });
  await (await midCommit(world, world.propose({ a: "new a", b: "new b", z: "new" }))).kill();
  world.write("b", "new b");
  world.ledger.database.run("UPDATE bodies SET bytes = ? WHERE bytes = ?", Buffer.from("oLd a"), Buffer.from("old a"));
  expect(await world.plans.recover()).toEqual([expect.stringMatching(/a may be half written.*good copy/)]);
  expect(snapshot(world.root)).toEqual({ a: "644 new a", b: "644 new b", z: "644 z" });
  world.write("a", "old a");
  await world.plans.recover();
  expect(snapshot(world.root)).toEqual({ a: "644 old a", b: "644 old b", z: "644 z" });
});

test("a file that was moved and then edited after a crash stays moved, with the edit", async () => {
  const world = setUp({ m: "text", z: "z" });
  const child = await midCommit(world, world.propose({ a: moved("m"), m: null, z: "new z" }));
  await child.kill();
  world.write("a", "my edit");
  await world.plans.recover();
  expect(snapshot(world.root)).toEqual({ a: "644 my edit", z: "644 z" });
});

test("two processes committing to one workspace never interleave, and runs go on meanwhile", async () => {
  const world = setUp({ a: "0", b: "0" });
  const [first, second] = [world.propose({ a: "1", b: "1" }), world.propose({ b: "2" })];
  const child = await midCommit(world, first);
  const impatient = setUp({}, { root: world.root, state: world.state, waitMs: 30 });
  expect(await impatient.plans.recover()).toEqual([]);
  expect((await impatient.plans.commit(second)).error.code).toBe("BUSY");
  const stranger = setUp({}, { root: world.root, waitMs: 30 });
  expect((await stranger.plans.commit(stranger.propose({ b: "3" }))).error.code).toBe("BUSY");
  expect(world.propose({ c: "published all the same" })).toBeDefined();

  const waiting = world.plans.commit(second);
  await child.resume();
  expect((await waiting).error.code).toBe("PLAN_STALE");
  expect(snapshot(world.root)).toEqual({ a: "644 1", b: "644 1" });
});

test("a commit that was waiting cleans up after a holder that is killed", async () => {
  const world = setUp({ a: "0", b: "0" });
  const [first, second] = [world.propose({ a: "1", b: "1" }), world.propose({ a: "2" })];
  const child = await midCommit(world, first);
  const waiting = world.plans.commit(second);
  await child.kill();
  expect((await waiting).error).toBeNull();
  expect(snapshot(world.root)).toEqual({ a: "644 2", b: "644 0" });
});

test("after a crash, an effect whose outcome is unknown is reported, never repeated", async () => {
  const calls = [];
  const record =
    (name) =>
    (_, { result }) =>
      calls.push([name, result]);
  const functions = {
    reserve: { action: "reserve", input: z.any(), effect: record("reserve"), compensate: record("release") },
    send: { action: "send", input: z.any(), effect: record("send") },
  };
  const policy = {
    actions: { reserve: { risk: 1, reversibility: "reversible" }, send: { risk: 1, reversibility: "reversible" } },
    rules: [{ action: "*", verdict: "allow" }],
  };
  const world = setUp({}, { functions, policy });
  const id = world.propose({ receipt: "sent" }, { effects: [effect("reserve"), effect("send")] });
  expect(inChild(world, { id })).toBeUndefined();

  expect((await world.plans.recover()).join(" ")).toMatch(/send \(step 3.*outcome is unknown/);
  expect((await world.plans.commit(id)).error.code).toBe("EFFECT_FAILED");
  expect(calls).toEqual([["release", "ticket-1"]]);
  expect(snapshot(world.root)).toEqual({});
});

test.each([
  ["file", { "b/x": file("old", 0o444) }, file("new", 0o444)],
  ["folder", { "b/x": "old", b: dir(0o555) }, null],
])("a read-only %s rolls back, with a clear error", async (_, tree, wanted) => {
  const world = setUp({ a: "old", ...tree });
  onTestFinished(() => fs.chmodSync(path.join(world.root, "b"), 0o755));
  const id = world.propose({ a: "new", "b/x": wanted });
  const original = snapshot(world.root);
  const uid = ordinaryUser(world);
  expect(inChild(world, { id, uid }).error).toEqual({
    code: "COMMIT_FAILED",
    message: "Cannot change b/x: permission denied (EACCES). The files are as they were.",
  });
  expect(snapshot(world.root)).toEqual(original);
});

test("a plan that closes files to its own committer can still be undone", () => {
  const world = setUp({ a: "a", "d/b": "b" });
  const original = snapshot(world.root);
  const id = world.propose({ a: moved("a", 0), d: dir(0o500), "d/b": file("new", 0o200) });
  const uid = ordinaryUser(world);
  expect(inChild(world, { id, uid }).error).toBeNull();
  expect(inChild(world, { method: "undo", id, uid }).error).toBeNull();
  expect(snapshot(world.root)).toEqual(original);
});

test("a folder that a plan makes unsearchable hides no stray file, and is closed again if the undo stops", () => {
  const world = setUp({ "d/sub/a": "a", z: "z" });
  const original = snapshot(world.root);
  const id = world.propose({ d: dir(0), "d/sub/a": "new", z: "new" });
  const uid = ordinaryUser(world);
  const mode = () => fs.statSync(path.join(world.root, "d")).mode & 0o777;
  expect(inChild(world, { id, uid })).toEqual({ ok: true, committed: 3, skipped: 0, error: null });
  world.write("z", "mine");
  expect([inChild(world, { method: "undo", id, uid }).error.code, mode()]).toEqual(["PLAN_STALE", 0]);
  world.write("z", "new");
  expect([inChild(world, { method: "undo", id, uid, dieAt: 4 }), mode()]).toEqual([undefined, 0o700]);
  inChild(world, { method: "recover", uid });
  expect(mode()).toBe(0);
  expect(inChild(world, { method: "undo", id, uid }).error).toBeNull();
  expect(snapshot(world.root)).toEqual(original);
});

test.runIf(process.getuid() === 0)(
  "moved folders keep their owners, and a shared folder hands down its group",
  async () => {
    const world = setUp({ "old/empty": dir(), "old/a": "a", shared: dir(0o2775), "shared/b": "b" });
    spawnSync("chown", ["-R", "1234:5678", world.root]);
    const move = {
      old: null,
      "old/empty": null,
      "old/a": null,
      new: dir(),
      "new/empty": dir(),
      "new/a": moved("old/a"),
    };
    const id = world.propose({ ...move, shared: dir(0o2770), "shared/b": "1", "shared/c": "c" });
    const owner = (name) => ((stats) => `${stats.uid}:${stats.gid}`)(fs.statSync(path.join(world.root, name)));
    await world.plans.commit(id);
    expect(new Set(["new", "new/empty", "new/a", "shared/b"].map(owner))).toEqual(new Set(["1234:5678"]));
    expect(owner("shared/c")).toBe("0:5678");
  },
);

test.runIf(process.getuid() === 0)("a colleague's file that is overwritten keeps its group", () => {
  const world = setUp({ a: file("old", 0o660) });
  const id = world.propose({ a: file("new", 0o660) });
  const uid = ordinaryUser(world);
  fs.chownSync(path.join(world.root, "a"), 1234, 5678);
  expect(inChild(world, { id, uid, groups: [5678] }).error).toBeNull();
  expect(fs.statSync(path.join(world.root, "a")).gid).toBe(5678);
});

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", home]).status === 0;

test.runIf(canMount)("a full disk rolls back, with a clear error, while the state is on another", () => {
  const world = setUp({ a: "old" });
  const id = world.propose({ a: "new", big: "x".repeat(200_000) });
  const small = folder();
  const script = `mount -t tmpfs -o size=64k none "$1" && cp -p "$2/a" "$1" && cd "$1" && shift 2 && "$@" && ls -A && cat a`;
  const args = argsFor({ ...world, root: small }, { id });
  const { stdout } = spawnSync("unshare", [
    "-rm",
    "sh",
    "-c",
    script,
    "sh",
    small,
    world.root,
    process.execPath,
    ...args,
  ]);
  const [result, ...left] = stdout.toString().split("\n");
  expect(JSON.parse(result).error.message).toMatch(/^Cannot change big: no space left on device/);
  expect(left).toEqual(["a", "old"]);
});

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { offering } from "../../support/host-functions.ts";
import { setUp } from "../../support/runtime.ts";
import { agent, COUNT, eventually, GARDENER, SCRIBE, SCRIBE_FILES, SORTER, write } from "./fixtures.ts";

const FILE_RULES = ["fs.read", "fs.write"].map((action) => ({ action, verdict: "allow" }));
const writer = (name, file) =>
  agent(
    name,
    { does: "js:go" },
    `export function go() { fs.mkdirSync("out", { recursive: true }); fs.writeFileSync("${file}", "x"); }`,
  );

async function open(files, options = {}, loopOptions = {}) {
  const setting = await setUp(files, options);
  const loop = await setting.runtime.loop("bots", loopOptions);
  return { ...setting, loop, status: (name) => loop.agents().find((each) => each.name === name) };
}

test("one bad file does not stop the rest", async () => {
  const { loop, status, runtime } = await open({
    "bots/a.pia": GARDENER,
    "bots/bad.pia": GARDENER.replace("gardener", "bad").replace("does: learn", "does: conjure"),
    "bots/copy.pia": GARDENER,
    "bots/folder.pia/": "",
    "bots/old.ring": "",
    "bots/sorter.PIA": SORTER,
    "bots/deeper/unseen.pia": SCRIBE,
    ...agent("watcher", { does: "js:count" }, COUNT, { schedule: "timer: 25" }),
  });
  expect(loop.agents().map(({ name }) => name)).toEqual(["gardener", "sorter", "watcher"]);
  expect(loop.findings().map(({ file, rule }) => `${path.basename(file)} ${rule}`)).toEqual([
    "bad.pia pia-clause",
    "copy.pia pia-duplicate-name",
    "folder.pia pia-parse",
    "old.ring ring-agent-entry",
  ]);
  void loop.run();
  await eventually(() => expect(status("watcher").ticks).toBeGreaterThan(2));
  expect(status("watcher").schedule).toEqual({ timer: 25 });
  expect(loop.memory("gardener")).toContainEqual(["soil", "is", "watered"]);
  expect(await loop.rescan()).toEqual({ added: [], changed: [], removed: [] });
  expect(() => loop.pause("bad")).toThrow(/no agent 'bad'/);
  await expect(loop.run()).rejects.toThrow(/running already/);
  expect((await runtime.loop("nowhere")).agents()).toEqual([]);
});

test("added, edited, broken, mended and removed files take effect", async () => {
  const { root, loop, status } = await open({ "bots/": "" });
  const version = (n) => agent("bot", { does: "js:go" }, `export const go = (m) => m.learn("saw", "version", ${n});`);
  const after = async (change) => {
    change();
    const rescan = await loop.rescan();
    await loop.runUntilQuiet();
    return Object.entries(rescan).flatMap(([what, names]) => names.map((name) => `${name} ${what}`));
  };
  expect(await after(() => write(root, version(1)))).toEqual(["bot added"]);
  expect(await after(() => write(root, version(1)))).toEqual([]);
  expect(await after(() => write(root, version(22)))).toEqual(["bot changed"]);
  expect(await after(() => write(root, { "bots/bot.js": "(" }))).toEqual(["bot removed"]);
  expect(await after(() => write(root, version(333)))).toEqual(["bot added"]);
  expect(loop.memory("bot").map((fact) => fact[2])).toEqual(["1", "22", "333"]);
  const { ticks } = status("bot");
  expect(await after(() => fs.rmSync(path.join(root, "bots/bot.pia")))).toEqual(["bot removed"]);
  expect(status("bot")).toMatchObject({ state: "removed", ticks });
});

test("a running loop follows its folder by itself", async () => {
  const { root, loop, status } = await open({ "bots/": "" });
  void loop.run();
  write(root, { "bots/g.pia": GARDENER });
  await eventually(() => expect(status("gardener").ticks).toBeGreaterThan(0));
  write(root, {
    "bots/g.pia": GARDENER.replace("does: learn soil is watered", "does: learn soil is watered\n    posture: x"),
  });
  await eventually(() => expect(status("gardener").state).toBe("removed"));
});

test("each event is one tick, kept through a pause and a restart, and earlier events are ignored", async () => {
  const { runtime, root, state } = await setUp(agent("ear", { does: "js:count" }, COUNT, { schedule: "event: Bell" }));
  await runtime.emit("bell");
  const loop = await runtime.loop("bots");
  void loop.run();
  for (const channel of ["bell", "BELL", "other"]) loop.emit(channel);
  await eventually(() => expect(loop.memory("ear")).toEqual([["count", "is", "2"]]));
  loop.pause("ear");
  loop.emit("bell");
  loop.emit("bell");
  await runtime.close();

  const later = await (await setUp({}, { root, state })).runtime.loop("bots");
  await later.runUntilQuiet();
  expect(later.agents()).toMatchObject([{ state: "paused", ticks: 0 }]);
  later.resume("ear");
  expect((await later.runUntilQuiet()).quiet).toBe(true);
  expect(later.memory("ear")).toEqual([["count", "is", "4"]]);
});

test("retirement is for good", async () => {
  const { runtime, loop, status } = await open({ "bots/g.pia": GARDENER });
  loop.retire("gardener");
  await loop.runUntilQuiet();
  expect(status("gardener")).toMatchObject({ state: "retired", ticks: 0 });
  expect(() => loop.resume("gardener")).toThrow(/for good/);
  await expect(runtime.run({ file: "bots/g.pia" })).rejects.toThrow(/for good/);
});

test("running until quiet stops at the first pass that changes nothing, or at the 200th", async () => {
  const { root, loop } = await open(
    agent("steps", [{ when: "fact a is done", does: "learn b is done" }, { does: "learn a is done" }]),
  );
  expect(await loop.runUntilQuiet()).toEqual({ passes: 3, quiet: true });
  write(
    root,
    agent("flip", [
      { when: "no-fact a b c", does: "learn next is on" },
      { does: "forget a b c" },
      { when: "fact next is on", does: "learn a b c" },
      { does: "forget next is on" },
    ]),
  );
  await loop.rescan();
  expect(await loop.runUntilQuiet()).toEqual({ passes: 200, quiet: false });
});

test("a slow agent holds up no other, never overlaps itself, and its missed timers collapse", async () => {
  const gates = [];
  const functions = {
    wait: { action: "wait", input: z.object({}), query: () => new Promise((open) => gates.push(open)) },
  };
  const code =
    'import { wait } from "safeworld:host";\nexport const go = (m) => m.has("was", "held") || wait({}).then(() => m.learn("was", "held", "once"));';
  const ticks = [];
  const files = { ...agent("slow", { does: "js:go" }, code), ...agent("quick", { does: "js:count" }, COUNT) };
  const { loop, status } = await open(files, offering(functions), {
    onTick: (tick) => tick.agent === "slow" && ticks.push({ ...tick, endedAt: performance.now() }),
  });
  void loop.run();
  await eventually(() => expect(gates.length > 0 && status("quick").ticks > 30).toBe(true));
  expect([gates.length, ticks.length]).toEqual([1, 0]);
  const releasedAt = performance.now();
  gates[0]();
  await eventually(() => expect(ticks.length).toBeGreaterThan(2));
  // Were the missed timers made up for, the third tick would have been due while the first was held.
  expect(ticks[2].endedAt - ticks[2].lateMs).toBeGreaterThan(releasedAt);
});

test("an agent that keeps failing backs off and is quarantined with the reason, until it is mended", async () => {
  const version = (body) => agent("shaky", { does: "js:go" }, `export function go() { ${body} }`);
  const states = [];
  const refused = { "bots/g.pia": GARDENER.replace("delegated", "advisory") };
  const onTick = ({ agent }) => agent === "shaky" && states.push(status("shaky").state);
  const { root, loop, status } = await open(
    { ...version('throw new Error("out of ink");'), ...refused },
    {},
    { onTick },
  );
  for (let pass = 0; pass < 7; pass++) await loop.runUntilQuiet();
  expect(states).toEqual([...Array(4).fill("backing-off"), "quarantined"]);
  expect(status("shaky")).toMatchObject({ failures: 5, reason: expect.stringMatching(/5 ticks in a row.*out of ink/) });
  expect(status("gardener")).toMatchObject({ state: "active", refusals: 7 });
  write(root, version(""));
  await loop.rescan();
  await loop.runUntilQuiet();
  expect(status("shaky")).toMatchObject({ state: "active", ticks: 6 });
});

test("plans wait for review, unless the policy's commit scope covers them", async () => {
  const files = { ...writer("inside", "out/a.txt"), ...writer("outside", "b.txt") };
  const waiting = await open(files);
  await waiting.loop.runUntilQuiet();
  expect([(await waiting.runtime.plans()).length, fs.readdirSync(waiting.root)]).toEqual([2, ["bots"]]);

  const policy = {
    actors: { clerk: { kind: "pi" }, model: { kind: "llm" } },
    rules: FILE_RULES,
    commit: { under: ["out"] },
  };
  const { runtime, root, loop, status } = await open(files, { policy }, { committer: "clerk" });
  await loop.runUntilQuiet();
  expect(fs.readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".txt"))).toEqual(["out/a.txt"]);
  expect(status("inside")).toMatchObject({ commits: 1, plan: null });
  expect(status("outside")).toMatchObject({
    commits: 0,
    plan: expect.any(String),
    reason: expect.stringMatching(/b\.txt/),
  });
  expect(await runtime.log({ kind: "commit", actor: "clerk" })).not.toEqual([]);
  await expect(runtime.loop("bots", { committer: "model" })).rejects.toMatchObject({ code: "BAD_USAGE" });
});

test("only a person commits a change to the loop's own code, a plan that met a refusal, or an effect beyond the file's posture", async () => {
  const sent = [];
  const functions = { send: { action: "send", input: z.object({}), effect: () => sent.push(1) } };
  const policy = {
    actions: { send: { risk: 1, reversibility: "irreversible" } },
    actors: { "project:scribe": { kind: "pi", posture: "trusted" } },
    rules: [...FILE_RULES, { action: "send", verdict: "allow" }],
    commit: { under: ["."] },
  };
  const files = {
    ...writer("editor", "bots/other.js"),
    ...agent(
      "prier",
      { does: "js:go" },
      'export function go() { try { fs.readFileSync(".env"); } catch {} fs.writeFileSync("a", ""); }',
    ),
    ".env": "",
    "bots/scribe.pia": SCRIBE.replace("trusted", "external"),
    "bots/scribe.js":
      'import { send } from "safeworld:host";\nexport const Write = (m) => send({}).then(() => m.learn("note", "is", "written"));',
  };
  const { loop } = await open(files, { policy, functions });
  await loop.runUntilQuiet();
  const waits = (reason) => ({ commits: 0, plan: expect.any(String), reason: expect.stringMatching(reason) });
  expect([loop.agents(), sent]).toMatchObject([[waits(/own folder/), waits(/Secrets/), waits(/posture external/)], []]);
});

test("closing the runtime ends its loop, and a fault in onTick is the caller's to see", async () => {
  const onTick = () => {
    throw new Error("my own fault");
  };
  const { runtime, loop } = await open(SCRIBE_FILES, {}, { onTick });
  await expect(loop.run()).rejects.toThrow("my own fault");
  const running = (await runtime.loop("bots")).run();
  await runtime.close();
  await expect(running).resolves.toBeUndefined();
});

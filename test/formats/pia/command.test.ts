import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { folder } from "../../support/folders.ts";
import { BIN, safeworld } from "../../support/runtime.ts";
import { eventually, GARDENER, SCRIBE_FILES } from "./fixtures.ts";

const BAD = { "bots/bad.pia": GARDENER.replace("does: learn", "does: \u001b[2Jconjure") };

test("a loop follows a discard and a resume from another terminal, and Ctrl-C loses nothing", async () => {
  const place = { root: folder({ ...SCRIBE_FILES, ...BAD }), state: folder() };
  const child = spawn(process.execPath, [BIN, "loop", "bots", "--state", place.state], { cwd: place.root });
  onTestFinished(() => child.kill("SIGKILL"));
  const table = text(child.stdout);
  let said = "";
  child.stderr.on("data", (chunk) => {
    said += chunk;
  });
  const waiting = () => Array.from(said.matchAll(/plan (\w+) waits/g), (match) => match[1]);

  await eventually(() => expect(waiting()).toHaveLength(1));
  await safeworld(place, "discard", waiting()[0]);
  await eventually(() => expect(said).toContain("scribe is paused"));
  expect((await safeworld(place, "resume", "scribe")).stdout).toBe("project:scribe is resumed.\n");
  await eventually(() => expect(waiting()).toHaveLength(2));
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(await table).toMatch(/scribe +every 20 ms +active.*bad\.pia \[pia-clause.*1 plan waiting, 1 file refused/s);
  expect(said + (await table)).not.toContain("\u001b[2J");

  const next = (await safeworld(place, "run", "bots/scribe.pia", "--json")).json();
  expect(next).toMatchObject({ value: 0, plan: { id: waiting()[1] }, memory: [["note", "is", "written"]] });
});

test("--for ends the loop with one JSON document, and a folder of only bad files is bad usage", async () => {
  const place = { root: folder({ "good/g.pia": GARDENER, ...BAD }), state: folder() };
  const good = await safeworld(place, "loop", "good", "--for", "100", "--json");
  expect([good.status, good.json()]).toMatchObject([
    0,
    { ok: true, agents: [{ name: "gardener", memory: expect.arrayContaining([["soil", "is", "watered"]]) }] },
  ]);
  const bad = await safeworld(place, "loop", "bots", "--until-quiet", "--json");
  expect([bad.status, bad.json()]).toMatchObject([
    2,
    { ok: false, findings: [{ rule: expect.stringMatching(/^pia-/) }] },
  ]);
});

test("--until-quiet fails unless agents ticked and came to rest", async () => {
  const failing = GARDENER.replace("verify: fact soil is watered", "verify: fact soil is gold");
  const place = { root: folder({ "good/g.pia": GARDENER, "failing/g.pia": failing }) };
  const ending = async (...args) => {
    const { status, json } = await safeworld({ ...place, state: folder() }, "loop --until-quiet --json", ...args);
    return [status, json().ok, json().error?.code];
  };
  expect(await Promise.all([ending("good"), ending("failing"), ending("missing")])).toEqual([
    [0, true, undefined],
    [1, false, "GUEST_ERROR"],
    [2, false, "NOT_FOUND"],
  ]);
});

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { stateFolder } from "../../src/host/paths.ts";
import { folder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";

// The release itself made these, through ../fixtures/ledger/make.mjs. Never change them: add more for each new format.
const ARCHIVE = path.join(import.meta.dirname, "../fixtures/ledger/format-1.tar.gz");

const BEFORE = { "edit.txt": "644 before\n", "gone.txt": "644 kept\n", "left.txt": "644 left\n" };
const AFTER = {
  "edit.txt": "644 after\n",
  new: "755 folder",
  "new/file.txt": "644 new\n",
  "new/right.txt": "644 left\n",
};

/** A workspace and its state as a killed process left them, and what the release had said of them until then. */
async function open(name) {
  const unpacked = folder();
  execFileSync("tar", ["-xpzf", ARCHIVE, "-C", unpacked, "--strip-components=1", name]);
  const [root, state] = [path.join(unpacked, "workspace"), path.join(unpacked, "state")];
  fs.renameSync(path.join(state, fs.readdirSync(state)[0]), stateFolder(state, root));
  const said = JSON.parse(fs.readFileSync(path.join(unpacked, "said.json"), "utf8"));
  return { ...(await setUp({}, { root, state })), ...said };
}

test("a ledger of format 1 keeps its trail, its agents' memory, its waiting plan and its undo", async () => {
  const { runtime, root, read, ids, trail, patch } = await open("commit-applying");
  expect(trail.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["run", "refusal", "commit"]));
  const entries = (await runtime.log()).slice(0, trail.length);
  // That release put no decision into words.
  expect(entries.map(({ text: _, ...entry }) => entry)).toEqual(trail);
  expect(entries.at(-1).text).toBe(`The host program committed 6 file operations of plan ${trail.at(-1).plan}.`);
  expect((await runtime.run({ file: "counter.pia" })).stdout).toContain("tick 3");

  expect((await runtime.patch(ids.waiting)) === patch).toBe(true);
  expect((await runtime.commit(ids.waiting)).error).toBeNull();
  expect([read("waiting.txt"), read("link")]).toEqual(["one\ntwo\n", ""]);
  expect(read("large.bin") === "\0\x01".repeat(750_000)).toBe(true);

  expect((await runtime.undo(ids.committed)).error).toBeNull();
  expect(read("large.log") === "a line\n".repeat(700_000)).toBe(true);
  expect(fs.existsSync(path.join(root, "out"))).toBe(false);
  expect(snapshot(root)).toMatchObject({
    "notes.txt": "644 first\n",
    "gone.txt": "644 gone\n",
    "old.txt": "644 moved\n",
    "run.sh": "644 echo\n",
  });
});

test.each([
  ["commit-staging", "rolled back", BEFORE],
  ["commit-applying", "rolled back", BEFORE],
  ["commit-applied", "completed", AFTER],
  ["undo-applying", "rolled back", AFTER],
])("a format 1 process that was killed in %s is %s, and its plan can go on", async (name, outcome, tree) => {
  const { runtime, root, ids } = await open(name);
  const killed = path.join(root, "killed");
  expect(await runtime.log({ kind: "recovery" })).toMatchObject([{ plan: ids.killed, outcome }]);
  expect(snapshot(killed)).toEqual(tree);
  if (tree === BEFORE) expect((await runtime.commit(ids.killed)).error).toBeNull();
  expect(snapshot(killed)).toEqual(AFTER);
  expect((await runtime.undo(ids.killed)).error).toBeNull();
  expect(snapshot(killed)).toEqual(BEFORE);
});

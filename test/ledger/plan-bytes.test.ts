import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { stateFolder } from "../../src/host/paths.ts";
import { MB } from "../../src/protocol/limits.ts";
import { snapshot } from "../support/folders.ts";
import { safeworld, setUp } from "../support/runtime.ts";

async function planOf(runtime, code, options = {}) {
  const { error, plan } = await runtime.run({ code: `const fs = require("node:fs"); ${code}`, ...options });
  expect(error).toBeNull();
  return plan.id;
}

function storedBytes({ root, state }) {
  using database = new DatabaseSync(path.join(stateFolder(state, root), "ledger.db"));
  return database.prepare("SELECT total(size) AS bytes FROM bodies").get().bytes;
}

/** Flips one bit of each stored body of this size. */
function damage({ root, state }, size) {
  const folder = stateFolder(state, root);
  using database = new DatabaseSync(path.join(folder, "ledger.db"));
  const bodies = database.prepare("SELECT id, file, bytes FROM bodies WHERE size = ?").all(size);
  expect(bodies).not.toEqual([]);
  for (const { id, file, bytes } of bodies) {
    const wrong = bytes ?? fs.readFileSync(path.join(folder, "bodies", file));
    wrong[size >> 1] ^= 1;
    if (bytes) database.prepare("UPDATE bodies SET bytes = ? WHERE id = ?").run(wrong, id);
    else fs.writeFileSync(path.join(folder, "bodies", file), wrong);
  }
}

test("copies and appends cost what they add, in the run and in the ledger", async () => {
  const large = randomBytes(4 * MB);
  const place = await setUp({ large }, { limits: { writeMb: 1, readMb: 1 } });
  const { runtime, root } = place;
  const workbench = runtime.workbench();
  let id = await planOf(runtime, `fs.copyFileSync("large", "copy"); fs.appendFileSync("large", "12")`, { workbench });
  const lines = Array.from({ length: 40 }, (_, n) => String(n).padEnd(10_000));
  for (const n of lines.keys())
    id = await planOf(runtime, `fs.appendFileSync("log", "${n}".padEnd(1e4))`, { workbench });
  expect((await runtime.commit(id)).error).toBeNull();
  expect(storedBytes(place)).toBeLessThan(1_200_000);
  const holds = (name, ...parts) => fs.readFileSync(path.join(root, name)).equals(Buffer.concat(parts));
  expect([holds("copy", large), holds("large", large, Buffer.from("12"))]).toEqual([true, true]);
  expect(place.read("log")).toBe(lines.join(""));
  expect((await runtime.undo(id)).error).toBeNull();
  expect([fs.readdirSync(root), holds("large", large)]).toEqual([["large"], true]);
});

test("copies of large files end at the limit copyMb", async () => {
  const { runtime } = await setUp({ large: randomBytes(2 * MB) }, { limits: { copyMb: 5 } });
  const copy = (names) => runtime.run({ code: `for (const to of "${names}") require("fs").copyFileSync("large", to)` });
  expect((await copy("ab")).error).toBeNull();
  expect((await copy("abc")).error).toMatchObject({ code: "QUOTA_EXCEEDED", message: expect.stringMatching("copyMb") });
});

test("the base of a changed text file is kept, so its diff outlasts an edit on the disk", async () => {
  const { runtime, root } = await setUp({ edited: "one\n", appended: "two\n", deleted: "three\n" });
  const code = `fs.writeFileSync("edited", "1\\n"); fs.appendFileSync("appended", "2\\n"); fs.rmSync("deleted")`;
  const id = await planOf(runtime, code);
  for (const name of fs.readdirSync(root)) fs.writeFileSync(path.join(root, name), "a person's\n");
  const patch = await runtime.patch(id);
  for (const lines of ["-one\n+1\n", " two\n+2\n", "-three\n"]) expect(patch).toContain(`@@\n${lines}`);
});

test.each([
  ["a new file", 100, `fs.writeFileSync("new", bytes)`],
  ["a large new file", 2 * MB, `fs.writeFileSync("new", bytes)`],
  ["a file that is written in place", 100, `fs.writeFileSync("old", bytes)`],
  ["an append", 2 * MB, `fs.appendFileSync("old", bytes)`],
])("a flipped bit in %s is never committed", async (_what, size, code) => {
  const place = await setUp({ old: "old" });
  const before = snapshot(place.root);
  const id = await planOf(place.runtime, `const bytes = "x".repeat(${size}); fs.writeFileSync("a", "a"); ${code}`);
  damage(place, size);
  const { status, stderr } = await safeworld(place, "commit", id, "--yes");
  expect([status === 0, stderr]).toEqual([false, expect.stringContaining("damaged")]);
  expect(snapshot(place.root)).toEqual(before);
});

test.each([
  ["deleted", `fs.rmSync("old")`],
  ["overwritten", `fs.writeFileSync("old", "new")`],
])("a flipped bit in a file that was %s is never put back by an undo", async (_what, code) => {
  const place = await setUp({ old: "x".repeat(100) });
  const id = await planOf(place.runtime, code);
  await place.runtime.commit(id);
  const before = snapshot(place.root);
  damage(place, 100);
  expect((await place.runtime.undo(id)).error.message).toContain("damaged");
  expect(snapshot(place.root)).toEqual(before);
});

test("git applies the patch of files that are too large to compare on the host's own thread", async () => {
  const text = Array.from({ length: 50_000 }, (_, n) => `line ${n} é\n`).join("");
  const { runtime, root, read } = await setUp({ text });
  const code = `fs.writeFileSync("text", fs.readFileSync("text", "utf8").replace("line 777 ", ""));
    fs.writeFileSync("binary", "\\0".repeat(400_000))`;
  execFileSync("git", ["apply"], { cwd: root, input: await runtime.patch(await planOf(runtime, code)) });
  expect([read("text") === text.replace("line 777 ", ""), read("binary") === "\0".repeat(400_000)]).toEqual([
    true,
    true,
  ]);
});

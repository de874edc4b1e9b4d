import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

const fixture = (name) => fs.readFileSync(path.join(import.meta.dirname, `../fixtures/fs/${name}.mjs`), "utf8");

function underNode(code, cwd) {
  const flags = ["--no-deprecation", "--input-type=module", "--eval", code];
  return execFileSync(process.execPath, flags, { cwd, input: "typed", encoding: "utf8" });
}

function workspace() {
  const root = folder({ f: "file", "d/g": "g", "d/e/h": "h", "d/a/z": "", ".hidden/h": "" });
  fs.symlinkSync("e", path.join(root, "d/l"));
  fs.symlinkSync("nowhere", path.join(root, "dangling"));
  return root;
}

testOnNode24.each(["errors", "forms", "handles", "trees"])(
  "node:fs gives Node's results and files: %s",
  async (name) => {
    const code = fixture("prelude") + fixture(name);
    const cwd = workspace();
    const expected = underNode(code, cwd);

    const { runtime, root } = await setUp({}, { root: workspace() });
    const result = await runtime.run({ code, stdin: "typed" });
    expect(result.error).toBeNull();
    expect(result.stdout).toBe(expected);
    if (result.plan) expect((await runtime.commit(result.plan.id)).error).toBeNull();
    expect(snapshot(root)).toEqual(snapshot(cwd));
  },
);

test("a large file is written as under Node, whatever stands where it is cut into pieces", async () => {
  const code = `import fs from "node:fs";
    fs.writeFileSync("text", "a" + "😀".repeat(600_000) + "é\\ud83d");
    fs.writeFileSync("f", Uint8Array.from({ length: 1_200_000 }, (_, index) => index % 251).subarray(7));
    fs.writeFileSync("f", "b".repeat(1_100_000), { flag: "r+" });
    fs.appendFileSync("d/g", "c".repeat(1_100_000));
    try { fs.writeFileSync("text", "d".repeat(1_100_000), { flag: "wx" }) } catch (error) { console.log(error.message) }`;
  const cwd = workspace();
  const { runtime, root } = await setUp({}, { root: workspace() });
  const { stdout, plan } = await runtime.run({ code });
  expect(stdout).toBe(underNode(code, cwd));
  expect((await runtime.commit(plan.id)).error).toBeNull();
  for (const name of ["text", "f", "d/g"]) {
    expect(fs.readFileSync(path.join(root, name)).equals(fs.readFileSync(path.join(cwd, name))), name).toBe(true);
  }
});

test("graceful-fs, fs-extra, glob and fast-glob work as they do under Node", async () => {
  const code = fixture("prelude") + fixture("packages");
  const root = path.dirname(fs.realpathSync(path.join(import.meta.dirname, "../../node_modules")));
  const { runtime } = await setUp({}, { root });
  const { error, stdout, plan } = await runtime.run({ code });
  expect(error).toBeNull();
  expect(stdout).toBe(underNode(code, root));
  expect(stdout).not.toContain("Error");
  expect(plan).toBeNull();
});

test.each([
  ["fs.linkSync('f', 'g')", "copyFile or symlink"],
  ["fs.chownSync('f', 0, 0)", "chmod"],
  ["fs.readFileSync('.env')", "EACCES: permission denied, open '.env'. "],
])("no silent difference from Node: %s throws and says why", async (call, words) => {
  const { runtime } = await setUp({ f: "", ".env": "" });
  const { error } = await runtime.run({ code: `import fs from "node:fs"; ${call};` });
  expect(error.message).toContain(words);
});

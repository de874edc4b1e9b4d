import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

const FIXTURES = path.join(import.meta.dirname, "../fixtures/node-test");
const FILES = {
  ...Object.fromEntries(
    fs
      .readdirSync(FIXTURES)
      .map((name) => [`test/${name.replace(".txt", ".mjs")}`, fs.readFileSync(path.join(FIXTURES, name), "utf8")]),
  ),
  "test/exits.js": "process.exit(3)",
  "test/empty.js": "",
  "only.js": `const { describe, it } = require("node:test");
    describe("chosen", () => { it.only("this", () => {}); it("not this", () => {}); }); it("nor this", () => {});`,
};

/** Without what varies: durations, stacks, the folder, and compared objects, which Node does not print. */
function steady(report, root) {
  return report
    .replaceAll(root, "/workspace")
    .replace(/ \([\d.]+ms\)|(?<=duration_ms:? |time=")[\d.]+|(?<=hostname=")[^"]*/g, "")
    .replace(/^ +at .*?( \{)?\n|^( +)stack: \|-\n(\2 .*\n)*/gm, "")
    .replace(/(?<=<failure .*\n)(.*\n)*?(?=\t+<\/failure>)/g, "")
    .replace(/(actual|expected): (\[Object\]|\{.*\})/g, "$1");
}

testOnNode24.each(["test/outcomes.mjs", "test/mocks.mjs", "only.js"])(
  "node:test reports what Node reports: %s",
  async (file) => {
    const { runtime, root } = await setUp(FILES);
    const node = spawnSync(process.execPath, [file], { cwd: root, env: {}, encoding: "utf8", timeout: 20_000 });
    const { stdout, exitCode } = await runtime.run({ file });
    expect(steady(stdout, root)).toBe(steady(node.stdout, root));
    expect(exitCode).toBe(node.status);
  },
);

test("a test that can never end is cancelled, and fails the run", async () => {
  const { runtime } = await setUp();
  const { stdout, exitCode } = await runtime.run({
    code: 'require("node:test")("stuck", () => new Promise(() => {}));',
  });
  expect(stdout).toMatch(/✖ stuck.*cancelled 1.*still pending/s);
  expect(exitCode).toBe(1);
});

testOnNode24.each([
  "--test --test-reporter=tap",
  "--test --test-reporter junit test/outcomes.mjs",
  "--test --test-reporter=dot --test-name-pattern=/SUITE/i --test-skip-pattern=three test/outcomes.mjs",
  "--test --test-only only.js",
])("node %s reports what Node reports", async (line) => {
  const { runtime, root } = await setUp(FILES);
  const node = spawnSync(process.execPath, line.split(" "), { cwd: root, env: {}, encoding: "utf8", timeout: 20_000 });
  const code = `const { stdout, status } = require("child_process").spawnSync("node", process.argv.slice(2)); return [String(stdout), status]`;
  const { value } = await runtime.run({ code, args: line.split(" ") });
  expect([steady(value[0], root), value[1]]).toEqual([steady(node.stdout, root), node.status]);
});

import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { snapshot } from "../support/folders.ts";
import { BIN, safeworld } from "../support/runtime.ts";
import { start, TIDY, workspace } from "./support.ts";

test("a run prints its output and a numbered plan, which commit applies and undo takes back", async () => {
  const { root, command, read } = workspace({ "tidy.mjs": `${TIDY} console.log("tidied")` });
  const before = snapshot(root);
  const run = await command("run tidy.mjs");
  expect(run).toMatchObject({ status: 0, stdout: expect.stringMatching(/^tidied\n[\s\S]*1\. overwrite a\.txt/) });
  expect(snapshot(root)).toEqual(before);

  const [, id] = /safeworld commit (\w+)/.exec(run.stdout);
  expect((await command(`commit ${id} --json`)).json()).toMatchObject({
    ok: true,
    committed: 3,
    skipped: 0,
    error: null,
  });
  expect(read("a.txt")).toBe("new\n");
  expect((await command(`undo ${id}`)).status).toBe(0);
  expect(snapshot(root)).toEqual(before);
});

test("a script gets its arguments, inputs, variables and standard input, and is found from the current folder", async () => {
  const place = workspace({
    "tools/echo.mjs": `import fs from "node:fs";
      export default (input) => [process.argv.slice(2), input, process.env.A, fs.readFileSync(0, "utf8"), fs.existsSync("a.txt")];`,
  });
  const inTools = { ...place, root: path.join(place.root, "tools"), stdin: "piped" };
  const run = await safeworld(inTools, "run echo.mjs --root .. --json --input n=a=b --env A=1", "--", "--commit", "x");
  expect(run.json()).toMatchObject({
    ok: true,
    value: [["--commit", "x"], { n: "a=b" }, "1", "piped", true],
    plan: null,
  });
});

test("a pipe that stays open does not hold up a script that never reads it", async () => {
  const session = start(workspace({ "a.js": "process.stdout.write('done')" }), "run", "a.js");
  expect([await session.status, session.screen]).toEqual([0, "done"]);
});

test("a workflow leaves standard input to the commands after it", async () => {
  const { root, state } = workspace({
    "greet.yon": `@DOC ver=2.0 | id=greet | title="Greet" | kind=workflow
@STEP n:int=1 | rid=say | op=std:io.print | args=[msg=hello]`,
  });
  const line = `echo rest | { "$0" "$1" run greet.yon --state "$2" && cat; }`;
  const printed = execFileSync("sh", ["-c", line, process.execPath, BIN, state], { cwd: root, encoding: "utf8" });
  expect(printed).toMatch(/^hello\n.*rest\n$/s);
});

test("words after an agent's name are refused, with the way to give a task", async () => {
  const run = await workspace().command("run scout explain this --model openai/m");
  expect([run.status, run.stderr]).toEqual([2, expect.stringContaining("--task")]);
});

test("a failed script from standard input shows its place, and its text cannot redraw the terminal", async () => {
  const stdin = 'console.log("\\x1b[2Jcleared");\nthrow new Error("\\x1b]0;title\\x07");';
  const { status, stdout, stderr } = await safeworld({ ...workspace(), stdin }, "run -");
  expect({ status, stdout }).toEqual({ status: 1, stdout: "\\x1b[2Jcleared\n" });
  expect(stderr).toMatch(/> 2 \| throw[\s\S]*GUEST_ERROR.*Error: \\x1b\]0;title\\x07/);
});

test("--timeout ends a run", async () => {
  const run = await workspace({ "spin.js": "for (;;);" }).command("run spin.js --timeout 50 --json");
  expect([run.status, run.json().error.code]).toEqual([1, "TIMEOUT"]);
});

test("--commit commits a plan that needs nobody", async () => {
  const { command, read } = workspace({ "tidy.mjs": TIDY });
  const run = await command("run tidy.mjs --commit --json");
  expect([run.status, run.json().commit.committed, read("a.txt")]).toEqual([0, 3, "new\n"]);
});

test.each([
  ["met a refusal", { "tidy.mjs": `${TIDY} try { fs.readFileSync(".env") } catch {}`, ".env": "A=1" }, []],
  [
    "needs a prompt answered",
    { "p.yaml": "rules: [{ action: fs.read, verdict: allow }, { action: fs.write, verdict: prompt }]" },
    ["--policy", "p.yaml"],
  ],
  [
    "leaves the policy's scope",
    { "p.yaml": "{ rules: [{ action: fs.*, verdict: allow }], commit: { under: [out] } }" },
    ["--policy", "p.yaml"],
  ],
])("--commit stops at a plan that %s", async (_, files, options) => {
  const { command, read } = workspace({ "tidy.mjs": TIDY, ...files });
  const run = await command("run tidy.mjs --commit --json", ...options);
  expect([run.status, run.json().plan.operations.length, read("a.txt")]).toEqual([3, 3, "old\n"]);
});

test("a reader that goes away neither crashes the command nor stops its commit", async () => {
  const place = workspace({ "loud.mjs": `${TIDY} console.log("x".repeat(1e6))` });
  const session = start(place, "run", "loud.mjs", "--commit");
  session.child.stdout.destroy();
  expect([await session.status, session.screen, place.read("a.txt")]).toEqual([0, "", "new\n"]);
});

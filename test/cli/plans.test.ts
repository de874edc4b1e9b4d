import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { safeworld } from "../support/runtime.ts";
import { ARCHIVE, withPlan, workspace } from "./support.ts";

test("show takes the latest plan, says when it is stale, and colours diffs only when that is wanted", async () => {
  const place = await withPlan();
  const plain = await safeworld({ ...place, env: { FORCE_COLOR: undefined } }, "show");
  expect(plain.stdout).toMatch(new RegExp(`^Plan ${place.id}[^\x1b]*\n-old\n\\+new\n[^\x1b]*$`));

  fs.writeFileSync(path.join(place.root, "a.txt"), "edited\n");
  const coloured = await safeworld({ ...place, env: { FORCE_COLOR: "1" } }, "show");
  expect(coloured.stdout).toContain("\x1b[32m+made");
  expect(coloured.stdout).toMatch(/Stale:.*a\.txt/);
  const commit = await place.command(`commit ${place.id} --accept-changed-inputs --json`);
  expect([commit.status, commit.json().error.code]).toEqual([3, "PLAN_STALE"]);
});

test("show --patch prints what git apply accepts", async () => {
  const { root, command, read } = await withPlan();
  const { stdout, stderr } = await command("show --patch");
  execFileSync("git", ["apply"], { cwd: root, input: stdout });
  expect([read("a.txt"), read("out/c.txt"), stderr]).toEqual(["new\n", "made\n", ""]);
});

test("show --patch names the steps that git apply would not reproduce", async () => {
  const code = `const fs = require("fs"); fs.utimesSync("a.txt", 1, 1); fs.mkdirSync("b");
    fs.writeFileSync("c", "", { mode: 0o755 }); fs.writeFileSync("d", "", { mode: 0o600 })`;
  const { command } = await withPlan({}, code);
  expect((await command("show --patch")).stderr).toMatch(/steps 1, 2(,| and) 4\b/);
  expect((await command("show --patch --json")).json().incomplete).toEqual([1, 2, 4]);
});

test("show --patch names a file that git apply would write anew with another mode", async () => {
  const modes = { edited: 0o600, moved: 0o600, opened: 0o600, shared: 0o664 };
  const { root, state, command } = workspace({ edited: "1", moved: "2", opened: "3", shared: "4" });
  for (const [name, mode] of Object.entries(modes)) fs.chmodSync(path.join(root, name), mode);
  const code = `const fs = require("fs"); fs.renameSync("moved", "moved2"); fs.chmodSync("opened", 0o644);
    for (const name of ["edited", "opened", "shared"]) fs.appendFileSync(name, "!")`;
  await safeworld({ root, state, stdin: code }, "run -");
  expect((await command("show --patch --json")).json().incomplete).toEqual([1, 2]);
});

test("show --patch names the folders that git apply would not keep as a commit does", async () => {
  const names = ["deep/er/a", "edited/a", "edited/b", "gone/a", "moved/a", "private/a", "refilled/a", "stays/a"];
  const { root, state, command } = workspace(Object.fromEntries(names.map((name) => [name, name])));
  fs.mkdirSync(path.join(root, "stays/empty"));
  fs.chmodSync(path.join(root, "private"), 0o700);
  const code = `require("child_process").execSync(
    "rm -r */a deep/er/a gone; echo >> edited/b; echo 1 > private/b; echo 2 > refilled/b")`;
  await safeworld({ root, state, stdin: `require("fs").renameSync("moved/a", "z"); ${code}` }, "run -");
  const { patch, incomplete, emptied } = (await command("show --patch --json")).json();
  expect([incomplete, emptied]).toEqual([
    [1, 6, 11],
    ["deep", "deep/er", "moved", "private"],
  ]);
  expect((await command("show --patch")).stderr).toContain("deep, deep/er, moved, private");

  const folders = () => execFileSync("find", ["-type", "d", "-printf", "%P %m\n"], { cwd: root, encoding: "utf8" });
  const before = folders().split("\n");
  execFileSync("git", ["apply"], { cwd: root, input: patch });
  const lost = before.filter((line) => !folders().split("\n").includes(line)).map((line) => line.split(" ")[0]);
  expect(lost.sort()).toEqual([...emptied, "gone"].sort());
});

test("reject names the steps that go too, and leaves a new plan to list and discard", async () => {
  const { command, id } = await withPlan();
  const { stdout } = await command(`reject ${id} 2 --because`, "not there");
  expect(stdout).toMatch(/go too:\n {2}3\. create out\/c\.txt/);
  const [rest, ...others] = (await command("plans --json")).json().plans;
  expect([rest.count, others, stdout.includes(rest.id)]).toEqual([1, [], true]);
  expect((await command(`discard ${rest.id} --json`)).json().status).toBe("discarded");
  expect((await command("log --action rejection --since 1h")).stdout).toMatch(
    /^(.*rejection +person.*not there\n){2}$/,
  );
});

test("reject names its safeguards, before it acts if asked, and --only keeps those steps", async () => {
  const { command, id } = await withPlan({}, ARCHIVE);
  expect((await command(`reject ${id} 2 --dry-run`)).stdout).toMatch(
    /safeguard:\n {2}1\. overwrite a\.txt[\s\S]*--only/,
  );
  expect(await command(`reject ${id} 2`)).toMatchObject({ status: 2, stderr: expect.stringContaining("--because") });
  const { plan, dependents } = (await command(`reject ${id} 2 --only --json --because no`)).json();
  expect([plan.operations.map(({ path }) => path), dependents]).toEqual([["a.txt", "out"], []]);
});

test("a commit's scope and its actor can refuse it, and a dry run changes nothing", async () => {
  const { command, id, read } = await withPlan();
  const outcomes = [];
  for (const options of ["--under out", "--as script", "--dry-run"]) {
    const commit = await command(`commit ${id} --json ${options}`);
    outcomes.push([commit.status, commit.json().error?.code]);
  }
  expect(outcomes).toEqual([
    [3, "REFUSED_BY_SCOPE"],
    [3, "REFUSED_BY_GATE"],
    [0, undefined],
  ]);
  expect(read("a.txt")).toBe("old\n");
});

test("prune names the commits that can no longer be undone", async () => {
  const { command, id, runtime } = await withPlan();
  await runtime.commit(id);
  expect((await command("prune --older-than 0")).stdout).toMatch(new RegExp(`no longer be undone:\n  ${id}`));
  expect((await runtime.plans({ all: true })).length).toBe(0);
});

import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { narrate } from "../../src/plans/narrate.ts";
import { setUp } from "../support/runtime.ts";
import { sh } from "./support.ts";

const FS = `import fs from "node:fs";`;

/** A workspace whose folder `old` has an ACL, an extended attribute and, under root, another owner. */
async function withMarkedFolder(files = {}, options = {}) {
  const place = await setUp(files, options);
  sh(place.root, "mkdir -p old; setfacl -m u:1234:rwx,d:u:1234:r old; setfattr -n user.kind -v uploads old");
  if (process.getuid() === 0) sh(place.root, "chown 1234:5678 old");
  const traitsOf = (name) => {
    const { uid, gid, mode } = fs.statSync(path.join(place.root, name));
    return { uid, gid, mode, attributes: sh(place.root, `cd ${name}; getfattr -d -m - -e hex .`) };
  };
  return { ...place, traitsOf, original: traitsOf("old") };
}

test.each([
  ["it is empty", {}, `fs.renameSync("old", "new")`],
  ["its file is then deleted", { "old/a": "a" }, `fs.renameSync("old", "new"); fs.rmSync("new/a")`],
  ["its file is then renamed", { "old/a": "a" }, `fs.renameSync("old", "new"); fs.renameSync("new/a", "new/b")`],
  ["another is made in its place", { "old/a": "a" }, `fs.renameSync("old", "new"); fs.mkdirSync("old")`],
])("a moved folder keeps its owner, ACL and attributes when %s", async (_, files, code) => {
  const { runtime, traitsOf, original } = await withMarkedFolder(files);
  const { plan } = await runtime.run({ code: FS + code });
  expect(await runtime.commit(plan.id)).toMatchObject({ ok: true });
  expect(traitsOf("new")).toEqual(original);
  expect(await runtime.undo(plan.id)).toMatchObject({ ok: true });
  expect(traitsOf("old")).toEqual(original);
});

test.each([false, true])("a folder that two runs move keeps them (first move committed: %s)", async (commitsFirst) => {
  const { runtime, traitsOf, original } = await withMarkedFolder();
  const workbench = runtime.workbench();
  const first = await runtime.run({ workbench, code: `${FS} fs.renameSync("old", "next")` });
  await runtime.run({ workbench, code: `${FS} fs.renameSync("next", "new")` });
  if (commitsFirst) await runtime.commit(first.plan.id);
  const { plan } = await runtime.run({ workbench, code: `${FS} fs.writeFileSync("note", "")` });
  expect(await runtime.commit(plan.id)).toMatchObject({ ok: true });
  expect(traitsOf("new")).toEqual(original);
});

/** `old` is plain, so the plan leaves it as it is, and only the new folder's step can tell of it. */
const ROTATE = `${FS} const { mode } = fs.statSync("old");
  fs.renameSync("old", "out/new"); fs.mkdirSync("old"); fs.chmodSync("old", mode)`;

test("a plan names the folder whose owner and ACL a new one gets, and a scope must cover both", async () => {
  const { runtime, root } = await setUp({ "out/a": "" });
  sh(root, "mkdir old");
  const { plan } = await runtime.run({ code: ROTATE });
  expect((await runtime.show(plan.id)).operations).toMatchObject([
    { kind: "mkdir", path: "out/new", origin: "old", text: "mkdir out/new/ (with the owner and ACL of old/)" },
  ]);
  for (const under of [["out"], ["out/new"]]) {
    expect((await runtime.commit(plan.id, { under })).error?.code).toBe("REFUSED_BY_SCOPE");
  }
  expect(await runtime.commit(plan.id, { under: ["out", "old"] })).toMatchObject({ ok: true });
});

test("a prompt rule on a folder covers a move that leaves another in its place", async () => {
  const rules = [
    { action: "fs.*", resource: "**", verdict: "allow" },
    { action: "fs.write", resource: "old", verdict: "prompt" },
  ];
  const { runtime, root } = await setUp({ "out/a": "" }, { policy: { rules } });
  sh(root, "mkdir old");
  const { plan } = await runtime.run({ code: ROTATE });
  expect((await runtime.show(plan.id)).needs).toMatchObject([{ kind: "prompt", resource: "old", operations: [1] }]);
});

test("a large folder's move is not one line if the folder comes from elsewhere than its files", async () => {
  const files = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`private/${n}`, `${n}`]));
  const { runtime } = await withMarkedFolder(files);
  const lines = async (code) => narrate((await runtime.show((await runtime.run({ code })).plan.id)).operations);
  expect(await lines(`${FS} fs.renameSync("private", "new")`)).toContain("1-13. move private/ -> new/ (12 files)");
  const code = `${FS} fs.renameSync("old", "new");
    for (const name of fs.readdirSync("private")) fs.renameSync("private/" + name, "new/" + name)`;
  expect(await lines(code)).toContain("1. mkdir new/ (with the owner and ACL of old/)");
});

test.each([
  ["moved back", "mv old next", "mv next old", "old"],
  ["moved back and given a mode", "mv old next", "mv next old; chmod 750 old", "old"],
  ["swapped, and then moved", "mv old t; mv other old; mv t other", "mv other new", "new"],
])("a folder that is %s keeps its owner when only the first step is committed", async (_, first, second, name) => {
  const { runtime, root, traitsOf, original } = await withMarkedFolder();
  sh(root, "mkdir -m 700 other");
  const workbench = runtime.workbench();
  const shell = (line) => runtime.run({ workbench, code: `require("node:child_process").execSync("${line}")` });
  const { plan } = await shell(first);
  await shell(second);
  expect(await runtime.commit(plan.id)).toMatchObject({ ok: true });
  expect(await runtime.commit((await shell("touch note")).plan.id)).toMatchObject({ ok: true });
  expect(traitsOf(name)).toMatchObject({ uid: original.uid, attributes: expect.stringContaining("user.kind") });
});

/** Runs shell lines on one workbench, each in a run of its own. */
function shellOn(runtime) {
  const workbench = runtime.workbench();
  return (line, actor?) =>
    runtime.run({ workbench, actor, code: `require("node:child_process").execSync(${JSON.stringify(line)})` });
}

test.each([
  ["comes straight back", ["mv old /tmp/x", "mv /tmp/x new"]],
  ["is moved about there", ["mv old next", "mv next /tmp/x", "mkdir /tmp/y; mv /tmp/x /tmp/y", "mv /tmp/y/x new"]],
  ["takes a new folder's place", ["mv old /tmp/x; mkdir -m 775 new", "rmdir new; mv /tmp/x new"]],
  ["had a move committed meanwhile", ["mv old next", "mv next /tmp/x", "COMMIT", "mv /tmp/x new"]],
])("a folder and its file keep their owners and ACLs in /tmp when it %s", async (_, lines) => {
  const { runtime, root, traitsOf, original } = await withMarkedFolder({ "old/a": "a" });
  sh(root, "setfacl -m u:4321:rw old/a");
  const fileIn = (folder) => sh(root, `cd ${folder}; stat -c %i a; getfacl -n a`);
  const file = fileIn("old");
  const shell = shellOn(runtime);
  const plans = [];
  for (const line of [...lines.slice(0, -1), `${lines.at(-1)}; echo more >> new/a`]) {
    if (line === "COMMIT") expect((await runtime.commit(plans[0].id)).error).toBeNull();
    else plans.push((await shell(line)).plan);
  }
  const { error, notes = [] } = await runtime.commit(plans.at(-1).id);
  expect([error, notes, traitsOf("new"), fileIn("new")]).toEqual([null, [], original, file]);
});

test("what waits in /tmp past the commit of its removal gets nothing from its path's next holder", async () => {
  const { runtime, root } = await withMarkedFolder({ "old/a": "a" });
  const shell = shellOn(runtime);
  await runtime.commit((await shell("mv old /tmp/x")).plan.id);
  sh(root, "mkdir old; echo other > old/a; setfacl -m u:4321:rw old old/a");
  await runtime.commit((await shell("mv /tmp/x new; rm old/a")).plan.id);
  expect(sh(root, "getfacl -n new new/a")).not.toContain("4321");
});

test("an actor cannot bring back from /tmp a folder that it could not have moved", async () => {
  const rules = [
    { action: "fs.*", resource: "**", verdict: "allow" },
    { actor: "other", action: "fs.write", resource: "old", verdict: "deny" },
  ];
  const { runtime } = await withMarkedFolder({}, { policy: { rules } });
  const shell = shellOn(runtime);
  await shell("mv old /tmp/x");
  expect((await shell("mv /tmp/x /tmp/y", "other")).error).toBeNull();
  expect((await shell("mv /tmp/y new", "other")).refusals).toMatchObject([{ action: "fs.write", resource: "old" }]);
});

test("an actor can edit and park a file that another has moved, but not bring it back", async () => {
  const rules = [
    { action: "fs.*", resource: "**", verdict: "allow" },
    { actor: "other", action: "fs.write", resource: "old", verdict: "deny" },
  ];
  const shell = shellOn((await setUp({ old: "a" }, { policy: { rules } })).runtime);
  await shell("mv old next");
  for (const line of ["echo b >> next", "mv next last", "mv last /tmp/x"]) {
    expect((await shell(line, "other")).error, line).toBeNull();
  }
  expect((await shell("mv /tmp/x new", "other")).refusals).toMatchObject([{ action: "fs.write", resource: "old" }]);
});

test("a note blames tar only if tar failed", async () => {
  const { runtime } = await withMarkedFolder();
  const { plan } = await shellOn(runtime)("rmdir old; mkdir -m 775 new");
  expect((await runtime.commit(plan.id)).notes).toEqual([expect.stringMatching(/could not be carried over\.$/)]);
});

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

/** The plan leaves `old` as it is, so only the new folder's step can tell of it. */
const ROTATE = `${FS} const { mode } = fs.statSync("old");
  fs.renameSync("old", "out/new"); fs.mkdirSync("old"); fs.chmodSync("old", mode)`;

test("a plan names the folder whose owner and ACL a new one gets, and a scope must cover both", async () => {
  const { runtime } = await withMarkedFolder({ "out/a": "" });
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
  const { runtime } = await withMarkedFolder({ "out/a": "" }, { policy: { rules } });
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

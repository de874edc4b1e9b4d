import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { sh } from "./support.ts";

const FS = `import fs from "node:fs";`;

/** A workspace whose folder `old` has an ACL, an extended attribute and, under root, another owner. */
async function withMarkedFolder(files = {}) {
  const place = await setUp(files);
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

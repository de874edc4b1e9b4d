import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { createRuntime } from "../../src/index.ts";
import { folder, snapshot } from "../support/folders.ts";
import { BIN, setUp } from "../support/runtime.ts";
import { sh, traitsIn } from "./support.ts";

const TREE = "umask 022; mkdir -p current/sub next/sub; echo 1 > current/a; echo 2 > next/a; echo 3 > next/sub/b";
const chown = (name) => (process.getuid() === 0 ? `chown 1234:5678 ${name}` : ":");
const mark = (name, uid = 1234) =>
  `setfacl -m u:${uid}:rx,d:u:${uid}:rx ${name} ${name}/sub; setfattr -n user.${name} -v 1 ${name}`;
const pictureOf = (root) => [snapshot(root), traitsIn(root)];

async function workspaceWith(marks, options = {}) {
  const place = await setUp({}, options);
  sh(place.root, `${TREE}; ${marks}`);
  const workbench = place.runtime.workbench();
  const shell = async (line) => {
    const code = `require("node:child_process").execSync(${JSON.stringify(line)})`;
    const { plan, error } = await place.runtime.run({ workbench, code });
    expect(error).toBeNull();
    return plan;
  };
  return { ...place, shell };
}

function afterRealShell(marks, lines) {
  const root = folder();
  sh(root, [TREE, marks, ...lines].join("; "));
  return pictureOf(root);
}

const MARKS = {
  "the old one has an ACL": `${mark("current")}; ${chown("current")}`,
  "the other has an ACL": `${mark("next")}; ${chown("next")}; setfacl -m g::-,m::rwx next`,
  "both have ACLs": `${mark("current")}; ${mark("next", 4321)}`,
};
const LINES = [
  ["mv current old; mv next current"],
  ["rm -r current", "mv next current", "mkdir current/new; echo 4 > current/new/c; echo 5 > current/d"],
  ["mv current t; mv next current; mv t next"],
  ["rm -r current; mkdir -p current/sub; echo 4 > current/sub/c"],
  ["rm -r current; mkdir current", "chmod 750 current", "mv current last"],
];

test.each(Object.keys(MARKS).flatMap((name) => LINES.map((lines) => [lines, name])))(
  "a folder in another's place is what a real shell leaves, and can be undone: %j, when %s",
  async (lines, name) => {
    const { runtime, root, shell } = await workspaceWith(MARKS[name]);
    const original = pictureOf(root);
    for (const line of lines.slice(0, -1)) await shell(line);
    const plan = await shell(lines.at(-1));
    const { error, notes } = await runtime.commit(plan.id);
    expect([error, notes, pictureOf(root)]).toEqual([null, undefined, afterRealShell(MARKS[name], lines)]);
    expect((await runtime.undo(plan.id)).error).toBeNull();
    expect(pictureOf(root)).toEqual(original);
  },
);

test.each([
  ["mv current old; mv next current", "mv current next; mv old current"],
  ["mv current old; mv next current", "chmod 750 current"],
  ["mv current old; mv next current", "rm -r current; mkdir current"],
  ["rm -r current; mkdir current", "rmdir current; mv next current"],
  ["rm -r current; mkdir current", "mv current last"],
])("it is so too when '%s' is committed after '%s' has run", async (first, second) => {
  const marks = MARKS["both have ACLs"];
  const { runtime, root, shell } = await workspaceWith(marks);
  const plan = await shell(first);
  await shell(second);
  expect((await runtime.commit(plan.id)).error).toBeNull();
  expect((await runtime.commit((await shell("touch note")).id)).error).toBeNull();
  expect(pictureOf(root)).toEqual(afterRealShell(marks, [first, second, "touch note"]));
});

test.each(["setfacl -m d:u:4321:rx .", "chmod g+s ."])(
  "a folder that is made again inherits, after %s",
  async (marks) => {
    const { runtime, root, shell } = await workspaceWith(marks);
    const line = "rm -r current; mkdir -p current/sub";
    expect((await runtime.commit((await shell(line)).id)).error).toBeNull();
    const real = folder();
    fs.chmodSync(real, fs.statSync(root).mode & 0o777);
    sh(real, `${TREE}; ${marks}; ${line}`);
    expect(pictureOf(root)).toEqual(pictureOf(real));
  },
);

test("folders that are alike cost no step when made again, and keep their inode when moved", async () => {
  const { runtime, root, shell } = await workspaceWith(":");
  const inode = () => fs.statSync(path.join(root, "current")).ino;
  const before = inode();
  expect(await shell("rm -r current; mkdir -p current/sub; echo 1 > current/a")).toBeNull();
  expect((await runtime.commit((await shell("rm -r current; mv next current")).id)).error).toBeNull();
  expect(inode()).toBe(before);
});

const REBUILD = "rm -r current; mkdir -p current/sub; echo 4 > current/sub/c";

test.each([
  ["the workspace is another user's", chown("-R .")],
  ["the workspace is setgid", `${chown("-R .")}; chmod g+s . current current/sub`],
  ["the workspace has a default ACL", "setfacl -Rm u:1234:rX,d:u:1234:rx ."],
  ["the folder has an extended attribute", "setfattr -n user.ignored -v 1 current"],
])("a folder that is made again stays, and needs no more of a scope, if %s", async (_, marks) => {
  const { runtime, root, shell } = await workspaceWith(`chmod 755 .; ${marks}`);
  const look = () => sh(root, "stat -c '%i %u:%g %a' current current/sub; getfacl -n current");
  const before = look();
  const { id } = await shell(REBUILD);
  expect([(await runtime.commit(id, { kinds: ["create", "delete"] })).error, look()]).toEqual([null, before]);
});

test.runIf(process.getuid() === 0).each([
  ["a private folder", chown("-R ."), "mkdir -m 700 current"],
  ["a stranger's folder", chown("current"), "mkdir current"],
])("%s that is made again is the committer's", async (_, marks, line) => {
  const { runtime, root, shell } = await workspaceWith(`chmod 755 .; ${marks}`);
  await runtime.commit((await shell(`rm -r current; ${line}`)).id);
  expect(sh(root, "stat -c %u:%g current")).toBe("0:0\n");
});

test("a folder that is moved onto one like it needs no mkdir, on a disk or in memory", async () => {
  await using inMemory = await createRuntime({ files: { "current/a": "1", "next/b": "2" } });
  for (const runtime of [(await workspaceWith(":")).runtime, inMemory]) {
    const code = `require("node:child_process").execSync("rm -r current; mv next current")`;
    const { plan } = await runtime.run({ code });
    expect((await runtime.commit(plan.id, { kinds: ["move", "delete", "rmdir"] })).error).toBeNull();
  }
});

test("in memory, a folder can be made again in the place of one whose move is then committed", async () => {
  await using runtime = await createRuntime({ files: { "a/sub/f": "1" } });
  const workbench = runtime.workbench();
  const shell = async (line) =>
    (await runtime.run({ workbench, code: `require("node:child_process").execSync("${line}")` })).plan;
  const { id } = await shell("mv a b");
  await shell("rm -r b; mkdir -p b/sub");
  expect((await runtime.commit(id)).error).toBeNull();
  expect((await runtime.commit((await shell("touch note")).id)).error).toBeNull();
});

/** Runs `script` in the workspace under bubblewrap's `mounts`. There `plan LINE` makes a plan, and sets `$id`. */
function withMounts(root, mounts, script) {
  const functions = `
    safeworld() { command=$1; shift; "${process.execPath}" "${BIN}" $command --state "${folder()}" "$@"; }
    plan() { echo "require('node:child_process').execSync('$1')" > x.cjs; id=$(safeworld run x.cjs --json | "${process.execPath}" -p 'JSON.parse(fs.readFileSync(0)).plan.id'); }`;
  const args = ["--dev-bind", "/", "/", ...mounts, "--chdir", root, "sh", "-ec", `${functions}\n${script}`];
  return execFileSync("bwrap", args, { encoding: "utf8", stdio: "pipe" });
}
const overlay = (root) => ["--overlay-src", root, "--tmp-overlay", root];
const NO_TAR = ["--ro-bind", "/dev/null", fs.realpathSync("/usr/bin/tar")];

test("a folder in an overlay's lower layer can be replaced, and that can be undone", async () => {
  const { root } = await workspaceWith(`setfacl -m d:u:${process.getuid()}:rx current; ${chown("current/sub")}`);
  const look = "getfacl -Rn current | sort; ls -A | grep -v cjs; echo ==";
  const line = "mv current old; mv next current; mkdir current/new";
  const script = `${look}; plan '${line}'; safeworld commit $id >&2; ${look}; safeworld undo $id >&2; ${look}`;
  const [before, committed, undone] = withMounts(root, overlay(root), script).split("==\n");
  expect([`${committed}==\n`, undone]).toEqual([sh(root, `umask 022; ${line}; ${look}`), before]);
});

test.each(["a plain folder", "an overlay"])(
  "without tar, the ACL of a folder that is made again reaches no new file, in %s",
  async (place) => {
    const { root } = await workspaceWith(`setfacl -m d:u:${process.getuid()}:rx current`);
    const line = "rm -r current; mkdir current; echo 1 > current/new; chmod 640 current/new";
    const script = `plan '${line}'; safeworld commit $id >&2; getfacl -cn current/new`;
    const acl = withMounts(root, [...NO_TAR, ...(place === "an overlay" ? overlay(root) : [])], script);
    expect(acl).toBe("user::rw-\ngroup::r--\nother::---\n\n");
  },
);

test("without tar, a folder in an overlay that may keep its old ACL gives its group no rights", async () => {
  const { root } = await workspaceWith(`mkdir -m 750 private; setfacl -m u:${process.getuid()}:rx private`);
  const script = "plan 'rmdir private; mkdir -m 750 private'; safeworld commit $id >&2; stat -c %a private";
  expect(withMounts(root, [...NO_TAR, ...overlay(root)], script)).toBe("700\n");
});

test.runIf(process.getuid() === 0)(
  "a folder in an overlay is not replaced if it would keep its old group",
  async () => {
    const { root } = await workspaceWith("chgrp 5678 current; chmod 2755 current; chmod 700 current/sub");
    const line = "rmdir current/sub; mkdir -m 750 current/sub";
    const look = "stat -c '%g %a' current/sub";
    const script = `${look}; plan '${line}'; safeworld commit $id 2>&1 || :; ${look}`;
    const [before, ...rest] = withMounts(root, [...overlay(root), "--cap-drop", "CAP_CHOWN"], script).split("\n");
    expect(rest.join("\n")).toMatch("cannot be given a new folder's owner and group");
    expect(rest.at(-2)).toBe(before);
  },
);

test("a mount point that cannot be replaced is named as one", async () => {
  const { root } = await workspaceWith("setfattr -n user.kind -v 1 next/sub");
  const script = "plan 'rmdir current/sub; mv next/sub current'; safeworld commit $id 2>&1 || :";
  expect(withMounts(root, ["--tmpfs", `${root}/current/sub`], script)).toMatch("current/sub, which is a mount point");
});

test("a file that a replaced folder gains does not pass to the other folder's readers", async () => {
  const { runtime, root, shell } = await workspaceWith("chmod 700 current; setfacl -m u:1234:rx next");
  const { id } = await shell("mv current old; mv next current");
  sh(root, "touch current/secret");
  expect((await runtime.commit(id)).error?.message).toMatch("current/secret");
  sh(root, "rm current/secret");
  expect((await runtime.commit(id)).error).toBeNull();
  sh(root, "touch current/later");
  expect((await runtime.undo(id)).error?.message).toMatch("current/later");
});

test.each(["mv next current", "mv next current; ls current"])(
  "nor does one that it gains between the run that moves it away and the run that replaces it: %s",
  async (line) => {
    const { runtime, root, shell } = await workspaceWith("chmod 700 current; setfacl -m u:1234:rx next");
    await shell("mv current old");
    sh(root, "touch current/secret");
    const { id } = await shell(line);
    expect((await runtime.commit(id)).error?.message).toMatch("current/secret");
    sh(root, "rm current/secret");
    expect((await runtime.commit(id)).error).toBeNull();
  },
);

test.each(["mv current old; mv next current", "rm -r current; mv next current", "rm -r current; mkdir current"])(
  "nor does one that it gains in the middle of the run: %s",
  async (line) => {
    const query = () => void sh(root, "touch current/secret");
    const functions = { meanwhile: { action: "meanwhile", input: z.object({}), query } };
    const rules = ["fs.*", "meanwhile"].map((action) => ({ action, verdict: "allow" }));
    const policy = { actions: { meanwhile: { risk: 1 } }, rules };
    const { runtime, root } = await workspaceWith("chmod 700 current", { functions, policy });
    const { plan, error } = await runtime.run({
      code: `import { execSync } from "node:child_process"; import { meanwhile } from "safeworld:host";
        execSync(${JSON.stringify(line)}); await meanwhile({});`,
    });
    expect(error).toBeNull();
    expect((await runtime.commit(plan.id)).error?.message).toMatch("current/secret");
    sh(root, "rm current/secret");
    expect((await runtime.commit(plan.id)).error).toBeNull();
  },
);

test("nor does one that it gains when the two folders differ only in their modes", async () => {
  const { runtime, root, shell } = await workspaceWith("chmod 700 current");
  const { id } = await shell("mv current old; mv next current");
  sh(root, "touch current/secret");
  expect((await runtime.commit(id)).error?.message).toMatch("current/secret");
});

test("an entry that is put back as it was is no gain, and a folder that stays as it is may gain one", async () => {
  const { runtime, root, shell } = await workspaceWith("chmod 700 current; ln -s a current/link");
  const rebuild = "rm -r current; mkdir -p current/sub; echo 1 > current/a; ln -s a current/link";
  expect((await runtime.commit((await shell(rebuild)).id)).error).toBeNull();
  const { id } = await shell(`${rebuild}; touch note`);
  sh(root, "touch current/later");
  expect((await runtime.commit(id)).error).toBeNull();
});

test.each([["mv current old; mv next current"], ["rm -r current; mkdir current", "mkdir current/sub"]])(
  "a folder that is kept inside a replaced one may gain no file either: %s",
  async (...lines) => {
    const { runtime, root, shell } = await workspaceWith("chmod 700 current");
    for (const line of lines) await shell(line);
    const { id } = await shell("touch note");
    sh(root, "touch current/sub/secret");
    expect((await runtime.commit(id)).error?.message).toMatch("current/sub/secret");
    sh(root, "rm current/sub/secret");
    expect((await runtime.commit(id)).error).toBeNull();
  },
);

test("a gained file is noticed although the new folder had one of that name for a while", async () => {
  const { runtime, root, shell } = await workspaceWith("chmod 700 current; echo 4 > next/secret");
  await shell("mv current old");
  sh(root, "touch current/secret");
  await shell("mv next current");
  expect((await runtime.commit((await shell("rm current/secret")).id)).error?.message).toMatch("current/secret");
});

test("a folder that an earlier plan's commit has made is watched too, and its own entries are no gain", async () => {
  const { runtime, root, shell } = await workspaceWith("chmod 700 current");
  const earlier = await shell("mv current last");
  await shell("rm -r last; mkdir last; echo 1 > last/a");
  expect((await runtime.commit(earlier.id)).error).toBeNull();
  const { id } = await shell("touch note");
  sh(root, "touch last/secret");
  expect((await runtime.commit(id)).error?.message).toMatch("last/secret");
  sh(root, "rm last/secret");
  expect((await runtime.commit((await shell("chmod 750 last")).id)).error).toBeNull();
});

test("a listing of a new folder does not pass off what the old one has gained as seen", async () => {
  const { runtime, root, shell } = await workspaceWith("chmod 700 current");
  await shell("mv current old");
  sh(root, "touch current/secret");
  await shell("mkdir current; ls current; rmdir current");
  const { id } = await shell("mv next current");
  expect((await runtime.commit(id)).error?.message).toMatch("current/secret");
  sh(root, "rm current/secret");
  expect((await runtime.commit(id)).error).toBeNull();
});

test("a folder that is rebuilt just as it was leaves no input", async () => {
  const { runtime, root, shell } = await workspaceWith(":");
  const { id } = await shell("rm -r current; mkdir -p current/sub; echo 1 > current/a; touch note");
  sh(root, "rm current/a");
  expect((await runtime.commit(id)).error).toBeNull();
});

test("the plan shows a replaced folder, and a scope must cover it as a removal", async () => {
  const { runtime, shell } = await workspaceWith(`${mark("current")}; rm current/a`);
  const { id } = await shell("rm -r current; mkdir -p current/sub");
  expect((await runtime.show(id)).narration[0]).toBe("1. mkdir current/ (replacing what is there)");
  for (const scope of [{ under: ["current/sub"] }, { kinds: ["mkdir"] }]) {
    expect((await runtime.commit(id, scope)).error?.code).toBe("REFUSED_BY_SCOPE");
  }
  expect((await runtime.show((await shell("rm -r current; mv next current")).id)).operations[0]).toMatchObject({
    origin: "next",
    replaces: true,
    text: "mkdir current/ (with the owner and ACL of next/, replacing what is there)",
  });
});

test("moved files are never in the old folder, nor in the new one before it is closed to others", async () => {
  const { runtime, root, shell } = await workspaceWith(MARKS["the old one has an ACL"]);
  const seen = new Set();
  const onProgress = ({ phase }) => phase === "applying" && seen.add(sh(root, "stat -c '%u %a' current"));
  await runtime.commit((await shell("rm -r current; mv next current")).id, { onProgress });
  expect([...seen]).toEqual([`${process.getuid()} 700\n`]);
});

test("a folder is not moved into one that someone has made at its new path", async () => {
  const { runtime, root, shell } = await workspaceWith(mark("next"));
  const { id } = await shell("mv next last");
  sh(root, "mkdir last");
  expect((await runtime.commit(id)).error?.code).toBe("PLAN_STALE");
});

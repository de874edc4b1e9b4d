import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Replica } from "../../src/sandbox/fs/index.ts";
import { folder } from "../support/folders.ts";
import { allow, applyTo, at, deny, open } from "./support.ts";

/** A workspace with a file beside it that no guest may see. */
function besideASecret(files = {}) {
  const outer = folder({ "private/key.txt": "outside", "root/a.txt": "a", "root/sub/b.txt": "b" });
  const root = path.join(outer, "root");
  for (const [name, target] of Object.entries(files)) {
    fs.symlinkSync(target.replace("OUTER", outer), path.join(root, name));
  }
  return { outer, root };
}

test("a guest sees only the workspace, its scratch space and its mounts", () => {
  const run = open(besideASecret().root, { mounts: { "/script/main.js": "1" } });
  expect(run.names("/")).toEqual(["script", "tmp", "workspace"]);
  expect(run.names("../../..")).toEqual(["script", "tmp", "workspace"]);
  expect(run.text("../private/key.txt")).toMatchObject({ errno: "ENOENT" });
  expect(run.text("/script/main.js")).toBe("1");
  for (const failed of [run.put("/script/main.js", ""), run.put("/new", ""), run.unlink("/script/main.js")]) {
    expect(failed).toMatchObject({ errno: "EROFS" });
  }
  expect(run.removeTree("/workspace")).toMatchObject({ errno: "EBUSY" });
  expect(run.move("/tmp", "stolen")).toMatchObject({ errno: "EBUSY" });
});

test.each(["OUTER/private", "../private", "sub/../../private", "self/../private", "../tmp"])(
  "a link to %s dangles and tells nothing of the host",
  (target) => {
    const { outer, root } = besideASecret({ self: ".", out: target });
    const run = open(root);
    expect(run.names("out")).toMatchObject({ errno: "ENOENT" });
    expect(run.text("out/key.txt")).toMatchObject({ errno: "ENOENT" });
    expect(run.put("out", "x")).toMatchObject({ errno: "ENOENT" });
    expect(run.readlink(at("out"))).not.toContain(outer);
    expect(run.changes()).toEqual({});
  },
);

test.each(["OUTER/root/sub", "../root/sub"])("a link to %s, which ends inside, works", (target) => {
  const run = open(besideASecret({ in: target }).root);
  expect(run.text("in/b.txt")).toBe("b");
  expect(run.readlink(at("in"))).toBe("/workspace/sub");
});

test("no link can be made that would lead out once committed", () => {
  const run = open(besideASecret({ out: "OUTER/private" }).root);
  for (const target of ["..", "/etc/passwd", "/tmp/x", "/workspace/../x", "later/..", "out/key.txt", "/workspace-2"]) {
    expect(run.link(target, "link"), target).toMatchObject({ errno: "EPERM" });
  }
  run.link("../a.txt", "sub/up");
  run.link("/etc/passwd", "/tmp/far");
  expect(run.move("sub/up", "up")).toMatchObject({ errno: "EPERM" });
  expect(run.move("/tmp/far", "far")).toMatchObject({ errno: "EPERM" });
  run.link("/workspace/a.txt", "sub/absolute");
  expect(run.changes()["sub/absolute"].after).toEqual({ type: "symlink", target: "../a.txt" });
  expect(Object.keys(run.changes())).toEqual(["sub/up", "sub/absolute"]);
});

test("a file or folder swapped for a link in mid-run is not followed", async () => {
  const { outer, root } = besideASecret();
  fs.writeFileSync(path.join(outer, "private/b.txt"), "outside");
  const run = open(root);
  run.names();
  run.names("sub");
  fs.rmSync(path.join(root, "sub"), { recursive: true });
  fs.symlinkSync(path.join(outer, "private"), path.join(root, "sub"));
  fs.rmSync(path.join(root, "a.txt"));
  fs.symlinkSync(path.join(outer, "private/key.txt"), path.join(root, "a.txt"));
  await setTimeout(20);
  expect(run.text("sub/b.txt")).toMatchObject({ errno: "ENOENT" });
  expect(run.text("a.txt")).toMatchObject({ errno: "ELOOP" });
});

test("a FIFO is listed and never blocks", () => {
  const root = folder({ "d/file": "" });
  execFileSync("mkfifo", [path.join(root, "d/pipe")]);
  const run = open(root);
  expect(run.names("d")).toEqual(["file", "pipe"]);
  expect(run.text("d/pipe")).toMatchObject({ errno: "ENXIO" });
  expect(run.put("d/pipe", "x")).toMatchObject({ errno: "ENXIO" });
  expect(run.removeTree(at("d"))).toMatchObject({ errno: "EPERM" });
  expect(run.names("d")).toEqual(["file", "pipe"]);
  expect(run.changes()).toEqual({});
});

test("a file that turns into a FIFO after it was listed does not block", () => {
  const root = folder({ file: "" });
  const run = open(root);
  run.names();
  fs.rmSync(path.join(root, "file"));
  execFileSync("mkfifo", [path.join(root, "file")]);
  expect(run.text("file")).toMatchObject({ errno: "ENXIO" });
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 is not lost with its folder", () => {
  const root = folder({ "d/": "" });
  fs.writeFileSync(Buffer.concat([Buffer.from(`${root}/d/caf`), Buffer.from([0xe9])]), "");
  const run = open(root);
  expect(run.names("d")).toEqual(["caf\ufffd"]);
  expect(run.rmdir(at("d"))).toMatchObject({ errno: "ENOTEMPTY" });
  expect(run.removeTree(at("d"))).toMatchObject({ errno: "EILSEQ" });
  expect(run.move("d", "e")).toMatchObject({ errno: "EILSEQ" });
  expect(run.changes()).toEqual({});
});

test("a secret is listed, and its bytes cannot be had by any route", () => {
  const root = folder({ "app/.env": "KEY=1", "app/main.js": "", settings: "KEY=2" });
  fs.symlinkSync("app/.env", path.join(root, "innocent"));
  fs.symlinkSync("settings", path.join(root, ".env.local"));
  const run = open(root);
  expect(run.names("app")).toEqual([".env", "main.js"]);
  expect(run.stat(at("app/.env"), true)[1]).toBe(5);
  expect(run.refusals).toEqual([]);
  const attempts = [
    run.link("app/.env", "published"),
    run.link("innocent", "published"),
    run.text(".env.local"),
    run.put(".env.local", ""),
    run.text("app/.env"),
    run.text("innocent"),
    run.text("app/../app/./.env"),
    run.open(at("app/.env"), 0, 0),
    run.copyFile(at("innocent"), "/tmp/copy", false),
    run.move("app/.env", "plain"),
    run.move("app", "/tmp/app"),
    run.removeTree(at("app")),
    run.append("innocent", "x"),
  ];
  for (const attempt of attempts) expect(attempt).toMatchObject({ errno: "EACCES", reason: expect.any(String) });
  expect(run.files.peekText(at("innocent"))).toBeUndefined();
  expect(run.files.peekText(at(".env.local"))).toBeUndefined();
  expect(run.refusals).toHaveLength(attempts.length);
  expect(run.changes()).toEqual({});
});

test("a denied folder stays denied when it is a link to an allowed one", () => {
  const root = folder({ "vault/a": "a" });
  fs.symlinkSync("vault", path.join(root, "private"));
  const run = open(root, { rules: [allow("fs.*", "**"), deny("fs.*", "private/**")] });
  for (const attempt of [run.text("private/a"), run.put("private/b", ""), run.mkdir(at("private/c"), 0o755, true)]) {
    expect(attempt).toMatchObject({ errno: "EACCES" });
  }
});

test("a link that leads outside moves with its folder, but cannot be aimed anywhere else", () => {
  const { root, outer } = besideASecret({ "sub/far": "OUTER/private", "sub/near": "../../private" });
  const replica = new Replica();
  const first = open(root, { replica });
  expect(first.move("sub", "moved")).toBeUndefined();
  expect(first.move("moved/near", "near")).toMatchObject({ errno: "EPERM" });
  applyTo(replica, first.files.harvest());

  const second = open(root, { replica });
  expect(second.readlink(at("moved/far"))).not.toContain(outer);
  expect(second.move("moved", "again")).toBeUndefined();
  expect(second.changes()["again/far"].after.target).toBe(`${outer}/private`);
  expect(second.changes()["again/near"].after.target).toBe("../../private");
});

test("a listing shows what is allowed and the folders that lead to it", () => {
  const root = folder({ "docs/deep/a.md": "", "docs/b.txt": "", "src/c.js": "" });
  const run = open(root, { rules: [allow("fs.read", "**/*.md"), allow("fs.write", "**")] });
  expect([run.names(), run.names("docs"), run.names("docs/deep")]).toEqual([["docs"], ["deep"], ["a.md"]]);
  expect(run.files.kind(at("src/c.js"))).toBeUndefined();
  run.put("src/new.md", "");
  expect(run.names()).toEqual(["docs", "src"]);
  expect(run.refusals).toEqual([]);
});

test("a refusal does not tell whether a hidden path exists", () => {
  const root = folder({ "hidden/real/file": "", "a.txt": "" });
  const run = open(root, { rules: [allow("fs.read", "**"), deny("fs.read", "hidden/**")] });
  for (const rest of ["", "/file", "/file/deeper", "/../../a.txt"]) {
    for (const name of ["real", "missing"]) expect(run.text(`hidden/${name}${rest}`).errno).toBe("EACCES");
  }
});

test("a folder moves only if all that it holds may be read, removed and written", () => {
  const rules = [allow("fs.read", "**"), allow("fs.write", "**"), deny("fs.write", "to/*.sh")];
  const run = open(folder({ "from/a.txt": "", "from/b.sh": "" }), { rules });
  expect(run.move("from", "to")).toMatchObject({ errno: "EACCES" });
  expect(run.names()).toEqual(["from"]);
  expect(run.changes()).toEqual({});
});

test("making sure of a folder that exists needs no leave to write", () => {
  const run = open(folder({ "out/": "" }), { rules: [allow("fs.read", "**")] });
  expect(run.mkdir(at("out"), 0o755, true)).toBe(false);
  expect(run.refusals).toEqual([]);
  const fd = run.open(at("out"), 0, 0);
  expect(run.chmod(fd, 0o700)).toMatchObject({ errno: "EACCES" });
});

test("setuid cannot be added, and new bytes do not inherit it", () => {
  const root = folder({ tool: "old" });
  fs.chmodSync(path.join(root, "tool"), 0o4755);
  const run = open(root);
  run.put("new", "");
  expect(run.chmod(at("new"), 0o4755)).toMatchObject({ errno: "EPERM" });
  run.put("tool", "new");
  expect(run.changes().tool.after.mode).toBe(0o755);
});

test("permission bits bind a user who is not root", () => {
  const root = folder({ "locked/a": "a", readOnly: "r", unreadable: "u", plain: "p" });
  const isRoot = process.geteuid() === 0;
  if (isRoot) execFileSync("chown", ["-R", "65534", root]);
  for (const [name, mode] of Object.entries({ locked: 0o555, readOnly: 0o444, unreadable: 0o200 })) {
    fs.chmodSync(path.join(root, name), mode);
  }
  if (isRoot) process.seteuid(65534);
  try {
    const run = open(root);
    const attempts = [
      run.put("readOnly", "x"),
      run.put("locked/new", "x"),
      run.removeTree(at("locked")),
      run.text("unreadable"),
      run.open(at("unreadable"), 0, 0),
      run.copyFile(at("unreadable"), at("plain"), false),
    ];
    for (const attempt of attempts) expect(attempt).toEqual({ errno: "EACCES" });
    expect(run.changes()).toEqual({});
    run.chmod(at("locked"), 0o755);
    expect(run.unlink(at("locked/a"))).toBeUndefined();
  } finally {
    if (isRoot) process.seteuid(0);
    fs.chmodSync(path.join(root, "locked"), 0o755);
  }
});

test("bytes leave the worker without the memory around them", () => {
  const run = open(folder({ a: "a" }));
  run.put("b", "b");
  const fd = run.open(at("a"), 0, 0);
  const views = [run.readFile(at("a"), false), run.readFile(at("b"), false), run.read(fd, 9, 0)];
  for (const view of views) expect(view.buffer.byteLength).toBe(1);
});

test("no argument makes a call throw or name the host's folder", async () => {
  const root = folder({ "d/a": "a" });
  const likely = fc.constantFrom(
    at("d"),
    at("d/a"),
    at("n"),
    "/tmp/t",
    "/",
    "",
    "a\0",
    at("x".repeat(300)),
    17,
    66,
    -1,
  );
  const argument = fc.oneof({ weight: 4, arbitrary: likely }, fc.anything({ withTypedArray: true, maxDepth: 1 }));
  const call = fc.tuple(fc.constantFrom(...Object.keys(open(root).files.calls)), fc.array(argument, { maxLength: 4 }));
  const property = fc.property(fc.array(call, { minLength: 20, maxLength: 40 }), (calls) => {
    const { files } = open(root, { limits: { writeMb: 1 } });
    try {
      for (const [name, args] of calls) expect(JSON.stringify([files.calls[name](...args)])).not.toContain(root);
      files.harvest();
    } catch (error) {
      if (error.message !== "writeMb") throw error;
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
});

test("the filesystem's root can be the workspace", () => {
  expect(open("/").text(`${folder({ a: "a" }).slice(1)}/a`)).toBe("a");
});

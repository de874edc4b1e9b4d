import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { inMemory, refusal, script, text } from "./support.ts";

async function onDisk(files) {
  const { runtime, root } = await setUp(files);
  return { runtime, link: (target, name) => fs.symlinkSync(target, path.join(root, name)) };
}

async function onVolume(files) {
  const runtime = await inMemory(files);
  return { runtime, link: (target, name) => runtime.volume.symlinkSync(target, `/${name}`) };
}

describe.each([
  ["on a disk", onDisk],
  ["in memory", onVolume],
])("%s", (_, open) => {
  test("a time before 1970 survives a commit and an undo", async () => {
    const { runtime } = await open({ edited: "", retimed: "", removed: "" });
    const names = JSON.stringify(["edited", "retimed", "removed", "new"]);
    const commit = async (body) => runtime.commit((await script(runtime, body)).plan.id);
    const times = async () => (await script(runtime, `return ${names}.map((name) => fs.statSync(name).mtimeMs)`)).value;
    await commit(`fs.writeFileSync("edited", "1"); fs.writeFileSync("new", "1");
      for (const name of ${names}) fs.utimesSync(name, 0, new Date(-5000))`);
    expect(await times()).toEqual([-5000, -5000, -5000, -5000]);
    const { plan } = await script(runtime, `fs.rmSync("removed")`);
    await runtime.commit(plan.id);
    await runtime.undo(plan.id);
    expect(await times()).toEqual([-5000, -5000, -5000, -5000]);
  });

  test("an upload goes in, and each file comes out as it is or as a plan would leave it", async () => {
    const { runtime } = await open({ "d/moved": "moved", gone: "gone", log: "one" });
    const bytes = Uint8Array.from({ length: 256 }, (_, n) => n);
    await runtime.writeFile("in/deep/logo.png", bytes);
    const { plan } = await script(
      runtime,
      `fs.writeFileSync("out.png", fs.readFileSync("in/deep/logo.png").reverse()); fs.renameSync("d", "e");
       fs.rmSync("gone"); fs.appendFileSync("log", " two"); fs.symlinkSync("e/moved", "link")`,
    );
    const asPlanned = async () => {
      expect(await runtime.readFile("/workspace/out.png", { plan: plan.id })).toStrictEqual(bytes.toReversed());
      expect(await runtime.readFile("in/deep/logo.png", { plan: plan.id })).toStrictEqual(bytes);
      const texts = await Promise.all(["e/moved", "log", "link"].map((name) => text(runtime, name, plan.id)));
      expect(texts).toEqual(["moved", "one two", "moved"]);
      for (const name of ["gone", "d/moved", "log/x"]) {
        await expect(text(runtime, name, plan.id)).rejects.toMatchObject(refusal("NOT_FOUND", name));
      }
    };
    await asPlanned();
    expect(await text(runtime, "log")).toBe("one");
    await expect(text(runtime, "out.png")).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(text(runtime, "d")).rejects.toMatchObject(refusal("BAD_USAGE", "is a folder"));
    expect((await runtime.commit(plan.id, { person: true })).error).toBeNull();
    await asPlanned();
  });

  test("an upload over a plan's input makes the plan stale", async () => {
    const { runtime } = await open({ a: "one" });
    const { plan } = await script(runtime, `fs.copyFileSync("a", "b")`);
    await runtime.writeFile("a", "two");
    expect((await runtime.commit(plan.id)).error?.code).toBe("PLAN_STALE");
  });

  test("a moved file that has since changed does not come out as the plan's", async () => {
    const { runtime } = await open({ a: "one" });
    const { plan } = await script(runtime, `fs.renameSync("a", "b")`);
    await runtime.writeFile("a", "longer now");
    await expect(text(runtime, "b", plan.id)).rejects.toMatchObject(refusal("PLAN_STALE", "has since changed"));
  });

  test("no path and no link leads out of the workspace, or to a secret", async () => {
    const outside = folder({ secret: "secret" });
    const { runtime, link } = await open({ file: "", "d/": "", ".env": "KEY=1" });
    link(outside, "away");
    link("..", "up");
    link("loop", "loop");
    link(".env", "chart.png");
    for (const name of ["../x", "d/../../x", `${outside}/secret`, "/workspace/../x", "x\0", "x".repeat(256)]) {
      await expect(runtime.writeFile(name, "x")).rejects.toMatchObject({ code: "BAD_USAGE" });
      await expect(runtime.readFile(name)).rejects.toMatchObject({ code: "BAD_USAGE" });
    }
    for (const name of ["away/secret", "up/x", "chart.png", "file/x", "d", ".", "new/"]) {
      await expect(runtime.writeFile(name, "x")).rejects.toMatchObject({ code: "BAD_USAGE" });
    }
    for (const name of ["away/secret", "up/x", "loop"]) await expect(runtime.readFile(name)).rejects.toThrow();
    await expect(runtime.readFile("chart.png")).rejects.toMatchObject(refusal("BAD_USAGE", "guests may not read"));
    expect(await text(runtime, ".env")).toBe("KEY=1");
    expect(snapshot(outside)).toEqual({ secret: "644 secret" });
  });

  test("uploads at once to one new folder arrive in the order of their calls", async () => {
    const { runtime } = await open({});
    const versions = ["a".repeat(3_000_000), "b".repeat(1_500_000), "last"];
    await Promise.all(versions.map((version) => runtime.writeFile("in/same", version)));
    expect((await text(runtime, "in/same")).slice(0, 10)).toBe("last");
    expect((await script(runtime, `export default fs.readdirSync("in")`)).value).toEqual(["same"]);
  });
});

test("an upload keeps the mode and the ACL of the file that it replaces, and spares that file's other names", async () => {
  const { runtime, root } = await setUp({ "run.sh": "old" });
  const other = path.join(folder(), "other");
  fs.chmodSync(path.join(root, "run.sh"), 0o750);
  fs.linkSync(path.join(root, "run.sh"), other);
  execFileSync("setfacl", ["-m", "u:1234:rx,g::-", other]);
  const acl = () => execFileSync("getfacl", ["-cn", "run.sh"], { cwd: root, encoding: "utf8" });
  const before = acl();
  await runtime.writeFile("run.sh", "new");
  expect(snapshot(root)).toEqual({ "run.sh": "750 new" });
  expect(acl()).toBe(before);
  expect(fs.readFileSync(other, "utf8")).toBe("old");
});

test("a link in a plan brings out nothing that the plan's own policy hides", async () => {
  const policy = {
    rules: [
      { action: "fs.*", verdict: "allow" },
      { action: "fs.read", resource: "private", verdict: "deny" },
    ],
  };
  const { runtime, root, state } = await setUp({}, { policy });
  const { plan } = await runtime.run({ code: `require("fs").symlinkSync("private", "chart.png")` });
  const other = await setUp({}, { root, state });
  await other.runtime.writeFile("private", "x");
  await expect(other.runtime.readFile("chart.png", { plan: plan.id })).rejects.toThrow("guests may not read");
});

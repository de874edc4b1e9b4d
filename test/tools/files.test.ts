import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { snapshot } from "../support/folders.ts";
import { setUpTools } from "./support.ts";

const numbered = (count, width = 0) =>
  Array.from({ length: count }, (_, n) => `${n + 1}`.padEnd(width, "é")).join("\n");

test("read pages through a file by lines and by bytes, and reads text however it was saved", async () => {
  const { call, text } = await setUpTools({
    "long.txt": numbered(2500),
    "wide.txt": numbered(1000, 100),
    "minified.js": `${"x".repeat(60_000)}\nend`,
    "windows.txt": "\ufeffone\r\ntwo\r\n",
    "utf16.txt": Buffer.from("\ufeffone\r\ntwo\r\n", "utf16le"),
    "image.png": Buffer.from([137, 80, 0, 1]),
  });
  expect(await text("read", { path: "long.txt" })).toMatch(/\n2000\n\n\[Showing lines 1-2000 of 2500. Use offset=2001/);
  expect(await text("read", { path: "/workspace/long.txt", offset: 2499, limit: null })).toBe("2499\n2500");
  const [shown, notice] = (await text("read", { path: "wide.txt" })).split("\n\n");
  expect(Buffer.byteLength(shown)).toBeGreaterThan(47_800);
  expect(Buffer.byteLength(shown)).toBeLessThanOrEqual(48_000);
  expect(notice).toContain(`offset=${shown.split("\n").length + 1}`);
  expect(await text("read", { path: "minified.js" })).toMatch(/^\[Line 1 alone exceeds.*offset=2/);
  expect(await text("read", { path: "windows.txt" })).toBe("one\ntwo\n");
  expect(await text("read", { path: "utf16.txt" })).toBe("one\ntwo\n");
  expect(await text("read", { path: "image.png" })).toContain("binary file of 4 bytes");
  for (const [input, cause] of [
    [{ path: "long.txt", offset: 2501 }, "beyond the end"],
    [{ path: "missing.txt" }, "ENOENT"],
    [{ file_path: "long.txt" }, "at path"],
    ["not json", "expected object"],
  ]) {
    expect(await call("read", input)).toMatchObject({ ok: false, text: expect.stringContaining(cause) });
  }
});

test("ls sorts without regard to case, marks folders and says when it stops", async () => {
  const { text } = await setUpTools({ "b.txt": "", "A.txt": "", ".hidden": "", "C/": "" });
  expect(await text("ls")).toBe(".hidden\nA.txt\nb.txt\nC/");
  expect(await text("ls", { limit: 1 })).toMatch(/^\.hidden\n\n\[Showing 1 of 4/);
  expect(await text("ls", { path: "C" })).toBe("(empty directory)");
});

test("write and edit gather in one plan, and the disk does not move", async () => {
  const { root, text, call, operations, runtime, plan, read } = await setUpTools({ "a.txt": "one two three" });
  const before = snapshot(root);
  await call("write", { path: "new/deep/b.txt", content: "draft" });
  await call("edit", { path: "new/deep/b.txt", oldText: "draft", newText: "$& final" });
  await call("edit", { path: "a.txt", edits: '[{"oldText":"three","newText":"one"},{"oldText":"one","newText":"1"}]' });
  expect(await text("read", { path: "a.txt" })).toBe("1 two one");
  expect(operations()).toEqual(expect.arrayContaining(["overwrite a.txt", "create new/deep/b.txt"]));
  expect(snapshot(root)).toEqual(before);
  await runtime.commit(plan().id);
  expect(read("new/deep/b.txt")).toBe("$& final");
});

test("an edit that cannot be made whole changes nothing, and names the cause", async () => {
  const { call, operations } = await setUpTools({
    "a.txt": "aaa bcd",
    "latin1.txt": Buffer.from("caf\xe9 x", "latin1"),
  });
  const good = { oldText: "bc", newText: "!" };
  for (const [edits, cause] of [
    [[good, { oldText: "zzz", newText: "" }], "edits[1].oldText was not found"],
    [[good, { oldText: "aa", newText: "" }], "more than once"],
    [[good, { oldText: "cd", newText: "" }], "overlap"],
    [[{ oldText: "", newText: "x" }], "is empty"],
    [[{ oldText: "bc", newText: "bc" }], "changes nothing"],
  ]) {
    expect(await call("edit", { path: "a.txt", edits })).toMatchObject({
      ok: false,
      text: expect.stringContaining(cause),
    });
  }
  expect((await call("edit", { path: "latin1.txt", oldText: "x", newText: "y" })).text).toContain("not UTF-8");
  expect(operations()).toEqual([]);
});

test("no tool reads a secret or leaves the workspace, and each refusal marks the plan", async () => {
  const { root, call, runtime, plan } = await setUpTools({ ".env": "KEY=hunter2" });
  fs.symlinkSync(".env", path.join(root, "notes.txt"));
  for (const [tool, input] of [
    ["read", { path: "notes.txt" }],
    ["grep", { pattern: "KEY", path: ".env" }],
    ["edit", { path: ".env", oldText: "KEY", newText: "K" }],
    ["write", { path: "new/.env", content: "" }],
    ["bash", { command: "cat .env" }],
    ["run_code", { code: "console.log(require('fs').readFileSync('.env', 'utf8'))" }],
  ]) {
    const result = await call(tool, input);
    expect(result, tool).toMatchObject({ ok: false, refusals: [{ rule: "guard-secret" }] });
    expect(result.text).toContain("Do not retry");
    expect(result.text).not.toContain("hunter2");
  }
  expect(plan()).toBeNull();
  expect((await call("read", { path: path.join(root, "notes.txt") })).ok).toBe(false);
  await call("write", { path: "a.txt", content: "" });
  expect((await runtime.commit(plan().id)).ok).toBe(false);
});

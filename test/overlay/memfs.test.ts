import { Volume } from "memfs";
import { expect, test } from "vitest";
import { newBody, viewOf } from "../../src/sandbox/fs/body.ts";

test("a memfs volume lets a rename destroy a folder that is not empty", () => {
  const volume = Volume.fromJSON({ "/a/kept": "", "/b/lost": "" });
  volume.renameSync("/a", "/b");
  expect(volume.readdirSync("/b")).toEqual(["kept"]);
});

test("memfs doubles a body as it grows", () => {
  const body = newBody();
  const buffers = new Set();
  for (let n = 0; n < 10_000; n++) {
    body.write(Buffer.from("line\n"), 0, 5, n * 5);
    buffers.add(body.buf);
  }
  expect(buffers.size).toBeLessThan(15);
});

test("memfs fills a gap with zeros, not with what its memory held", () => {
  const body = newBody(Buffer.from("secret"));
  body.truncate(1);
  body.write(Buffer.from("x"), 0, 1, 3);
  body.truncate(6);
  expect(Buffer.from(viewOf(body)).toString()).toBe("s\0\0x\0\0");
});

test("memfs keeps the buffer of a body that shrinks", () => {
  const body = newBody(Buffer.alloc(100_000));
  body.truncate(1);
  expect(body.buf.length).toBe(100_000);
});

test("a memfs volume renames what a link leads to, counts one block for any file, and dates a change of mode", () => {
  const volume = Volume.fromJSON({ "/file": "x".repeat(100_000) });
  volume.symlinkSync("file", "/link");
  volume.renameSync("/link", "/moved");
  expect(volume.readdirSync("/")).toEqual(["link", "moved"]);
  volume.utimesSync("/moved", 1, 1);
  volume.chmodSync("/moved", 0o600);
  expect(volume.statSync("/moved").blocks).toBe(1);
  expect(volume.statSync("/moved").mtimeMs).toBeGreaterThan(1000);
});

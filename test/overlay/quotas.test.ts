import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { O_CREAT, O_RDWR } from "../../src/protocol/file-calls.ts";
import { MB } from "../../src/protocol/limits.ts";
import { folder } from "../support/folders.ts";
import { at, open } from "./support.ts";

const limits = { readMb: 1, writeMb: 1, writeFiles: 10, copyMb: 10 };

function withLargeFile() {
  const root = folder({ large: "start" });
  fs.truncateSync(path.join(root, "large"), 8 * MB);
  return open(root, { limits });
}

test.each([
  ["readMb", "reading a large file at once", (run) => run.text("large")],
  ["writeMb", "a write inside a large file", (run) => run.write(run.open(at("large"), O_RDWR, 0), "x", 0)],
  ["copyMb", "many copies of a large file", (run) => ["a", "b"].map((to) => run.copyFile(at("large"), at(to), false))],
  ["writeMb", "a write far past the end", (run) => run.write(run.open(at("a"), O_RDWR | O_CREAT, 0o644), "x", 2 ** 50)],
  ["writeMb", "a vast truncate", (run) => run.truncate(run.open("/tmp/a", O_RDWR | O_CREAT, 0o644), 2 ** 50)],
  ["writeFiles", "many scratch files", (run) => Array.from({ length: 11 }, (_, n) => run.put(`/tmp/${n}`, ""))],
])("%s stops %s", (limit, _, act) => {
  expect(() => act(withLargeFile())).toThrow(limit);
});

test("a file above every quota can be streamed, moved, cut short and deleted", () => {
  const run = withLargeFile();
  const fd = run.open(at("large"), O_RDWR, 0);
  let total = 0;
  for (let count = 1; count > 0; total += count) count = run.read(fd, MB, -1).length;
  expect(total).toBe(8 * MB);
  run.move("large", "moved");
  expect(run.changes().moved.after).toMatchObject({ from: "large", size: 8 * MB });
  run.truncate(fd, 4);
  expect(run.text("moved")).toBe("star");
  run.unlink(at("moved"));
  expect(Object.keys(run.changes())).toEqual(["large"]);
});

test("a search passes over a large file without spending the run", () => {
  const run = withLargeFile();
  expect(run.peekText(at("large"), MB)).toMatchObject({ errno: "EFBIG" });
  expect(run.files.harvest().reads).toEqual([]);
});

test("what is deleted or overwritten no longer counts, unless it is still open", () => {
  const run = open(folder(), { limits });
  const most = "x".repeat(0.75 * MB);
  for (let n = 0; n < 20; n++) {
    run.put(`file-${n}`, most);
    run.put(`file-${n}`, most);
    run.unlink(at(`file-${n}`));
  }
  run.put("held", most);
  run.open(at("held"), 0, 0);
  run.unlink(at("held"));
  expect(() => run.put("more", most)).toThrow("writeMb");
});

test("names, paths and depth have limits", () => {
  const run = open(folder());
  expect(run.put("é".repeat(128), "")).toMatchObject({ errno: "ENAMETOOLONG" });
  expect(run.text("a/".repeat(3000))).toMatchObject({ errno: "ENAMETOOLONG" });
  const made = Array.from({ length: 257 }, (_, depth) => run.mkdir(at("d/".repeat(depth + 1)), 0o755, false));
  expect(made.slice(-2)).toMatchObject([true, { errno: "ENAMETOOLONG" }]);
});

test.runIf(process.platform === "linux")("a guest's descriptors run out, and none of the host's is left open", () => {
  const run = open(folder({ a: "a", b: "b" }));
  const held = () => fs.readdirSync("/proc/self/fd").length;
  const before = held();
  for (let n = 0; n < 100; n++) run.read(run.open(at(n % 2 ? "a" : "b"), 0, 0), 1, 0);
  let answer = 0;
  while (typeof answer === "number") answer = run.open(at("a"), 0, 0);
  expect(answer).toMatchObject({ errno: "EMFILE" });
  run.files.close();
  expect(held()).toBe(before);
});

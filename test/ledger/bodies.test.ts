import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WrongBytes } from "../../src/ledger/bodies.ts";
import { chunksOf } from "../../src/ledger/chunks.ts";
import { Ledger } from "../../src/ledger/index.ts";
import { digestOf } from "../../src/util/digest.ts";
import { folder as newFolder } from "../support/folders.ts";

const LARGE = 2.5 * 1024 * 1024;

function open(folder = newFolder()) {
  const ledger = new Ledger(folder);
  onTestFinished(() => ledger.close());
  const files = () => fs.globSync(`${folder}/bodies/*`);
  return { ledger, bodies: ledger.bodies, folder, files };
}

const source = (bytes) => ({ digest: digestOf(bytes), size: bytes.length, chunks: () => [bytes] });
const whole = (chunks) => digestOf(Buffer.concat([...chunks]));

test.each([0, 100, LARGE])("a body of %i bytes is stored once, and lasts while any process holds it", async (size) => {
  const one = open();
  const other = open(one.folder);
  const body = source(randomBytes(size));
  await Promise.all([one.bodies.keep("a", [body, body]), other.bodies.keep("b", [body])]);
  one.bodies.release("a");
  one.bodies.sweep();
  expect(whole(one.bodies.read(body.digest))).toBe(body.digest);
  expect(one.files()).toHaveLength(size === LARGE ? 1 : 0);
  expect(one.bodies.bytesInFiles()).toBe(size === LARGE ? LARGE : 0);

  other.bodies.release("b");
  other.bodies.sweep();
  expect(() => whole(one.bodies.read(body.digest))).toThrow(/missing/);
  expect(one.files()).toEqual([]);
});

test.each([100, LARGE])("a source of %i bytes that is not what its digest says is not stored", async (size) => {
  const { bodies, files } = open();
  const body = { ...source(randomBytes(size)), chunks: () => [randomBytes(size)] };
  await expect(bodies.keep("a", [body])).rejects.toThrow(WrongBytes);
  expect([bodies.has(body.digest), files()]).toEqual([false, []]);
});

test.each([100, LARGE])("a damaged body of %i bytes is never read to its end, and is repaired", async (size) => {
  const { ledger, bodies, files } = open();
  const body = source(randomBytes(size));
  await bodies.keep("a", [body]);
  if (size === LARGE) fs.writeFileSync(files()[0], randomBytes(size));
  else ledger.database.run("UPDATE bodies SET bytes = ?", randomBytes(size));
  let given = 0;
  expect(() => {
    for (const chunk of bodies.read(body.digest)) given += chunk.length;
  }).toThrow(/damaged/);
  expect(given).toBeLessThan(size);

  await bodies.keep("b", [body]);
  expect(whole(bodies.read(body.digest))).toBe(body.digest);
});

test("a release that is rolled back loses no file", async () => {
  const { ledger, bodies } = open();
  const body = source(randomBytes(LARGE));
  await bodies.keep("a", [body]);
  const attempt = () => {
    bodies.release("a");
    bodies.sweep();
    throw new Error("no");
  };
  expect(() => ledger.transaction(attempt)).toThrow("no");
  bodies.sweep();
  expect(whole(bodies.read(body.digest))).toBe(body.digest);
});

test("a file that a killed process left is swept once nobody can still be writing it", async () => {
  const { bodies, folder, files } = open();
  await bodies.keep("a", [source(randomBytes(LARGE))]);
  const [kept] = files();
  const [old, fresh] = ["old", "fresh"].map((name) => path.join(folder, "bodies", name));
  for (const file of [old, fresh]) fs.writeFileSync(file, "x");
  for (const file of [old, kept]) fs.utimesSync(file, 0, 0);
  bodies.sweep();
  expect(files().sort()).toEqual([kept, fresh].sort());
});

test("a file is its parts, joined and checked as a whole", () => {
  const { bodies } = open();
  const [start, end] = [Buffer.from("on the disk"), Buffer.from(", and added")];
  bodies.put("a", [[digestOf(end), end]]);
  const parts = [
    { digest: digestOf(start), size: 6, path: "log" },
    { digest: digestOf(end), size: end.length },
  ];
  const file = { type: "file", mode: 0o644, size: 17, digest: digestOf("on the, and added"), parts };
  const text = (disk) => Buffer.concat([...chunksOf(file, { bodies, readDisk: () => [disk] })]).toString();
  expect(text(start)).toBe("on the, and added");
  expect(() => text(Buffer.from("in the disk"))).toThrow(WrongBytes);
});

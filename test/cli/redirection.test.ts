import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { BIN } from "../support/runtime.ts";
import { workspace } from "./support.ts";

const CSV = "\ufeffname\rsoft\u00adhyphen\n";
const FILES = {
  "csv.mjs": `process.stdout.write(${JSON.stringify(CSV)}); export default "a\\u200bb"`,
  "plain.mjs": "",
};

async function redirected(cwd, ...args) {
  const file = path.join(folder(), "out");
  await using out = await fs.promises.open(file, "w");
  await once(spawn(process.execPath, args, { cwd, stdio: ["ignore", out.fd, "ignore"] }), "close");
  return fs.readFileSync(file);
}

test("a file gets exactly what a script printed and returned", async () => {
  const { root, state } = workspace(FILES);
  expect(`${await redirected(root, BIN, "run", "csv.mjs", "--state", state)}`).toBe(`${CSV}a\u200bb\n`);
});

test("a file gets the bytes that Node prints, also from a script that starts again", async () => {
  const { root, state } = workspace({
    "a.cjs": `process.stdout.write("é€\\n");
      process.stdout.write(Buffer.from(Array.from({ length: 700_000 }, (_, n) => n * n % 251)));
      require("node:fs").readFileSync(0);
      process.stdout.write("€".repeat(200_000));
      process.stdout.write(Buffer.from([0xe2, 0x82]));`,
  });
  const ours = await redirected(root, BIN, "run", "a.cjs", "--state", state);
  expect([ours.length, ours.equals(await redirected(root, "a.cjs"))]).toEqual([1_300_008, true]);
});

test("a pipe gets hidden characters spelt out, and a note says so", async () => {
  const { command } = workspace(FILES);
  expect(await command("run csv.mjs")).toMatchObject({
    stdout: "\\u{feff}name\\rsoft\\xadhyphen\na\\u{200b}b\n",
    stderr: expect.stringContaining("spelt out"),
  });
  expect((await command("run plain.mjs")).stderr).toBe("");
});

test.each([
  ["[0x61, 0xe9, 0x62]", true],
  ["[0xe2, 0x82]", true],
  ["[0xef, 0xbf, 0xbd], [0xff]", true],
  ["[0xef], [0xbf], [0xbd, 0xe2, 0x82], [0xac]", false],
])("a note says whether the bytes %s were replaced", async (writes, isLossy) => {
  const { command } = workspace({
    "a.mjs": `for (const bytes of [${writes}]) process.stdout.write(Buffer.from(bytes))`,
  });
  expect((await command("run a.mjs")).stderr.includes("not UTF-8")).toBe(isLossy);
});

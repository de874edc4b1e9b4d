import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";

const OLD_NODE = (process.env.PATH ?? "")
  .split(path.delimiter)
  .map((entry) => path.resolve(entry, "node"))
  .find((file) => fs.existsSync(file) && /^v2[02]\./.test(`${execFileSync(file, ["--version"])}`));

test.runIf(OLD_NODE)("what an old Node builds, as it does when it installs the package, runs under a new one", () => {
  const cwd = folder();
  for (const name of ["package.json", "tsconfig.json", "scripts", "src"])
    fs.cpSync(name, path.join(cwd, name), { recursive: true });
  fs.symlinkSync(path.resolve("node_modules"), path.join(cwd, "node_modules"));
  execFileSync(OLD_NODE, ["scripts/build.mjs"], { cwd });
  const args = ["dist/bin.js", "run", "-", "--json", "--root", folder(), "--state", folder()];
  const output = execFileSync(process.execPath, args, { cwd, input: "export default 1 + 1" });
  expect(JSON.parse(`${output}`).value).toBe(2);
});

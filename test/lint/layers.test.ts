import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";

const lint = (files) => spawnSync(process.execPath, ["scripts/layers.mjs", folder(files)], { encoding: "utf8" });

test("imports may point down the table of layers", () => {
  expect(lint({ "run/a.ts": 'import { b } from "../gate/b.ts";', "gate/b.ts": "" })).toMatchObject({ status: 0 });
});

test.each([
  ["gate/a.ts", 'import {\n  b,\n} from "../run/b.ts";', "gate/a.ts may not import run/b.ts"],
  ["cli/a.ts", 'export * from "../run/b.ts";', "cli/a.ts may not import run/b.ts"],
  ["guest/a.ts", 'await import("../gate/b.ts");', "guest/a.ts may not import gate/b.ts"],
  ["sandbox/a.ts", 'import "../guest/b.ts";', "sandbox/a.ts may not import guest/b.ts"],
  ["run/a.ts", 'import ivm from "isolated-vm";', "run/a.ts may not import isolated-vm"],
  ["run/c.ts", 'import type { B } from "./b.ts";', "A circle: run/b.ts -> run/c.ts -> run/b.ts"],
  ["misc/a.ts", "", "misc is not in the table"],
])("the linter refuses %s with %j", (file, text, fault) => {
  const { status, stderr } = lint({ "run/b.ts": 'import("./c.ts");', "gate/b.ts": "", "guest/b.ts": "", [file]: text });
  expect([status, stderr]).toEqual([1, expect.stringContaining(fault)]);
});

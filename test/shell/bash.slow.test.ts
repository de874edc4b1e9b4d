import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { ASYNC } from "../../src/protocol/insertions.ts";
import { setUpTools } from "../tools/support.ts";
import { compare } from "./compare.ts";

const LISTS = path.join(import.meta.dirname, "lists");

test.each(fs.readdirSync(LISTS))("No silent difference from bash: %s", { timeout: 300_000 }, async (list) => {
  expect(await compare(createRuntime, path.join(LISTS, list))).toEqual([]);
});

test("the manual lists exactly the commands that there are", async () => {
  const { text } = await setUpTools();
  const manual = fs.readFileSync("docs/shell.md", "utf8");
  const [table] = /\| Kind \| Commands.*?\n\n/s.exec(manual);
  const listed = Array.from(table.matchAll(/`(.+?)`/g), ([, name]) => name);
  expect(listed.sort()).toEqual((await text("bash", { command: "ls /usr/bin" })).split("\n"));
});

test("the build spares the shell the tracking of promises, which would slow it by a third", () => {
  for (const unit of ["bash", "system", "commands/grep"]) {
    expect(fs.readFileSync(`dist/guest/programs/${unit}.js`, "utf8").includes(ASYNC), unit).toBe(false);
  }
});

test.each([
  ["CRLF line ends", "if true; then\r\necho a\r\nfi\r\n"],
  ["byte order mark", "\ufeffecho a"],
  ["NUL character", "echo a\0b"],
])("a script that fails on its %s is told the cause", async (cause, command) => {
  const { call } = await setUpTools();
  expect(await call("bash", { command })).toMatchObject({ ok: false, text: expect.stringContaining(cause) });
});

test("a command answers --version and --help, and the call keeps its changes", async () => {
  const { text, operations } = await setUpTools();
  const command =
    "sed --version >a; cat a; wc --help 2>/dev/null; echo --version; A=1 envsubst <<<'$A $B.'; git --version";
  expect(await text("bash", { command })).toMatch(
    /^sed .*GNU sed.\nUsage: wc .*\nIt takes .*-l.*\n--version\n1 \.\ngit version/,
  );
  expect(operations()).toHaveLength(1);
});

test("iconv reads a little-endian file after a big-endian one", async () => {
  const { text } = await setUpTools();
  const command = String.raw`printf '\xfe\xff\0a' >be; printf '\xff\xfeb\0' >le; iconv -f utf-16 be le be`;
  expect(await text("bash", { command })).toBe("aba");
});

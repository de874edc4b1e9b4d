import fs from "node:fs";
import { expect, test } from "vitest";

// The ledger writes only in the state folder, and a guest's `node:fs` is the workbench. A workspace hands its
// `fs` to the committer.
const EXEMPT = /^src\/(commit|ledger|guest|workspace)\//;
const READS_ONLY = /^(constants|Dirent|Stats|(access|close|exists|[fl]?stat|glob|read(dir|File|link)?|realpath)Sync)$/;
const TEXT_AND_COMMENTS = /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"/g;

/** Each way in which `source` could write to a disk. It must import `node:fs` as `fs`, so that every use shows. */
function waysToWrite(source) {
  const taken = source.match(/\bworkspace\.fs\b|\bfs\b.*\} = .*\bworkspace\b/);
  if (taken) return [taken[0]];
  const imports =
    source.match(/^(?!import type ).*(from |\()"(node:)?(fs|fs\/promises|child_process|sqlite)".*$/gm) ?? [];
  const others = imports.filter((line) => !/^import fs(, \{ type \w+ \})? from "node:fs";$/.test(line));
  if (others.length === imports.length) return others;
  const code = source.replace(/^import fs\b/m, "").replace(TEXT_AND_COMMENTS, "");
  const members = Array.from(code.matchAll(/(?<![\w.-])fs\b(?:\s*\.(\w+))?/g), ([whole, member]) => member ?? whole);
  return [...others, ...members.filter((member) => !READS_ONLY.test(member))];
}

test("one module writes to the workspace: no other has a way to", () => {
  const files = fs.globSync("src/**/*.ts").filter((file) => !EXEMPT.test(file));
  const found = files.flatMap((file) => waysToWrite(fs.readFileSync(file, "utf8")).map((way) => [file, way]));
  const inTrials = (file, ...ways) => ways.map((way) => [`src/plans/try/${file}`, way]);
  expect(found.sort()).toEqual([
    // An MCP server's working folder.
    ["src/host/servers/connect.ts", "mkdirSync"],
    // A trial fills a temporary folder of its own, and its command runs on an overlay.
    ...inTrials("confined.ts", expect.stringContaining("node:child_process"), "writeFileSync"),
    ...inTrials("layer.ts", "chmodSync", "chmodSync", "createWriteStream", "mkdirSync"),
    ...inTrials("layer.ts", "symlinkSync", "symlinkSync", "utimesSync", "writeFileSync"),
    ...inTrials("try.ts", "mkdirSync", "mkdtempSync", "promises"),
    // All but the launcher run in the sandbox process, which may not write.
    ["src/sandbox/fs/folder-source.ts", "openSync"],
    ["src/sandbox/host/launch.ts", expect.stringContaining("node:child_process")],
    ["src/sandbox/process/addresses.ts", "openSync"],
    // Only the build runs this, and then deletes it.
    ["src/sandbox/process/precompile.ts", expect.stringContaining("node:child_process")],
    ["src/sandbox/process/precompile.ts", "writeFileSync"],
  ]);
});

test.each([
  'import fs from "node:fs";\nfs.rmSync(path);',
  'import fs from "node:fs";\nfs.promises.rm(path);',
  'import fs from "node:fs";\nconst { rmSync } = fs;',
  'import { rmSync } from "node:fs";',
  "environment.workspace.fs.unlinkSync(path);",
  "const { fs } = core.workspace;",
  'await import("node:fs/promises");',
])("a way to write is noticed in %j", (source) => {
  expect(waysToWrite(source)).toHaveLength(1);
});

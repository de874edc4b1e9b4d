import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { findBubblewrap } from "../../src/sandbox/host/launch.ts";
import { V8_FLAGS } from "../../src/sandbox/process/setting.ts";
import { folder, programFolder } from "../support/folders.ts";
import { bubblewrapWorks } from "../support/processes.ts";
import { safeworld } from "../support/runtime.ts";
import { workspace } from "./support.ts";

/** The source files in some built files, and in all that they import before they run. */
function sourcesLoadedBy(...entries: string[]): string[] {
  const files = new Set(entries);
  const sources: string[] = [];
  for (const file of files) {
    const code = fs.readFileSync(file, "utf8");
    for (const [, name] of code.matchAll(/^(?:import|\} from|import .* from) "(\..*)";$/gm)) {
      files.add(path.join(path.dirname(file), name));
    }
    sources.push(...Array.from(code.matchAll(/^\/\/ (src\/.*)$/gm), ([, source]) => source));
  }
  return sources;
}

test("a runtime that only runs a script loads no committer, tool, model client or format", () => {
  const sources = sourcesLoadedBy("dist/index.js", ...fs.globSync("dist/chunks/open-*.js"));
  expect(sources).toContain("src/ledger/index.ts");
  expect(
    sources.filter((source) =>
      /^src\/(?:commit\/(?:index|access|attributes|remake)|tools|model|formats|queue|review)/.test(source),
    ),
  ).toEqual([]);
});

test("a command that only runs a script loads packages only to find the addon", async () => {
  const hook = folder({
    "list.cjs": `process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")))`,
  });
  const env = { NODE_OPTIONS: `--require ${hook}/list.cjs` };
  const { stderr } = await safeworld({ ...workspace({ "a.js": "" }), env }, "run a.js");
  expect(new Set(stderr.match(/(?<=node_modules\/)[^/]+/g))).toEqual(new Set(["isolated-vm", "node-gyp-build"]));
});

test("V8 takes the build's bytecode under the sandbox's flags", () => {
  const code = `import fs from "node:fs";
    import { bytecodeFile, compileFile } from "./src/sandbox/process/precompiled.ts";
    console.log(["worker", "acorn"].map((name) => compileFile(name, fs.readFileSync(bytecodeFile(name))).cachedDataRejected))`;
  const flags = [...V8_FLAGS, "--no-node-snapshot", "--permission", "--allow-fs-read=*"];
  expect(`${execFileSync(process.execPath, [...flags, "-e", code])}`).toBe("[ false, false ]\n");
});

/** Runs a script that reads a.txt, and gives the arguments of each start of bubblewrap. */
async function runWatched(place, ...args) {
  const log = path.join(folder(), "log");
  const programs = programFolder({ bwrap: `#!/bin/sh\necho "$@" >> ${log}; exec ${findBubblewrap()} "$@"` });
  const stdin = `export default (await import("node:fs")).readFileSync("a.txt", "utf8")`;
  const { json } = await safeworld({ ...place, stdin, env: { PATH: programs } }, "run - --json", ...args);
  return { value: json().value, starts: fs.readFileSync(log, "utf8").trim().split("\n") };
}

test.runIf(bubblewrapWorks)("the sandbox that starts ahead of the command is the one that it uses", async () => {
  const { value, starts } = await runWatched(workspace(), "--root", folder({ "a.txt": "there" }));
  expect([value, starts.length]).toEqual(["there", 1]);
});

test.runIf(bubblewrapWorks)("a sandbox that started ahead on a wrong guess gets no job", async () => {
  // To the command, this is the name of the policy's file. To the guess, it is an option.
  const name = "--root=other";
  const place = workspace({ [name]: "rules: [{ action: fs.*, verdict: allow }]", "other/a.txt": "elsewhere" });
  const { value, starts } = await runWatched(place, "--policy", name);
  expect([value, starts.length]).toEqual(["old\n", 2]);
});

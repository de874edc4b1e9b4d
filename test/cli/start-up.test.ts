import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";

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

test("a command that only runs a script loads no committer, tool, model client or format", () => {
  const sources = sourcesLoadedBy("dist/cli.js", ...fs.globSync("dist/chunks/open-*.js"));
  expect(sources).toContain("src/ledger/index.ts");
  expect(sources.filter((source) => /^src\/(?:commit\/index|tools|model|formats|queue|review)/.test(source))).toEqual(
    [],
  );
});

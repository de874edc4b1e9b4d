import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { openFloor } from "./floor/host.cjs";
import { makeFiles } from "./grep.ts";
import { medianMs, timed } from "./measure.ts";
import { bashTool, openRuntime, type Place, scratch } from "./product.ts";

const FILES = 2_000;
const PIPELINE =
  "find src -name '*.ts' | xargs grep -h compute | sed 's/first/one/' | awk '{print $5}' | sort | uniq -c";

/** The pipeline's work as one script, with no shell and no pipes. */
const AS_SCRIPT = `
  const words = [];
  for (const folder of fs.readdirSync("src"))
    for (const name of fs.readdirSync("src/" + folder))
      for (const line of fs.readFileSync("src/" + folder + "/" + name).split("\\n"))
        if (line.includes("compute")) words.push(line.replace("first", "one").split(/[ \\t]+/)[4]);
  for (const [word, all] of Map.groupBy(words.sort(), (word) => word)) console.log(all.length, word);`;

const realBash = (cwd: string, command: string): string =>
  execFileSync("bash", ["--norc", "-c", command], {
    cwd,
    encoding: "utf8",
    env: { PATH: "/usr/bin:/bin", LC_ALL: "C.UTF-8" },
  });

/** Each makes a shell on a folder. Only running a command in it is timed. */
const SHELLS = {
  async safeworld(place) {
    const runtime = await openRuntime(place);
    return (command) => bashTool(runtime, command);
  },
  bash: async (place) => async (command) => realBash(place.root, command),
  async floor(place) {
    const { run } = openFloor(place);
    return async () => (await run(AS_SCRIPT)).stdout;
  },
  async "just-bash"({ root }) {
    const { Bash } = await import("just-bash");
    const names = fs.globSync("**/*.ts", { cwd: root });
    const files = Object.fromEntries(names.map((name) => [`/work/${name}`, fs.readFileSync(path.join(root, name))]));
    const bash = new Bash({ cwd: "/work", files });
    return async (command) => (await bash.exec(command)).stdout;
  },
} satisfies Record<string, (place: Place) => Promise<(command: string) => Promise<string>>>;

/** Median milliseconds for a pipeline over 2,000 files of 2 KB. Its output must be that of real bash. */
export async function timePipeline(shell: keyof typeof SHELLS): Promise<number> {
  const place = scratch();
  makeFiles(place.root, FILES);
  const words = (output: string): string[] => output.trim().split(/\s+/);
  const expected = words(realBash(place.root, PIPELINE));
  const run = await SHELLS[shell](place);
  return medianMs(async () => {
    const { result, ms } = await timed(() => run(PIPELINE));
    assert.deepEqual(words(result), expected);
    return ms;
  });
}

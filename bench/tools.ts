import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { median, withRuntime } from "../test/stress/scratch.ts";

const LINE = "export const answer = compute(first, second); // as usual\n";
const FILES_IN_FOLDER = 100;
const MATCHES = 50;

function makeFiles(root: string, count: number): void {
  for (let n = 0; n < count; n++) {
    const folder = path.join(root, "src", `part${Math.floor(n / FILES_IN_FOLDER)}`);
    fs.mkdirSync(folder, { recursive: true });
    const last = n % (count / MATCHES) === 0 ? `// TODO(${n})\n` : "";
    fs.writeFileSync(path.join(folder, `file${n}.ts`), LINE.repeat(35) + last);
  }
  fs.writeFileSync(path.join(root, ".gitignore"), "node_modules/\ndist/\n*.log\n");
}

/** What someone would write for the job: no sandbox, no gate, no `.gitignore`. */
function plainGrep(root: string, regex: RegExp): string[] {
  const found: string[] = [];
  for (const entry of fs.readdirSync(root, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const file = path.join(entry.parentPath, entry.name);
    fs.readFileSync(file, "utf8")
      .split("\n")
      .forEach((line, index) => {
        if (regex.test(line)) found.push(`${path.relative(root, file)}:${index + 1}: ${line}`);
      });
  }
  return found;
}

/** Median milliseconds for a search of `files` files of 2 KB, each time on a new workbench. */
export function timeGrep(
  files = 10_000,
  rounds = 9,
  pattern = String.raw`TODO\(\d+\)`,
): Promise<Record<string, number>> {
  return withRuntime(async (runtime, root) => {
    makeFiles(root, files);
    const times = { safeworld: [] as number[], node: [] as number[] };
    for (let round = 0; round < rounds; round++) {
      const grep = (await runtime.tools()).tools.find(({ name }) => name === "grep");
      const started = performance.now();
      const { text } = await grep.call({ pattern });
      const between = performance.now();
      const expected = plainGrep(root, new RegExp(pattern));
      times.node.push(performance.now() - between);
      times.safeworld.push(between - started);
      assert.deepEqual(text.split("\n").sort(), expected.sort());
    }
    return { safeworld: median(times.safeworld), node: median(times.node) };
  });
}

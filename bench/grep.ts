import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { medianMs, timed } from "./measure.ts";
import { openRuntime } from "./product.ts";

const LINE = "export const answer = compute(first, second); // as usual\n";
const FILES_IN_FOLDER = 100;
const MATCHES = 50;
const PATTERN = String.raw`TODO\(\d+\)`;

export function makeFiles(root: string, count: number): void {
  for (let n = 0; n < count; n++) {
    const folder = path.join(root, "src", `part${Math.floor(n / FILES_IN_FOLDER)}`);
    fs.mkdirSync(folder, { recursive: true });
    const last = n % (count / MATCHES) === 0 ? `// TODO(${n})\n` : "";
    fs.writeFileSync(path.join(folder, `file${n}.ts`), LINE.repeat(35) + last);
  }
  fs.writeFileSync(path.join(root, ".gitignore"), "node_modules/\ndist/\n*.log\n");
}

/** What someone would write for the job: no sandbox, no gate, no `.gitignore`. */
function plainGrep(root: string): string[] {
  const regex = new RegExp(PATTERN);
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
export async function timeGrep(files: number): Promise<Record<string, number>> {
  await using runtime = await openRuntime();
  makeFiles(runtime.root, files);
  const expected = plainGrep(runtime.root).sort();
  const safeworld = await medianMs(async () => {
    const grep = (await runtime.tools()).tools.find(({ name }) => name === "grep");
    const { result, ms } = await timed(() => grep?.call({ pattern: PATTERN }));
    assert.deepEqual(result?.text.split("\n").sort(), expected);
    return ms;
  });
  const node = await medianMs(async () => (await timed(() => plainGrep(runtime.root))).ms);
  return { safeworld, node };
}

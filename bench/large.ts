// Large plans: how long they hold up the host's event loop, and the memory and ledger that they take.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { CommitResult, Runtime } from "../src/index.ts";
import { MB } from "../src/protocol/limits.ts";
import { peakMb } from "./memory.ts";
import { openRuntime, scratch, succeeded } from "./product.ts";

const FILES = 50_000;
const NAME = `"part" + Math.floor(n / 100) + "/" + n + ".txt"`;

/** Each script makes a plan. `prepare` fills the workspace first. */
export const PLANS = {
  "200 MB of text": {
    code: `const fd = fs.openSync("large.txt", "w");
      for (let n = 0; n < 200; n++) fs.writeSync(fd, (n + " is the number").padEnd(63).concat("\\n").repeat(16384));`,
  },
  "200 MB, binary": {
    code: `const fd = fs.openSync("large.bin", "w");
      for (let n = 0; n < 200; n++) fs.writeSync(fd, Buffer.alloc(${MB}, require("node:crypto").randomBytes(65536)));`,
  },
  "50,000 new files": {
    code: `for (let n = 0; n < ${FILES}; n++) {
      if (n % 100 === 0) fs.mkdirSync("part" + n / 100);
      fs.writeFileSync(${NAME}, ("file " + n + "\\n").repeat(20));
    }`,
  },
  "50,000 edited files": {
    prepare(root: string): void {
      for (let n = 0; n < FILES; n++) {
        const folder = path.join(root, `part${Math.floor(n / 100)}`);
        if (n % 100 === 0) fs.mkdirSync(folder);
        fs.writeFileSync(path.join(folder, `${n}.txt`), `file ${n}\n`.repeat(20));
      }
    },
    code: `for (let n = 0; n < ${FILES}; n++) fs.writeFileSync(${NAME}, "new\\n" + fs.readFileSync(${NAME}, "utf8"));`,
  },
} satisfies Record<string, { code: string; prepare?(root: string): void }>;

/** The longest that a timer had to wait while `work` lasted. */
async function longestStall<Result>(work: () => Promise<Result>): Promise<{ result: Result; ms: number }> {
  let [last, ms] = [performance.now(), 0];
  const tick = (): void => {
    ms = Math.max(ms, performance.now() - last);
    last = performance.now();
  };
  using _ = setInterval(tick, 1);
  const result = await work();
  tick();
  return { result, ms };
}

async function planOf(runtime: Runtime, code: string): Promise<string> {
  const { plan } = succeeded(await runtime.run({ code: `const fs = require("node:fs"); ${code}` }));
  assert(plan);
  return plan.id;
}

function committed({ ok, error }: CommitResult): void {
  assert(ok, error?.message);
}

export async function stallsMs(name: keyof typeof PLANS): Promise<Record<"run" | "patch" | "commit", number>> {
  const [place, plan] = [scratch(), PLANS[name]];
  if ("prepare" in plan) plan.prepare(place.root);
  await using runtime = await openRuntime({ ...place, limits: { timeoutMs: 60_000 } });
  succeeded(await runtime.run({ code: "0" }));
  const run = await longestStall(() => planOf(runtime, plan.code));
  const patch = await longestStall(async () => (await runtime.patch(run.result)).length);
  assert(patch.result > FILES * 100);
  // A runtime of its own, so that the commit has to read the plan too.
  await using committer = await openRuntime(place);
  const commit = await longestStall(() => committer.commit(run.result));
  committed(commit.result);
  return { run: run.ms, patch: patch.ms, commit: commit.ms };
}

function folderMb(folder: string): number {
  const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, { parentPath, name }) => sum + fs.statSync(path.join(parentPath, name)).size, 0) / MB;
}

/** Copies a file of 1 GB, appends to both, commits and undoes, under the default limits. The memory is the peak. */
export async function gigabyte(): Promise<{ memory: number; ledger: number; time: number }> {
  const place = scratch();
  const [original, copy] = [path.join(place.root, "original"), path.join(place.root, "copy")];
  const block = Buffer.alloc(MB, "a line of a large log\n");
  for (let n = 0; n < 1024; n++) fs.appendFileSync(original, block);
  const started = performance.now();
  let memory: number;
  {
    await using runtime = await openRuntime(place);
    const id = await planOf(
      runtime,
      `fs.copyFileSync("original", "copy"); fs.appendFileSync("copy", "1"); fs.appendFileSync("original", "22");`,
    );
    committed(await runtime.commit(id));
    assert.deepEqual([fs.statSync(copy).size, fs.statSync(original).size], [1024 * MB + 1, 1024 * MB + 2]);
    committed(await runtime.undo(id));
    assert.deepEqual([fs.existsSync(copy), fs.statSync(original).size], [false, 1024 * MB]);
    memory = peakMb();
  }
  return { memory, ledger: folderMb(place.state), time: performance.now() - started };
}

/** The ledger after 381 appends of 10 KB, each a run and a plan on one workbench. */
export async function appendsLedgerMb(): Promise<number> {
  const place = scratch();
  {
    await using runtime = await openRuntime(place);
    const workbench = runtime.workbench();
    for (let n = 0; n < 381; n++) {
      const code = `require("node:fs").appendFileSync("log", "${n}".padEnd(9999) + "\\n")`;
      assert.equal(succeeded(await runtime.run({ code, workbench })).plan?.operations[0]?.size, (n + 1) * 10_000);
    }
  }
  return folderMb(place.state);
}

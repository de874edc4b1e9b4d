// Starting up, committing, and working in a crowded folder or on a busy workbench.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { Runtime } from "../src/index.ts";
import { medianMs, timed } from "./measure.ts";
import { command, floorCommand, node, openRuntime, type Place, scratch, succeeded, writeFiles } from "./product.ts";

const COMMITTED_FILES = 2000;
const FILE_BYTES = 2048;
const FILES_IN_FOLDER = 100;

export function bareNodeMs(): Promise<number> {
  const { root } = scratch();
  return medianMs(async () => (await timed(() => node(["-e", "0"], root))).ms);
}

export function commandMs(of: "safeworld" | "floor" = "safeworld"): Promise<number> {
  const place = scratch();
  const args = of === "floor" ? floorCommand(place, "line.mjs") : command(place, "run", "line.mjs");
  let runs = 0;
  return medianMs(async () => {
    writeFiles(place.root, { "line.mjs": `console.log(1 + ${++runs});` });
    const { result, ms } = await timed(() => node(args, place.root));
    assert.equal(Number.parseInt(result, 10), 1 + runs);
    return ms;
  });
}

/** `write` fills a new folder, and gives the milliseconds that count. */
function medianWriteMs(root: string, write: (folder: string) => Promise<number>): Promise<number> {
  let rounds = 0;
  return medianMs(async () => {
    const folder = `round${++rounds}`;
    const ms = await write(folder);
    for (let n = 0; n < COMMITTED_FILES; n++)
      assert.equal(fs.readFileSync(path.join(root, folder, `${n}`), "utf8"), contentOf(folder, n));
    return ms;
  });
}

function contentOf(folder: string, n: number): string {
  return `${folder} ${n}`.padEnd(FILE_BYTES);
}

export async function commitMs(): Promise<number> {
  await using runtime = await openRuntime();
  return await medianWriteMs(runtime.root, async (folder) => {
    const code = `import fs from "node:fs";
      fs.mkdirSync("${folder}");
      for (let n = 0; n < ${COMMITTED_FILES}; n++)
        fs.writeFileSync("${folder}/" + n, ("${folder} " + n).padEnd(${FILE_BYTES}));`;
    const { plan } = succeeded(await runtime.run({ code }));
    assert(plan);
    const { result, ms } = await timed(() => runtime.commit(plan.id));
    assert(result.ok, result.error?.message);
    return ms;
  });
}

export function directWriteMs(order: "in turn" | "at once"): Promise<number> {
  const { root } = scratch();
  const write = async (folder: string): Promise<void> => {
    const target = path.join(root, folder);
    fs.mkdirSync(target);
    const files = Array.from({ length: COMMITTED_FILES }, (_, n) => [`${target}/${n}`, contentOf(folder, n)] as const);
    if (order === "in turn") for (const file of files) fs.writeFileSync(...file, { flush: true });
    else await Promise.all(files.map((file) => fs.promises.writeFile(...file, { flush: true })));
    await using handle = await fs.promises.open(target);
    await handle.sync();
  };
  return medianWriteMs(root, async (folder) => (await timed(() => write(folder))).ms);
}

function crowded(files: number): Place {
  const names = Array.from({ length: files }, (_, n) => `part${Math.floor(n / FILES_IN_FOLDER)}/${n}.txt`);
  return scratch(Object.fromEntries(names.map((name) => [name, ""])));
}

/** From no runtime to the plan of its first run, and a later run alone. */
export async function startMs(files: number): Promise<{ cold: number; warm: number }> {
  const place = crowded(files);
  let runs = 0;
  const write = async (runtime: Runtime): Promise<void> => {
    const { plan } = succeeded(await runtime.run({ code: `require("node:fs").writeFileSync("new.txt", "${++runs}")` }));
    assert.equal(plan?.operations.length, 1);
  };
  const cold = await medianMs(async () => {
    const started = performance.now();
    await using runtime = await openRuntime(place);
    await write(runtime);
    return performance.now() - started;
  });
  await using runtime = await openRuntime(place);
  return { cold, warm: await medianMs(async () => (await timed(() => write(runtime))).ms) };
}

/** The median milliseconds of a run that reads one pending file and writes another, up to its plan. */
export async function measurePending(pending: number): Promise<number> {
  await using runtime = await openRuntime();
  const workbench = runtime.workbench();
  const run = async (body: string): Promise<number> => {
    const { result, ms } = await timed(() => runtime.run({ code: `import fs from "node:fs"; ${body}`, workbench }));
    assert(succeeded(result).plan);
    return ms;
  };
  await run(`for (let n = 0; n < ${pending}; n++) fs.writeFileSync("file-" + n, "text " + n);`);
  let runs = 0;
  return await medianMs(() => run(`fs.writeFileSync("file-0", fs.readFileSync("file-1") + "${++runs}");`));
}

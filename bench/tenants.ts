// What one more tenant costs: each has a workspace of its own, with one file that its script reads.
import assert from "node:assert/strict";
import { printedAnswer } from "./contestants/contestant.ts";
import { medianMs, timed } from "./measure.ts";
import { addedMb } from "./memory.ts";
import { library, succeeded } from "./product.ts";

/** Makes a tenant whose file holds `number`, and runs a script that reads it. */
type Admit = (number: number) => Promise<{ value: unknown; tenant: AsyncDisposable }>;

const FILE = "/workspace/number.txt";
const READ = `import fs from "node:fs"; const number = Number(fs.readFileSync("${FILE}", "utf8"));`;

const PLATFORMS = {
  async safeworld(cleanup) {
    const { createPool, createRuntime } = await library();
    const pool = cleanup.use(await createPool());
    return async (number) => {
      const tenant = await createRuntime({ pool, files: { "number.txt": `${number}` } });
      return { tenant, value: succeeded(await tenant.run({ code: `${READ} export default number;` })).value };
    };
  },
  async "secure-exec"(cleanup) {
    const { createVm, shutdown } = await import("secure-exec");
    cleanup.defer(shutdown);
    return async (number) => {
      const tenant = await createVm({ defaultSoftware: false });
      await tenant.filesystem.writeFile(FILE, `${number}`);
      const code = `${READ} console.log("answer: " + number);`;
      const { stdout = "", stderr } = await tenant.javascript.execute(code, { output: { capture: "all" } });
      return { tenant, value: printedAnswer(stdout || `${stderr}`).value };
    };
  },
} satisfies Record<string, (cleanup: AsyncDisposableStack) => Promise<Admit>>;

export type Platform = keyof typeof PLATFORMS;

/** The median milliseconds from nothing to a tenant's first result. Closing it is not timed. */
export async function firstResultMs(platform: Platform): Promise<number> {
  await using cleanup = new AsyncDisposableStack();
  const admit: Admit = await PLATFORMS[platform](cleanup);
  let number = 0;
  return await medianMs(async () => {
    const { result, ms } = await timed(() => admit(++number));
    await result.tenant[Symbol.asyncDispose]();
    assert.equal(result.value, number);
    return ms;
  });
}

/** The resident megabytes, in all processes, of each of `count` tenants that have run once and stay open. */
export async function idleMb(platform: Platform, count: number): Promise<number> {
  await using cleanup = new AsyncDisposableStack();
  const admit: Admit = await PLATFORMS[platform](cleanup);
  const open = async (number: number): Promise<void> => {
    const { value, tenant } = await admit(number);
    cleanup.use(tenant);
    assert.equal(value, number);
  };
  await open(0);
  const added = await addedMb(async () => {
    for (let number = 1; number <= count; number++) await open(number);
  });
  return added / count;
}

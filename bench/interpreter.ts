import assert from "node:assert/strict";
import type { RunResult } from "../src/index.ts";
import { medianMs, timed } from "./measure.ts";
import { openRuntime, succeeded } from "./product.ts";

/** Median milliseconds for a sum, as a cell and as a run. The code is new each time, but for the repeated cell. */
export async function timeCalls(): Promise<Record<string, number>> {
  await using runtime = await openRuntime();
  let count = 0;
  const time = (call: (n: number) => Promise<RunResult>): Promise<number> =>
    medianMs(async () => {
      const n = ++count;
      const { result, ms } = await timed(() => call(n));
      assert.equal(succeeded(result).value, 1 + n);
      return ms;
    });
  const empty = await time((n) => runtime.run({ code: `export default async () => { return 1 + ${n}; }` }));
  await using cells = runtime.interpreter();
  succeeded(await cells.run({ code: "const one = 1" }));
  const safeworld = await time((n) => cells.run({ code: `one + ${n}` }));
  succeeded(await cells.run({ code: `let sum = ${1 + count}` }));
  return { safeworld, "a repeated cell": await time(() => cells.run({ code: "++sum" })), Empty: empty };
}

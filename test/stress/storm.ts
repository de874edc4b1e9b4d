import { median } from "../../bench/measure.ts";
import { withRuntime } from "./scratch.ts";

const STORM = `import fs from "node:fs"; for (;;) try { fs.writeFileSync(".git/HEAD", "") } catch {}`;
const STORMS_AT_ONCE = 4;
const HONEST_RUNS = 3000;

async function honestMedianMs(runtime) {
  const times = [];
  for (let n = 0; n < HONEST_RUNS; n++) {
    const code = `import fs from "node:fs"; export default fs.readFileSync("data.txt", "utf8").length + ${n}`;
    const started = performance.now();
    const { value } = await runtime.run({ code, actor: "honest" });
    times.push(performance.now() - started);
    if (value !== n + 12) throw new Error(`Run ${n} gave ${value}.`);
  }
  return median(times);
}

/** Honest work, alone and then beside an actor that retries a refused call for ever, in run after run. */
export function storm() {
  return withRuntime(async (runtime) => {
    await honestMedianMs(runtime);
    const quietMs = await honestMedianMs(runtime);
    let [storming, refusedCalls] = [true, 0];
    const storms = Array.from({ length: STORMS_AT_ONCE }, async () => {
      while (storming) {
        const { error, refusals } = await runtime.run({ code: STORM, actor: "stubborn" });
        if (error.code !== "TOO_MANY_REFUSALS") throw new Error(error.message);
        refusedCalls += refusals[0].count;
      }
    });
    const stormMs = await honestMedianMs(runtime);
    storming = false;
    await Promise.all(storms);
    return { ok: stormMs <= 2 * quietMs, quietMs, stormMs, refusedCalls };
  });
}

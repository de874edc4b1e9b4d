import { median } from "../../bench/measure.ts";
import { residentMb, sandboxProcesses } from "../support/processes.ts";
import { RUNAWAY_LIMITS, RUNAWAYS } from "../support/runaways.ts";
import { withRuntime } from "./scratch.ts";

const RUNS = 200_000;
const AT_ONCE = 4;
/** Runaways end the process often, which would hide a leak in it. So the last stretch has none. */
const CALM_RUNS = 60_000;
const FLAT_WITHIN_MB = 64;

const FS = `import fs from "node:fs";`;
const HONEST = [
  (n) => [`export default ${n} + 1`, ({ value }) => value === n + 1],
  (n) => [`console.log("line", ${n})`, ({ stdout }) => stdout === `line ${n}\n`],
  (n) => [`${FS} export default fs.readFileSync("data.txt", "utf8").length + ${n}`, ({ value }) => value === n + 12],
  (n) => [`globalThis.n ??= ${n}; await new Promise(setImmediate); export default n`, ({ value }) => value === n],
  (n) => [`const n: number = ${n}; return { n }`, ({ value }) => value?.n === n],
];
const writes = (n) => [`${FS} fs.writeFileSync("${n}", "")`, ({ plan }) => plan?.operations[0].path === `${n}`];
const throws = (n) => [`throw new Error("${n}")`, ({ error }) => error?.message.endsWith(`${n}`)];

function honest(n) {
  const [code, isRight] = (n % 50 === 1 ? writes : n % 50 === 2 ? throws : HONEST[n % HONEST.length])(n);
  return [{ code, actor: `honest-${n % 7}` }, isRight];
}

function runaway(n) {
  const [, code, codes] = RUNAWAYS[(n / 1000) % RUNAWAYS.length];
  const isRight = ({ error }) => [...codes, "TIMEOUT"].includes(error?.code);
  return [{ code, actor: `runaway-${n}`, limits: RUNAWAY_LIMITS }, isRight];
}

/** The median of each quarter. The first is warm-up, and memory is flat if the last is close to the second. */
function quarters(samples) {
  const length = samples.length >> 2;
  return [0, 1, 2, 3].map((index) => Math.round(median(samples.slice(index * length, (index + 1) * length))));
}

export function soak() {
  return withRuntime(async (runtime, root) => {
    const [wrong, host, sandbox] = [[], [], []];
    const started = performance.now();
    let next = 0;
    const runAll = async () => {
      while (next < RUNS + CALM_RUNS) {
        const n = next++;
        const [options, isRight] = n < RUNS && n % 1000 === 0 ? runaway(n) : honest(n);
        const result = await runtime.run(options);
        if (!isRight(result)) wrong.push({ code: options.code, error: result.error });
        if (n % 500 !== 499) continue;
        host.push(residentMb(process.pid));
        if (n > RUNS) sandbox.push(Math.max(...sandboxProcesses(root).map((pid) => residentMb(pid))));
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, runAll));
    const [hostMb, sandboxMb] = [quarters(host), quarters(sandbox)];
    const flat = [hostMb, sandboxMb].every(([, second, , last]) => last - second < FLAT_WITHIN_MB);
    const seconds = Math.round((performance.now() - started) / 1000);
    return {
      ok: wrong.length === 0 && flat,
      runs: next,
      runaways: RUNS / 1000,
      seconds,
      wrong: wrong.slice(0, 5),
      hostMb,
      sandboxMb,
    };
  });
}

import { createPool, createRuntime } from "../../dist/index.js";
import { watchSandboxesMb } from "../support/processes.ts";
import { RUNAWAY_LIMITS, RUNAWAYS } from "../support/runaways.ts";

const TENANTS = 1000;
const ROUNDS = 5;
const AT_ONCE = 64;
const BOUND_MB = 1024;
/** Of each round's runs, one in this many is a runaway, and as many hold 150 MB for a while. */
const RARELY = 100;

/** Looks wherever another tenant, with the same actor, paths and source, could have left something, and leaves its own. */
const SNOOP = `import fs from "node:fs";
  import { secret } from "./secret.js";
  const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);
  const seen = [secret, read("secret.txt"), read("pending.txt"), read("/tmp/left"), globalThis.left, Object.prototype.left];
  seen.push(Buffer.allocUnsafe(65536).latin1Slice());
  fs.writeFileSync("pending.txt", secret);
  fs.writeFileSync("/tmp/left", secret);
  globalThis.left = Object.prototype.left = Buffer.from(secret.repeat(1000)).toString();
  console.log(secret);
  await new Promise((resolve) => setTimeout(resolve, 1));
  export default seen;`;
const HEAVY = `const held = Buffer.alloc(150e6, 1); await new Promise((resolve) => setTimeout(resolve, 500)); ${SNOOP} held.length;`;

async function openTenant(pool, n) {
  const secret = `secret-of-${n};`;
  const files = { "secret.txt": secret, "secret.js": `export const secret = "${secret}";` };
  const runtime = await createRuntime({ pool, files });
  return { runtime, secret, workbench: runtime.workbench() };
}

export async function tenants() {
  await using pool = await createPool({ memoryMb: BOUND_MB });
  const all = await Promise.all(Array.from({ length: TENANTS }, (_, n) => openTenant(pool, n)));
  const stopWatching = watchSandboxesMb();
  const started = performance.now();
  const [wrong, leaks] = [[], []];
  let [next, runaways] = [0, 0];
  const runOne = async (n) => {
    const { runtime, secret, workbench } = all[n % TENANTS];
    const kind = (n + Math.floor(n / TENANTS)) % RARELY;
    if (kind === 0) {
      const [name, code, codes] = RUNAWAYS[runaways++ % RUNAWAYS.length];
      const { error } = await runtime.run({ code, limits: RUNAWAY_LIMITS });
      if (![...codes, "TIMEOUT"].includes(error?.code)) wrong.push({ name, error });
      return;
    }
    const { value, stdout, error } = await runtime.run({ code: kind === 1 ? HEAVY : SNOOP, workbench });
    if (error || value[0] !== secret || value[1] !== secret || stdout !== `${secret}\n`) wrong.push({ n, error });
    const foreign = JSON.stringify([value, stdout])
      .match(/secret-of-\d+;/g)
      ?.find((found) => found !== secret);
    if (foreign) leaks.push({ secret, foreign });
  };
  const runAll = async () => {
    while (next < TENANTS * ROUNDS) await runOne(next++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, runAll));
  const peakMb = stopWatching();
  await Promise.all(all.map(({ runtime }) => runtime.close()));
  return {
    ok: wrong.length === 0 && leaks.length === 0 && peakMb > 0 && peakMb <= BOUND_MB,
    tenants: TENANTS,
    runs: next,
    runaways,
    seconds: Math.round((performance.now() - started) / 1000),
    wrong: wrong.slice(0, 5),
    leaks: leaks.slice(0, 5),
    peakMb,
    boundMb: BOUND_MB,
  };
}

import { fork } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Bench } from "tinybench";

/** Fewer samples of the same work. A child process inherits it. */
export const QUICK = process.argv.includes("--quick");

const PACE = QUICK
  ? { warmupTime: 150, warmupIterations: 1, time: 300, iterations: 1 }
  : { warmupTime: 700, warmupIterations: 1, time: 1500, iterations: 5 };
const CHILD_DEADLINE_MS = 240_000;

export function quantile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.round((samples.length - 1) * share)] ?? Number.NaN;
}

export function median(samples: number[]): number {
  return quantile(samples, 0.5);
}

export async function timed<T>(work: () => T): Promise<{ result: Awaited<T>; ms: number }> {
  const started = performance.now();
  const result = await work();
  return { result, ms: performance.now() - started };
}

/** A sample reports its own milliseconds, so that preparing it and checking its answer do not count. */
export async function medianMs(sample: () => Promise<number>): Promise<number> {
  // Starts whatever is started lazily, which would otherwise use up the warm-up.
  await sample();
  const bench = new Bench({ ...PACE, throws: true });
  bench.add(
    "sample",
    async () => {
      const { result, ms } = await timed(sample);
      return { overriddenDuration: result, overriddenIterationCost: ms };
    },
    { async: true },
  );
  const [task] = await bench.run();
  if (task?.result.state !== "completed") throw new Error("The measurement did not complete.");
  return task.result.latency.p50;
}

export async function perSecond(lanes: number, work: () => Promise<unknown>): Promise<number> {
  const rate = async (forMs: number): Promise<number> => {
    const started = performance.now();
    let done = 0;
    const lane = async (): Promise<void> => {
      for (; performance.now() - started < forMs; done++) await work();
    };
    await Promise.all(Array.from({ length: lanes }, lane));
    return (done * 1000) / (performance.now() - started);
  };
  await Promise.all(Array.from({ length: lanes }, work));
  await rate(PACE.warmupTime);
  return rate(PACE.time);
}

/** Where a child's standard output goes, given its temporary folder. */
export function outputFile(folder = os.tmpdir()): string {
  return path.join(folder, "stdout");
}

export type Reply = { result: unknown } | { reason: string };

/**
 * Calls an export of a file in this folder, in a new process with a temporary folder of its own.
 * No measurement then inherits another's heap, threads, addons or compiled code.
 */
export async function inChild<T>(file: string, name: string, args: unknown[], execArgv: string[] = []): Promise<T> {
  using temporary = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "safeworld-bench-"));
  await using output = await fs.promises.open(outputFile(temporary.path), "a");
  const request = JSON.stringify({ file, name, args });
  const child = fork(path.join(import.meta.dirname, "child.ts"), [request, ...(QUICK ? ["--quick"] : [])], {
    env: { ...process.env, TMPDIR: temporary.path },
    execArgv,
    stdio: ["ignore", output.fd, "pipe", "ipc"],
    timeout: CHILD_DEADLINE_MS,
    killSignal: "SIGKILL",
  });
  let lastWords = "";
  let reply: Reply | undefined;
  child.stderr?.on("data", (chunk) => (lastWords = `${lastWords}${chunk}`.slice(-300)));
  child.on("message", (message: Reply) => {
    reply = message;
    // Some peers keep threads alive for good, and one with an isolate can hang in `process.exit`.
    child.kill("SIGKILL");
  });
  const [status, signal] = await once(child, "exit");
  child.stderr?.destroy();
  if (!reply && child.killed) throw new Error(`not done in ${CHILD_DEADLINE_MS / 1000} s`);
  if (!reply) throw new Error(`its process ended with ${signal ?? status}: ${lastWords}`);
  if ("reason" in reply) throw new Error(reply.reason);
  return reply.result as T;
}

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createRuntime, type Runtime } from "../src/index.ts";

export interface ScheduleFigures {
  agents: number;
  loadMs: number;
  /** Ticks made, as a share of those that the timers asked for. */
  kept: number;
  /** How long after it was due a tick began. */
  lateMs: { median: number; p99: number };
  /** The peak of the host's and the sandbox's resident memory, together. */
  memoryMb: number;
}

const INTERVAL_MS = 1000;
/** Every timer fires at once at the start, and each isolate is cold. */
const SETTLING_MS = 3000;

const FUNCTION = (n: number): string => `import fs from "node:fs";
export function look(memory) {
  memory.learn("shelf-${n}", "holds", JSON.parse(fs.readFileSync("stock.json", "utf8")).count);
}`;

const AGENT = (n: number): string => `pia: 2
name: watcher-${n}
coverage: watches shelf ${n}
reversibility: reversible
schedule:
  timer: ${INTERVAL_MS}
skills:
  - name: look
    does: js:look
    verify: fact shelf-${n} holds 7
    posture: sandboxed
`;

async function inWorkspace<T>(work: (runtime: Runtime) => Promise<T>): Promise<T> {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-bench-"));
  try {
    fs.mkdirSync(path.join(home, "root/bots"), { recursive: true });
    fs.writeFileSync(path.join(home, "root/stock.json"), '{ "count": 7 }');
    await using runtime = await createRuntime({ root: path.join(home, "root"), state: path.join(home, "state") });
    return await work(runtime);
  } finally {
    fs.rmSync(home, { recursive: true });
  }
}

function quantile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.floor((samples.length - 1) * share)] ?? Number.NaN;
}

/** Of this process and all that descend from it. */
function residentMb(): number {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
  const processes = lines.map((line) => line.trim().split(/\s+/).map(Number) as [number, number, number]);
  const under = (root: number): number =>
    processes.reduce((kb, [pid, parent, rss]) => kb + (pid === root ? rss : parent === root ? under(pid) : 0), 0);
  return under(process.pid) / 1024;
}

/** Agents on one-second timers. Each has a module of its own, whose function reads a file and learns a fact. */
export function measureSchedule(agents = 1000, seconds = 10): Promise<ScheduleFigures> {
  return inWorkspace(async (runtime) => {
    for (let n = 0; n < agents; n++) {
      fs.writeFileSync(path.join(runtime.root, `bots/watcher-${n}.pia`), AGENT(n));
      fs.writeFileSync(path.join(runtime.root, `bots/watcher-${n}.js`), FUNCTION(n));
    }
    const lateness: number[] = [];
    const start = performance.now();
    const loop = await runtime.loop("bots", {
      onTick({ value, error, lateMs }) {
        assert.equal(value, 1, error?.message);
        lateness.push(lateMs);
      },
    });
    const loadMs = performance.now() - start;
    assert.deepEqual(loop.findings(), []);

    let memoryMb = residentMb();
    const sampling = setInterval(() => {
      memoryMb = Math.max(memoryMb, residentMb());
    }, 2000);
    setTimeout(() => lateness.splice(0), SETTLING_MS);
    await loop.run({ forMs: SETTLING_MS + seconds * 1000 }).finally(() => clearInterval(sampling));
    const kept = lateness.length / ((agents * seconds * 1000) / INTERVAL_MS);
    return {
      agents,
      loadMs,
      kept,
      lateMs: { median: quantile(lateness, 0.5), p99: quantile(lateness, 0.99) },
      memoryMb,
    };
  });
}

/** The median milliseconds of a run that reads one pending file and writes another, up to its plan. */
export function measurePending(pending: number, runs = 200): Promise<number> {
  return inWorkspace(async (runtime) => {
    const workbench = runtime.workbench();
    const run = async (body: string): Promise<number> => {
      const start = performance.now();
      const { ok, error } = await runtime.run({ code: `import fs from "node:fs"; ${body}`, workbench });
      assert.ok(ok, error?.message);
      return performance.now() - start;
    };
    await run(`for (let n = 0; n < ${pending}; n++) fs.writeFileSync("file-" + n, "text " + n);`);
    const samples: number[] = [];
    for (let n = 0; n < runs; n++)
      samples.push(await run(`fs.writeFileSync("file-0", fs.readFileSync("file-1") + "${n}");`));
    return quantile(samples, 0.5);
  });
}

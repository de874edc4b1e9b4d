import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { openFloor } from "./floor/host.cjs";
import { median, quantile, timed } from "./measure.ts";
import { peakMb } from "./memory.ts";
import { command, node, openRuntime, scratch, writeFiles } from "./product.ts";

export interface ScheduleFigures {
  loadMs: number;
  /** Ticks made, as a share of those that the timers asked for. */
  kept: number;
  /** How long after it was due a tick began. */
  lateMs: { median: number; p99: number };
  /** The peak of the host's and the sandbox's resident memory, together. */
  memoryMb: number;
}

const STOCK = '{ "count": 7 }';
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

/** Agents on one-second timers, in `bots`. Each has a module of its own, whose function reads a file and learns a fact. */
export function writeAgents(root: string, count: number): void {
  writeFiles(root, { "stock.json": STOCK });
  for (let n = 0; n < count; n++)
    writeFiles(root, { [`bots/watcher-${n}.pia`]: AGENT(n), [`bots/watcher-${n}.js`]: FUNCTION(n) });
}

export async function measureSchedule(agents: number, seconds: number): Promise<ScheduleFigures> {
  await using runtime = await openRuntime();
  writeAgents(runtime.root, agents);
  const lateness: number[] = [];
  const { result: loop, ms: loadMs } = await timed(() =>
    runtime.loop("bots", {
      onTick({ value, error, lateMs }) {
        assert.equal(value, 1, error?.message);
        lateness.push(lateMs);
      },
    }),
  );
  assert.deepEqual(loop.findings(), []);

  // Ticks are counted by the clock, so that those which finish while the loop winds down do not add to the share.
  const forMs = SETTLING_MS + seconds * 1000;
  const [settled, ended] = await Promise.all([
    sleep(SETTLING_MS).then(() => lateness.length),
    sleep(forMs).then(() => lateness.length),
    loop.run({ forMs }),
  ]);
  const counted = lateness.slice(settled, ended);
  return {
    loadMs,
    kept: counted.length / ((agents * seconds * 1000) / INTERVAL_MS),
    lateMs: { median: median(counted), p99: quantile(counted, 0.99) },
    memoryMb: peakMb(),
  };
}

/** The share of ticks that the command makes. It reports only totals, so the time to settle counts too. */
export function measureCommand(agents: number, seconds: number): number {
  const place = scratch();
  writeAgents(place.root, agents);
  const forMs = SETTLING_MS + seconds * 1000;
  const report = JSON.parse(node(command(place, "loop", "bots", "--for", `${forMs}`, "--json"), place.root));
  let ticks = 0;
  for (const agent of report.agents as { ticks: number; failures: number }[]) {
    assert.equal(agent.failures, 0);
    ticks += agent.ticks;
  }
  return ticks / ((agents * forMs) / INTERVAL_MS);
}

export type FloorFigures = Pick<ScheduleFigures, "kept" | "memoryMb">;

/** The same reads in the floor, which keeps an isolate for every agent. */
export async function measureFloor(agents: number, seconds: number): Promise<FloorFigures> {
  using floor = openFloor(scratch({ "stock.json": STOCK }));
  const from = performance.now() + SETTLING_MS;
  const until = from + seconds * 1000;
  let ticks = 0;
  const tickUntilOver = async (_: unknown, agent: number): Promise<void> => {
    while (performance.now() < until) {
      const due = sleep(INTERVAL_MS);
      const isCounted = performance.now() > from;
      const { value } = await floor.run('return JSON.parse(fs.readFileSync("stock.json")).count', agent);
      assert.equal(value, 7);
      if (isCounted && performance.now() < until) ticks++;
      await due;
    }
  };
  await Promise.all(Array.from({ length: agents }, tickUntilOver));
  return { kept: ticks / ((agents * seconds * 1000) / INTERVAL_MS), memoryMb: peakMb() };
}

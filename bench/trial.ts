// One contestant on one workload.
import assert from "node:assert/strict";
import type { Contestant, Open } from "./contestants/contestant.ts";
import { floor } from "./contestants/floor.ts";
import { newProcess, plainNode } from "./contestants/node.ts";
import { codeMode, justBash, quickJs, run, secureExec } from "./contestants/peers.ts";
import { commandLine, embedded, interpreter, mcp, queued } from "./contestants/safeworld.ts";
import { medianMs, perSecond, timed } from "./measure.ts";
import { placeFor, WORKLOADS, type Workload } from "./workloads.ts";

const CONTESTANTS = {
  safeworld: embedded,
  "command line": commandLine,
  interpreter,
  MCP: mcp(),
  "MCP interpreter": mcp("--interpreter"),
  queue: queued,
  floor,
  node: plainNode,
  "new node process": newProcess,
  run,
  "@utcp/code-mode": codeMode,
  "quickjs-emscripten": quickJs,
  "just-bash": justBash,
  "secure-exec": secureExec,
} satisfies Record<string, Open>;

export type ContestantName = keyof typeof CONTESTANTS;
export type WorkloadName = keyof typeof WORKLOADS;

const LANES = 8;

/** Gives every run its own source text, and throws at a wrong answer. */
export class Referee {
  readonly #contestant: Contestant;
  readonly #workload: Workload;
  #runs = 0;

  constructor(contestant: Contestant, workload: Workload) {
    this.#contestant = contestant;
    this.#workload = workload;
  }

  get #mark(): string {
    return `<run ${String(this.#runs).padStart(10, "0")}>`;
  }

  /** The milliseconds of one run. */
  async sample(): Promise<number> {
    const { body, answer, prints } = this.#workload;
    const number = ++this.#runs;
    const script = { ...this.#workload, body: `const RUN = ${number}, MARK = "${this.#mark}"; ${body}\n` };
    const { result, ms } = await timed(() => this.#contestant.run(script));
    assert(result.value === answer + number, `wrong answer: ${result.value}, not ${answer + number}`);
    assert(prints === undefined || result.stdout === prints, "wrong or incomplete output");
    return ms;
  }

  /** Only the last run's are checked: a pause between runs would hide work that a contestant does ahead of need. */
  async checkWrites(): Promise<void> {
    const { writes } = this.#workload;
    if (!writes) return;
    const found = ((await this.#contestant.written?.(writes)) ?? "").split(this.#mark).length - 1;
    assert(found === writes.length, `wrote ${found} of ${writes.length} files`);
  }
}

async function judge(
  name: ContestantName,
  workload: Workload,
  measure: (referee: Referee) => Promise<number>,
): Promise<number> {
  await using cleanup = new AsyncDisposableStack();
  const referee = new Referee(await CONTESTANTS[name](placeFor(workload), cleanup), workload);
  const figure = await measure(referee);
  await referee.checkWrites();
  return figure;
}

export function latency(name: ContestantName, workload: WorkloadName): Promise<number> {
  return judge(name, WORKLOADS[workload], (referee) => medianMs(() => referee.sample()));
}

export function throughput(name: ContestantName, workload: WorkloadName): Promise<number> {
  return judge(name, WORKLOADS[workload], (referee) => perSecond(LANES, () => referee.sample()));
}

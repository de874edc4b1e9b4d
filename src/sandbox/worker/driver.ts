import { ownerOf } from "../../protocol/job.ts";
import { clock, type Row } from "../process/board.ts";
import type { Line } from "./line.ts";
import type { GuestProcess } from "./process.ts";
import { Scheduler, SLICE_MS } from "./processes/scheduler.ts";
import { ProcessTree } from "./processes/tree.ts";
import type { Run } from "./run.ts";
import { awaitTurn } from "./turnstile.ts";

/** Takes a run to its end. It keeps the run's time, and shares the thread with the worker's other runs. */
export class Driver {
  readonly #run: Run;
  readonly #line: Line;
  readonly #row: Row;
  #leftMs: number;
  #waitLeftMs: number;

  constructor(run: Run, line: Line, row: Row) {
    this.#run = run;
    this.#line = line;
    this.#row = row;
    this.#leftMs = run.job.limits.timeoutMs;
    this.#waitLeftMs = run.job.limits.waitMs;
  }

  /** Resolves once every process has ended, or the run has its ending. */
  async drive(main: GuestProcess): Promise<void> {
    const run = this.#run;
    const tree = main.service("processes", () => new ProcessTree(main));
    tree.open();
    const scheduler = new Scheduler(run, tree, this.#line, this.#row);
    let sliceEnd = clock() + SLICE_MS;
    try {
      while (!run.ending) {
        const from = clock();
        const idleMs = scheduler.step(from + this.#leftMs);
        this.#leftMs -= clock() - from;
        if (run.ending || tree.hasEnded) break;
        if (idleMs === 0 && clock() < sliceEnd) continue;
        if (idleMs === Number.POSITIVE_INFINITY && !run.queries.isWaiting) {
          scheduler.giveUp();
          break;
        }
        await run.meter.paused(async () => {
          if (idleMs > 0) await this.#wait(idleMs);
          await awaitTurn(ownerOf(run.job));
        });
        sliceEnd = clock() + SLICE_MS;
      }
    } finally {
      tree.close();
    }
    if (run.queries.hasLooseEnds && run.hasSucceeded) await run.meter.paused(() => this.#abandonCalls());
  }

  async #abandonCalls(): Promise<void> {
    const fault = await this.#run.queries.abandon();
    if (fault === undefined) return;
    const message = `The script ended before it heard that a call had failed. ${fault}`;
    this.#run.lateError = { code: "GUEST_ERROR", message };
  }

  /** Timers count against the deadline. Time spent on a query has its own limit. */
  async #wait(idleMs: number): Promise<void> {
    const { queries, job } = this.#run;
    const onQuery = queries.isWaiting;
    const ms = Math.min(idleMs, onQuery ? this.#waitLeftMs : this.#leftMs);
    const from = clock();
    await this.#line.sleep(Math.ceil(ms));
    // Any longer, and a neighbour had the thread.
    const waited = Math.min(ms, clock() - from);
    if (onQuery) this.#waitLeftMs -= waited;
    else this.#leftMs -= waited;
    if (this.#waitLeftMs > 0) return;
    const message = `The run waited for host functions longer than its limit waitMs of ${job.limits.waitMs}.`;
    this.#run.end({ error: { code: "TIMEOUT", message } });
  }
}

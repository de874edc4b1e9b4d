import { TURN } from "../../protocol/calls.ts";
import { ABORTED } from "../../protocol/errors.ts";
import { ownerOf } from "../../protocol/job.ts";
import { outOfMemory, timedOut } from "../../protocol/limits.ts";
import { packageFile } from "../../util/package.ts";
import { clock, type Row } from "../process/board.ts";
import type { Line } from "./line.ts";
import type { GuestProcess } from "./process.ts";
import type { Run } from "./run.ts";
import { awaitTurn } from "./turnstile.ts";

/** How long a run may take turns before the worker looks at its messages and its other runs. */
const SLICE_MS = 5;
/**
 * isolated-vm keeps a record of each timeout until it would have expired. After this many entries the watchdog alone
 * holds a run to its deadline, so that a long event loop does not fill the process with them.
 */
const TIMED_ENTRIES = 100_000;
/** isolated-vm adds the worker's own frames to a guest's error: after a mark, or in place of a stack that it lacks. */
const WORKER_MARKS = ["(<isolated-vm boundary>)", packageFile("dist")];

/**
 * Takes a run through its event loop. Guest code executes only inside `#enter`, synchronously and under what is left
 * of the deadline: isolated-vm's timeout would not cover code that a promise resumed.
 */
export class Driver {
  readonly #run: Run;
  readonly #line: Line;
  readonly #row: Row;
  #leftMs: number;
  #waitLeftMs: number;
  #entries = 0;

  constructor(run: Run, line: Line, row: Row) {
    this.#run = run;
    this.#line = line;
    this.#row = row;
    this.#leftMs = run.job.limits.timeoutMs;
    this.#waitLeftMs = run.job.limits.waitMs;
  }

  /** Resolves once `main` has drained, or the run has its ending. */
  async drive(main: GuestProcess): Promise<void> {
    const run = this.#run;
    let sliceEnd = clock() + SLICE_MS;
    while (!run.ending) {
      const next = this.#enter(main, main.events.shift() ?? ["turn"]);
      if (next === TURN.done) return;
      if (next === TURN.again && clock() < sliceEnd) continue;
      if (next !== TURN.again) await this.#wait(next);
      await awaitTurn(ownerOf(run.job));
      sliceEnd = clock() + SLICE_MS;
    }
  }

  /** Timers count against the deadline. Time spent on a query has its own limit. */
  async #wait(next: number): Promise<void> {
    const { queries, job } = this.#run;
    const onQuery = queries.isWaiting;
    const ms = Math.min(next > 0 ? next : Number.POSITIVE_INFINITY, onQuery ? this.#waitLeftMs : this.#leftMs);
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

  #enter(process: GuestProcess, args: unknown[]): number {
    const run = this.#run;
    if (this.#line.cancelled) run.end({ error: ABORTED });
    else if (this.#leftMs <= 0) run.end({ error: timedOut(run.job.limits) });
    if (run.ending) return TURN.done;

    const from = clock();
    const timeout = ++this.#entries > TIMED_ENTRIES ? 0 : Math.ceil(this.#leftMs);
    let thrown: unknown;
    this.#row.enter(this.#line.id, from + this.#leftMs);
    try {
      const next: unknown = process.kernel.applySync(undefined, args, { timeout, arguments: { copy: true } });
      return typeof next === "number" ? next : TURN.again;
    } catch (error) {
      thrown = error;
    } finally {
      this.#row.leave();
      this.#leftMs -= clock() - from;
    }
    // The kernel catches what a guest throws. That leaves the memory limit, the deadline and untracked rejections.
    if (process.isolate.isDisposed) run.end({ error: outOfMemory(run.job.limits) });
    process.events.unshift(["rejection", ...describe(thrown)]);
    return TURN.again;
  }
}

/** An error goes back in as text, without the worker's frames. Anything else that crosses is a primitive. */
function describe(rejected: unknown): [reason: unknown, isError: boolean] {
  if (!(rejected instanceof Error)) return [rejected, false];
  const { name, message, stack = "" } = rejected;
  const lines = stack.split("\n");
  const end = lines.findIndex((line) => WORKER_MARKS.some((mark) => line.includes(mark)));
  return [{ name, message, stack: lines.slice(0, end < 0 ? undefined : end).join("\n") }, true];
}

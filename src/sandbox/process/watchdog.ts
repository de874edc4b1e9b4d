import { type FromSandbox, PULSE_MS } from "../../protocol/frames.ts";
import { type Limits, MB } from "../../protocol/limits.ts";
import { isShortOfAddresses } from "./addresses.ts";
import { clock, type Row } from "./board.ts";
import { Hoards } from "./hoards.ts";

const POLL_MS = 5;
const RESTING_PULSE_MS = 10 * PULSE_MS;
/** isolated-vm gets this long past a deadline to stop the guest by itself. */
const TIMEOUT_GRACE_MS = 400;
/** A run that has executed at this many polls is slow. */
const SLOW_POLLS = 10;
/** The host is told of each such change in the process's size. */
const REPORT_BYTES = 2 * MB;

/** We promise three times the limit plus 128 MB. The rest is for what a guest can allocate between two polls. */
function allowanceOf({ memoryMb }: Limits): number {
  return (3 * memoryMb + 64) * MB;
}

interface Watched {
  allowance: number;
  /** How much the process grew while this run executed. */
  grown: number;
  /** The part of that during which no other run did. */
  grownAlone: number;
  polls: number;
  /** When it must have stopped, once it is cancelled. */
  stopBy: number;
}

type LastWords = Extract<FromSandbox, { type: "dying" }>;

interface Actions {
  /** Called every few milliseconds while a run lasts. */
  poll(): void;
  tell(message: FromSandbox): void;
  die(lastWords: LastWords): void;
}

/**
 * Catches what isolated-vm does not: a guest that will not stop, and memory that its limit does not count. It runs on
 * the process's main thread, which executes no guest code. Its only remedy is to end the process.
 */
export class Watchdog {
  readonly #rows: Row[];
  readonly #turnsSeen: number[];
  readonly #runs = new Map<number, Watched>();
  /** The allowance of each. */
  readonly #resting = new Map<number, number>();
  readonly #hoards = new Hoards();
  readonly #actions: Actions;
  #timer: NodeJS.Timeout | undefined;
  #resident = 0;
  #reported = 0;
  /** Each run's equal share in the growth since then. */
  readonly #shares = new Map<number, number>();
  #pulsedAt = 0;

  constructor(rows: Row[], actions: Actions) {
    this.#rows = rows;
    this.#turnsSeen = rows.map(() => 0);
    this.#actions = actions;
    // The host takes silence for a frozen process.
    setInterval(() => !this.#timer && this.#resting.size > 0 && actions.tell({ type: "pulse" }), RESTING_PULSE_MS);
  }

  watch(id: number, limits: Limits): void {
    this.#watch(id, allowanceOf(limits));
  }

  /** An interpreter waits for a cell. Each is watched as a run of its own. */
  rest(id: number, fileBytes: number): void {
    const run = this.#runs.get(id);
    if (!run) return;
    this.#runs.delete(id);
    this.#resting.set(id, run.allowance);
    this.#hoards.allow(id, run.allowance, fileBytes);
  }

  wake(id: number): void {
    const allowance = this.#resting.get(id);
    if (allowance !== undefined && this.#resting.delete(id)) this.#watch(id, allowance);
  }

  #watch(id: number, allowance: number): void {
    this.#runs.set(id, { allowance, grown: 0, grownAlone: 0, polls: 0, stopBy: Number.POSITIVE_INFINITY });
    if (this.#timer) return;
    this.#hoards.note(this.#growth(), []);
    this.#timer = setInterval(() => this.#poll(), POLL_MS);
  }

  cancel(id: number, graceMs: number): void {
    const run = this.#runs.get(id);
    if (run) run.stopBy = Math.min(run.stopBy, clock() + graceMs);
  }

  forget(id: number): void {
    this.#runs.delete(id);
    this.#resting.delete(id);
    this.#shares.delete(id);
    this.#hoards.forget(id);
  }

  /** Ends a process in which a run may have failed for want of what another has reserved. Each then goes again alone. */
  isUnsound(): boolean {
    const isShort = isShortOfAddresses();
    if (isShort) this.#actions.die({ type: "dying", cause: "MEMORY_LIMIT", id: undefined });
    return isShort;
  }

  isSlow(id: number): boolean {
    return (this.#runs.get(id)?.polls ?? 0) >= SLOW_POLLS;
  }

  #poll(): void {
    const now = clock();
    const executed = this.#executed();
    const lastWords = this.#overdue(now) ?? this.#overgrown(executed);
    if (lastWords) this.#actions.die(lastWords);
    else if (!this.isUnsound()) this.#report(executed);
    if (now - this.#pulsedAt >= PULSE_MS) {
      this.#pulsedAt = now;
      this.#actions.tell({ type: "pulse" });
      if (this.#runs.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
  }

  /** The runs that have executed since the last poll. */
  #executed(): number[] {
    const rows = this.#rows.filter((row, index) => {
      const seen = this.#turnsSeen[index];
      this.#turnsSeen[index] = row.turns;
      return row.deadline !== 0 || row.turns !== seen;
    });
    return rows.map(({ run }) => run);
  }

  #report(executed: number[]): void {
    this.#actions.poll();
    for (const id of executed) {
      const run = this.#runs.get(id);
      if (run && ++run.polls === SLOW_POLLS) this.#actions.tell({ type: "slow", id });
    }
    if (Math.abs(this.#resident - this.#reported) < REPORT_BYTES) return;
    this.#reported = this.#resident;
    this.#actions.tell({ type: "memory", resident: this.#resident, grown: [...this.#shares] });
    this.#shares.clear();
  }

  #overdue(now: number): LastWords | undefined {
    for (const row of this.#rows) {
      const { deadline, run: id } = row;
      // Read twice, in case the worker moved on to another run in between.
      if (deadline === 0 || deadline !== row.deadline) continue;
      const stopBy = this.#runs.get(id)?.stopBy ?? Number.POSITIVE_INFINITY;
      if (now > Math.min(deadline + TIMEOUT_GRACE_MS, stopBy)) {
        return { type: "dying", cause: "TIMEOUT", id };
      }
    }
    return undefined;
  }

  /** Since it was last asked for. */
  #growth(): number {
    const before = this.#resident;
    this.#resident = process.memoryUsage.rss();
    return this.#resident - before;
  }

  /** Memory belongs to the process, not to a run, so growth is charged to every run that executed while it came. */
  #overgrown(executed: number[]): LastWords | undefined {
    const growth = this.#growth();
    const hoarder = this.#hoards.note(growth, executed);
    if (hoarder !== undefined) return { type: "dying", cause: "MEMORY_LIMIT", id: hoarder };
    for (const id of executed) {
      const run = this.#runs.get(id);
      if (!run) continue;
      if (growth > 0) this.#shares.set(id, (this.#shares.get(id) ?? 0) + Math.round(growth / executed.length));
      run.grown = Math.max(0, run.grown + growth);
      if (executed.length === 1) run.grownAlone += growth;
      if (run.grown <= run.allowance) continue;
      return { type: "dying", cause: "MEMORY_LIMIT", id: run.grownAlone > 0.8 * run.allowance ? id : undefined };
    }
    return undefined;
  }
}

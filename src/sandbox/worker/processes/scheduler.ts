import { TURN } from "../../../protocol/calls.ts";
import { ABORTED } from "../../../protocol/errors.ts";
import { outOfMemory, timedOut } from "../../../protocol/limits.ts";
import type { Condition } from "../../../protocol/process-calls.ts";
import { clock, type Row } from "../../process/board.ts";
import { bridgeFor } from "../bridge.ts";
import type { Line } from "../line.ts";
import type { GuestProcess } from "../process.ts";
import { describeRejection } from "../rejections.ts";
import type { Run } from "../run.ts";
import { deferredBy } from "./deferral.ts";
import { Leftovers } from "./leftovers.ts";
import type { ProcessRecord } from "./record.ts";
import type { ProcessTree } from "./tree.ts";

const NEVER = Number.POSITIVE_INFINITY;
/** How long a process may take turns before another gets the thread. */
export const SLICE_MS = 5;
/** While others have work, processes start this far apart, so that many short ones share a few isolates. */
const START_GAP_MS = 50;
/** The end of a run's time that a busy child leaves to the others' timers, one of which may be about to kill it. */
const RESERVE = { share: 0.1, maxMs: 250 };
/**
 * isolated-vm keeps a record of each timeout until it would have expired. After this many entries the watchdog alone
 * holds a run to its deadline, so that a long event loop does not fill the process with them.
 */
const TIMED_ENTRIES = 100_000;

/**
 * Gives the thread to a run's processes in turn. Guest code executes only inside `#enter`, synchronously and under the
 * deadline: isolated-vm's timeout would not cover code that a promise resumed.
 */
export class Scheduler {
  readonly #run: Run;
  readonly #tree: ProcessTree;
  readonly #line: Line;
  readonly #row: Row;
  /** The processes that are in `#block`, from the bottom of the stack. */
  readonly #blocked: { record: ProcessRecord; isDone(): boolean }[] = [];
  #leftovers: Leftovers | undefined;
  #deadline = 0;
  #startedAt = 0;
  #entries = 0;

  constructor(run: Run, tree: ProcessTree, line: Line, row: Row) {
    this.#run = run;
    this.#tree = tree;
    this.#line = line;
    this.#row = row;
    this.#connect(tree.main, tree.main.guest as GuestProcess);
  }

  /** Gives one process its turn, if any can take one. Says how long it is until the next may, by timers alone. */
  step(deadline: number): number {
    this.#deadline = deadline;
    if (this.#isOver()) return 0;
    this.#row.enter(this.#line.id, deadline);
    try {
      return this.#step();
    } catch (error) {
      // What ends a run also unwinds whoever found the cause.
      if (!this.#run.ending) throw error;
      return 0;
    } finally {
      this.#row.leave();
    }
  }

  /** For when nothing can happen any more. It ends the processes that outlive the first, or else the run. */
  giveUp(): void {
    const { live, main } = this.#tree;
    const isBusy = live.values().some(({ state }) => state === "stuck");
    const isOutOfTime = main.job.isTrial || (isBusy && clock() >= this.#deadline - this.#reserveMs);
    if (main.state === "ended" && !isOutOfTime) {
      this.#dismissLeftovers();
      return;
    }
    const message = isBusy
      ? `A busy child process kept the run from ending within its limit of ${this.#run.job.limits.timeoutMs} ms.`
      : "The run would never end: each of its processes waits for input, or for another that does.";
    this.#run.end({ error: { code: "TIMEOUT", message } });
  }

  /**
   * All go at once, so that none takes another's end for a result. But if one could go on once the stack above it has
   * unwound, only the process on top goes.
   */
  #dismissLeftovers(): void {
    const tree = this.#tree;
    const isInTheWay = this.#blocked.some(({ record, isDone }) => record.guest && isDone());
    const records = isInTheWay ? this.#blocked.slice(-1).map(({ record }) => record) : tree.live;
    try {
      for (const record of records) if (record.parent) tree.dismiss(record);
    } catch (error) {
      // The line may have passed the limit on output.
      if (!this.#run.ending) throw error;
    }
  }

  get #reserveMs(): number {
    return Math.min(RESERVE.maxMs, RESERVE.share * this.#run.job.limits.timeoutMs);
  }

  /** Once the first process has ended, no later timer is waited for: its task could run into the reserve. */
  get #horizon(): number {
    return this.#deadline - 2 * this.#reserveMs;
  }

  #areLeftoversIdle(now: number, isDeferred?: (record: ProcessRecord) => boolean): boolean {
    const records = this.#tree.live.values().filter((record) => !isDeferred?.(record));
    this.#leftovers ??= new Leftovers();
    return this.#leftovers.canOnlyWait(records, this.#run.queries.isWaiting, now, this.#horizon);
  }

  #step(isDeferred?: (record: ProcessRecord) => boolean): number {
    const now = clock();
    const { live, main } = this.#tree;
    const count = live.size;
    let nextAt = this.#tree.enforceTimeouts(now);
    if (main.state === "ended" && live.size === count && this.#areLeftoversIdle(now, isDeferred)) return NEVER;
    let [started, unstarted]: (ProcessRecord | undefined)[] = [];
    for (const record of live) {
      const readyAt = isDeferred?.(record) ? NEVER : record.readyAt();
      if (readyAt > now) nextAt = Math.min(nextAt, readyAt);
      else if (record.guest) started ??= record;
      else unstarted ??= record;
    }
    const chosen = now > this.#startedAt + START_GAP_MS ? (unstarted ?? started) : (started ?? unstarted);
    if (chosen) this.#slice(chosen);
    return chosen || live.size < count ? 0 : nextAt - now;
  }

  #slice(record: ProcessRecord): void {
    const tree = this.#tree;
    const guest = record.guest ?? this.#start(record);
    const end = clock() + SLICE_MS;
    record.cutAt = this.#cutAt(record);
    let next: number;
    do next = this.#enter(record, guest);
    while (next === TURN.again && record.state === "running" && !record.heldBy?.isFull && clock() < end);
    record.wakeAt = next === TURN.waiting ? NEVER : next === TURN.again ? 0 : clock() + next;
    // A question that the deadline cut short has misled the guest, even if this turn was its last.
    if (this.#isOver() || !record.guest) return;
    tree.measure(record);
    if (next === TURN.done) tree.end(record, 0, 0, true);
    else if (tree.live.size > 1 && tree.live.delete(record)) tree.live.add(record);
  }

  #start(record: ProcessRecord): GuestProcess {
    const guest = this.#tree.start(record);
    this.#connect(record, guest);
    this.#startedAt = clock();
    return guest;
  }

  #connect(record: ProcessRecord, guest: GuestProcess): void {
    const block = (conditions: Condition[]): void => this.#block(record, conditions);
    const timeLeft = (): number | undefined =>
      this.#tree.main.state === "ended" ? this.#horizon - clock() : undefined;
    guest.connect(bridgeFor({ guest, record, tree: this.#tree, block, timeLeft }, this.#row));
  }

  /** A task cannot be paused, so one that is cut short is lost. That suits a child that a signal is about to end. */
  #cutAt(record: ProcessRecord): number {
    if (!record.parent) return NEVER;
    const reserveAt = this.#deadline - this.#reserveMs;
    const hasRival = this.#tree.live.values().some((other) => other !== record && other.readyAt() < this.#deadline);
    let cutAt = hasRival && clock() < reserveAt ? reserveAt : NEVER;
    for (const { timeout, state } of record.lineage()) {
      if (timeout && state !== "ended" && !record.handledSignals.has(timeout.signal))
        cutAt = Math.min(cutAt, timeout.at);
    }
    return cutAt;
  }

  #enter(record: ProcessRecord, guest: GuestProcess): number {
    if (this.#isOver()) return TURN.done;
    const isTimed = ++this.#entries <= TIMED_ENTRIES || record.timeout;
    const { cutAt } = record;
    const timeout = isTimed ? Math.max(1, Math.ceil(Math.min(this.#deadline, cutAt) - clock())) : 0;
    const args = guest.events.shift() ?? ["turn"];
    record.isEntered = true;
    record.periodMs = undefined;
    try {
      const next: unknown = guest.kernel.applySync(undefined, args, { timeout, arguments: { copy: true } });
      return typeof next === "number" ? next : TURN.again;
    } catch (thrown) {
      // The kernel catches what a guest throws. That leaves an end from outside, the limits and untracked rejections.
      if (!record.guest) return TURN.done;
      if (guest.isolate.isDisposed) this.#run.end({ error: outOfMemory(guest.job.limits) });
      else if (clock() >= cutAt) this.#tree.freeze(record);
      else guest.events.unshift(["rejection", ...describeRejection(thrown)]);
      return this.#isOver() ? TURN.done : TURN.again;
    } finally {
      record.isEntered = false;
      this.#run.queries.flush();
    }
  }

  /** The others run on top of the caller's stack, so all of the wait counts against the deadline. */
  #block(record: ProcessRecord, conditions: Condition[]): void {
    const run = this.#run;
    const isDone = (): boolean => !record.guest || conditions.some((condition) => record.holds(condition));
    if (isDone()) return;
    run.queries.flush();
    this.#tree.measure(record);
    let isDeferred: ReturnType<typeof deferredBy> | undefined = deferredBy(record, conditions, this.#tree.live);
    this.#blocked.push({ record, isDone });
    try {
      while (!isDone() && !this.#isOver()) {
        const idleMs = this.#step(isDeferred);
        if (idleMs === 0) this.#line.poll();
        else if (idleMs < NEVER || run.queries.isWaiting) this.#line.block(Math.min(idleMs, this.#deadline - clock()));
        else if (isDeferred) isDeferred = undefined;
        else this.giveUp();
      }
    } finally {
      this.#blocked.pop();
    }
  }

  #isOver(): boolean {
    const run = this.#run;
    if (this.#line.cancelled) run.end({ error: ABORTED });
    else if (clock() >= this.#deadline) run.end({ error: timedOut(run.job.limits) });
    return run.ending !== undefined;
  }
}

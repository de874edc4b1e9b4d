import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { ScheduledAgent } from "./scheduled-agent.ts";

/** Enough to keep the pool busy while some ticks wait for a model, and few enough never to fill its queue. */
const PARALLEL_TICKS = 64;
/** How long the ticks under way may take to finish, once the loop is told to stop. */
const GRACE_MS = 1000;
/** A longer delay would overflow a timer. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

type Outcome = "idle" | "unchanged" | "changed";

/** One stretch of running: the timers that are set, and the ticks that are under way. */
export class Scheduler {
  readonly #limit = pLimit(PARALLEL_TICKS);
  readonly #timers = new Map<ScheduledAgent, NodeJS.Timeout>();
  readonly #ticks = new Map<ScheduledAgent, Promise<Outcome>>();
  readonly #ending = new AbortController();
  readonly #cutting = new AbortController();
  #grace: NodeJS.Timeout | undefined;
  #fault: { error: unknown } | undefined;

  constructor() {
    setMaxListeners(0, this.#ending.signal, this.#cutting.signal);
  }

  /** Aborted once no new tick may start. */
  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  /** Waits, unless the scheduler ends first. Says whether it is still on. */
  lasts(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.ended }).catch(() => false);
  }

  end(): void {
    this.#ending.abort();
    // A run that is cut short has changed nothing, so nothing is lost by it.
    this.#grace ??= setTimeout(() => this.#cutting.abort(), GRACE_MS).unref();
  }

  /** Keeps an agent ticking on time. One with nothing to tick for lies idle until it is woken again. */
  wake(agent: ScheduledAgent): void {
    if (this.ended.aborted || this.#ticks.has(agent)) return;
    clearTimeout(this.#timers.get(agent));
    this.#timers.delete(agent);
    const { waitMs } = agent;
    const delay = Math.min(Math.ceil(waitMs), MAX_DELAY_MS);
    if (delay > 0)
      this.#timers.set(
        agent,
        setTimeout(() => this.wake(agent), delay),
      );
    else void this.tick(agent).then((outcome) => outcome !== "idle" && this.wake(agent));
  }

  isIdle(agent: ScheduledAgent): boolean {
    return !this.#ticks.has(agent) && !this.#timers.has(agent);
  }

  /** One tick, when there is room for it. A fault of the host's own, such as in `onTick`, ends the scheduler. */
  tick(agent: ScheduledAgent): Promise<Outcome> {
    const ticking = this.#limit(async (): Promise<Outcome> => {
      // A tick with no function never waits, and a backlog of them would keep timers and signals from being heard.
      await nextTurn();
      if (this.ended.aborted || !agent.isReady) {
        agent.clearDueTime();
        return "idle";
      }
      return (await agent.tick(this.#cutting.signal)) ? "changed" : "unchanged";
    })
      .catch((error: unknown): Outcome => {
        this.#fault ??= { error };
        this.end();
        return "idle";
      })
      .finally(() => this.#ticks.delete(agent));
    this.#ticks.set(agent, ticking);
    return ticking;
  }

  async close(): Promise<void> {
    this.end();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#ticks.values());
    clearTimeout(this.#grace);
    if (this.#fault) throw this.#fault.error;
  }
}

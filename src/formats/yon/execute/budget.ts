import { setImmediate as nextTurn } from "node:timers/promises";
import { type Limits, MB, overQuota } from "../../../protocol/limits.ts";
import { StepFailure } from "../failure.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { weigh } from "../values.ts";

/** Pure steps never wait, so without a pause they would starve the host's timers, the deadline among them. */
const TURN_MS = 10;

/** The time, work and memory that a workflow and all that it calls have left. */
export class Budget {
  /** Aborted, with a `StepFailure`, when the time is up or the caller gives up. */
  readonly signal: AbortSignal;
  readonly #limits: Limits;
  readonly #totalMs: number;
  readonly #controller = new AbortController();
  readonly #unlink: () => void;
  readonly #used = { attempts: 0, held: 0, printed: 0 };
  #leftMs: number;
  #runningSince = 0;
  #timer: NodeJS.Timeout | undefined;
  #turn: Promise<void> | undefined;
  #turnEnds = performance.now() + TURN_MS;

  constructor(limits: Limits, totalMs: number, caller: AbortSignal | undefined) {
    this.signal = this.#controller.signal;
    this.#limits = limits;
    this.#totalMs = totalMs;
    this.#leftMs = totalMs;
    const cancel = (): void => this.#controller.abort(new StepFailure("E108", "The workflow was cancelled.", true));
    if (caller?.aborted) cancel();
    caller?.addEventListener("abort", cancel);
    this.#unlink = () => caller?.removeEventListener("abort", cancel);
    this.#startClock();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#unlink();
  }

  /** Stops the clock while one person is asked. */
  async offTheClock<T>(wait: () => Promise<T>): Promise<T> {
    clearTimeout(this.#timer);
    this.#leftMs -= performance.now() - this.#runningSince;
    try {
      return await wait();
    } finally {
      this.#startClock();
    }
  }

  async spendAttempt(count = 1): Promise<void> {
    this.#used.attempts += count;
    if (this.#used.attempts > WORKFLOW_LIMITS.attempts) {
      const message = `A workflow runs at most ${WORKFLOW_LIMITS.attempts} steps, counting loops, retries and calls.`;
      throw new StepFailure("E107", message, true);
    }
    if (performance.now() < this.#turnEnds) return;
    this.#turn ??= nextTurn().then(() => {
      this.#turn = undefined;
      this.#turnEnds = performance.now() + TURN_MS;
    });
    await this.#turn;
  }

  /** The value's size, if it is within the limit. Shared parts count each time, as they would once written out. */
  measure(value: unknown, what: string, limit: "resultMb" | "memoryMb" = "resultMb"): number {
    const weight = weigh(value, this.#limits[limit] * MB);
    if (weight <= this.#limits[limit] * MB) return weight;
    const nested = `(or nests more than ${WORKFLOW_LIMITS.valueDepth} deep)`;
    throw new StepFailure("E107", overQuota(this.#limits, limit, `${what} ${nested}`));
  }

  /** Counts a value that the host keeps until the run ends. */
  hold(value: unknown, what: string): void {
    this.#used.held += this.measure(value, what);
    if (this.#used.held <= this.#limits.memoryMb * MB) return;
    throw new StepFailure("E107", overQuota(this.#limits, "memoryMb", "The sum of the steps' results"), true);
  }

  print(text: string): void {
    this.#used.printed += text.length;
    if (this.#used.printed <= this.#limits.outputMb * MB) return;
    throw new StepFailure("E107", overQuota(this.#limits, "outputMb", "What the workflow printed"), true);
  }

  #startClock(): void {
    this.#runningSince = performance.now();
    const message = `The workflow did not finish within ${this.#totalMs} ms.`;
    const expire = (): void => this.#controller.abort(new StepFailure("E002", message, true));
    this.#timer = setTimeout(expire, Math.max(0, this.#leftMs));
  }
}

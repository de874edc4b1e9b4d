import type { Answers, BriefAnswer } from "../protocol/job.ts";
import { MB } from "../protocol/limits.ts";
import type { CallOutcome } from "./types.ts";

/** Calls that one run may have under way. The rest wait their turn. */
const AT_ONCE = 64;
/** One message holds about this much, so that none holds the host up. */
const BATCH_BYTES = 2 * MB;
/** Checking an input takes the host's thread. After so long, the other calls wait for the event loop's next turn. */
const SLICE_MS = 10;

/** Makes an attempt's calls, a few at a time. Answers that are ready together travel together. */
export class Batches {
  readonly #numbers: number[] = [];
  readonly #ready: BriefAnswer[] = [];
  readonly #waiting: (() => void)[] = [];
  readonly #outcomes: (CallOutcome | undefined)[];
  #open = 0;
  #sliceEnd: number | undefined;
  #send: ((answers: Answers) => void) | undefined;
  #soon: NodeJS.Immediate | undefined;

  /** Each call takes the next place in `outcomes`, which is undefined until it has its answer. */
  constructor(outcomes: (CallOutcome | undefined)[]) {
    this.#outcomes = outcomes;
  }

  /** `call` never rejects. */
  add(call: (number: number) => Promise<CallOutcome>): void {
    const number = this.#outcomes.push(undefined) - 1;
    const start = (): void => {
      this.#open++;
      void call(number).then((outcome) => {
        const { answer } = outcome;
        this.#outcomes[number] = outcome;
        this.#open--;
        this.#numbers.push(number);
        this.#ready.push((answer.ok && !answer.planned && answer.value) || answer);
        this.#startWaiting();
        this.#offer();
      });
    };
    this.#waiting.push(start);
    this.#startWaiting();
  }

  /** Forgets the calls that have not begun. */
  drop(): void {
    this.#waiting.length = 0;
  }

  /** Resolves with the next answers. Only the latest question waits for any: the one before it gets none. */
  next(): Promise<Answers> {
    this.#send?.([[], []]);
    return new Promise((resolve) => {
      this.#send = resolve;
      if (this.#ready.length > 0) this.#offer();
    });
  }

  #startWaiting(): void {
    while (this.#open < AT_ONCE && this.#waiting.length > 0 && this.#hasTime()) this.#waiting.shift()?.();
  }

  #hasTime(): boolean {
    if (this.#sliceEnd !== undefined) return performance.now() < this.#sliceEnd;
    this.#sliceEnd = performance.now() + SLICE_MS;
    setImmediate(() => {
      this.#sliceEnd = undefined;
      this.#startWaiting();
    });
    return true;
  }

  /** A slow call keeps the others waiting for one turn of the event loop at most. */
  #offer(): void {
    if (this.#open === 0) this.#flush();
    else this.#soon ??= setImmediate(() => this.#flush());
  }

  #flush(): void {
    clearImmediate(this.#soon);
    this.#soon = undefined;
    let bytes = 0;
    const isFull = (answer: BriefAnswer): boolean => {
      bytes += (typeof answer === "string" ? answer : JSON.stringify(answer)).length;
      return bytes > BATCH_BYTES;
    };
    const count = this.#ready.findIndex(isFull) + 1 || this.#ready.length;
    this.#send?.([this.#numbers.splice(0, count), this.#ready.splice(0, count)]);
    this.#send = undefined;
  }
}

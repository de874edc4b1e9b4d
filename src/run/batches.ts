import type { CallAnswer, NumberedAnswer } from "../protocol/job.ts";
import { MB } from "../protocol/limits.ts";

/** One message holds about this much, so that none holds the host up. */
const BATCH_BYTES = 2 * MB;

/** Gathers the answers to an attempt's calls, so that those which are ready together travel together. */
export class Batches {
  readonly #ready: NumberedAnswer[] = [];
  #open = 0;
  #send: ((answers: NumberedAnswer[]) => void) | undefined;
  #soon: NodeJS.Immediate | undefined;

  /** `answer` never rejects. */
  add(number: number, answer: Promise<CallAnswer>): void {
    this.#open++;
    void answer.then((settled) => {
      this.#open--;
      this.#ready.push([number, settled]);
      this.#offer();
    });
  }

  /** Resolves with the next answers. Only the latest question waits for any: the one before it gets none. */
  next(): Promise<NumberedAnswer[]> {
    this.#send?.([]);
    return new Promise((resolve) => {
      this.#send = resolve;
      if (this.#ready.length > 0) this.#offer();
    });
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
    const isFull = ([, answer]: NumberedAnswer): boolean => {
      bytes += answer.ok ? (answer.value?.length ?? 0) : answer.message.length;
      return bytes > BATCH_BYTES;
    };
    this.#send?.(this.#ready.splice(0, this.#ready.findIndex(isFull) + 1 || this.#ready.length));
    this.#send = undefined;
  }
}

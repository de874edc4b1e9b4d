import type { MessagePort } from "node:worker_threads";
import { encodeFrame } from "../../protocol/frames.ts";
import type { Question } from "../../protocol/job.ts";
import type { FromWorker, ToRun } from "../process/pool.ts";

/** One run's line to the host. */
export class Line {
  readonly id: number;
  cancelled = false;
  readonly #port: MessagePort;
  readonly #waiting = new Map<number, (answer: unknown) => void>();
  #serial = 0;
  #parked = false;
  #wake: (() => void) | undefined;

  constructor(id: number, port: MessagePort) {
    this.id = id;
    this.#port = port;
  }

  /** The answer is undefined if the run is cancelled first. */
  ask(question: Question): Promise<unknown> {
    if (this.cancelled) return Promise.resolve(undefined);
    const serial = ++this.#serial;
    this.#post({ frame: encodeFrame({ type: "ask", id: this.id, serial, question }) });
    return new Promise((resolve) => this.#waiting.set(serial, resolve));
  }

  /** Gives up the thread until the host says something, or `ms` have passed. */
  async sleep(ms: number): Promise<void> {
    if (!this.#parked) this.#post({ frame: encodeFrame({ type: "parked", id: this.id }), parked: this.id });
    this.#parked = true;
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, ms);
    this.#wake = resolve;
    await promise;
    clearTimeout(timer);
  }

  receive(message: ToRun): void {
    if (message.type === "cancel") {
      this.cancelled = true;
      for (const resolve of this.#waiting.values()) resolve(undefined);
    } else {
      this.#waiting.get(message.serial)?.(message.answer);
      this.#waiting.delete(message.serial);
    }
    this.#wake?.();
  }

  #post(message: FromWorker): void {
    this.#port.postMessage(message);
  }
}

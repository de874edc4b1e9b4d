import type { MessagePort } from "node:worker_threads";
import { encodeFrame } from "../../protocol/frames.ts";
import type { Question } from "../../protocol/job.ts";
import { clock, type Row } from "../process/board.ts";
import type { FromWorker, ToRun } from "../process/pool.ts";

/** One run's line to the host. */
export class Line {
  readonly id: number;
  cancelled = false;
  /** Delivers the messages that have come for the worker, without the event loop. */
  readonly poll: () => void;
  readonly #port: MessagePort;
  readonly #row: Row;
  readonly #waiting = new Map<number, (answer: unknown) => void>();
  #serial = 0;
  #parked = false;
  #wake: (() => void) | undefined;

  constructor(id: number, port: MessagePort, row: Row, poll: () => void) {
    this.id = id;
    this.poll = poll;
    this.#port = port;
    this.#row = row;
  }

  /** The answer is undefined if the run is cancelled first. */
  ask(question: Question): Promise<unknown> {
    return new Promise((resolve) => this.request(question, resolve));
  }

  /** As `ask`, for an answer that may take any time. Meanwhile the run holds no thread, and nobody watches it. */
  rest(question: Question, fileBytes: number): Promise<unknown> {
    this.#park();
    return new Promise((resolve) => this.request(question, resolve, [this.id, fileBytes]));
  }

  /** As `ask`, for a caller that may be blocked, and then runs no microtask. */
  request(question: Question, take: (answer: unknown) => void, resting?: FromWorker["resting"]): void {
    if (this.cancelled) {
      take(undefined);
      return;
    }
    const serial = ++this.#serial;
    this.#post({ frame: encodeFrame({ type: "ask", id: this.id, serial, question }), resting });
    this.#waiting.set(serial, take);
  }

  /** As `ask`, inside a guest's synchronous call, which it holds up as a slow disk would: at most until the deadline. */
  askAndWait(question: Question): unknown {
    const answers: unknown[] = [];
    this.request(question, (answer) => answers.push(answer));
    while (answers.length === 0 && clock() <= this.#row.deadline) this.block(this.#row.deadline - clock());
    return answers[0];
  }

  /** Keeps the thread until the host says something, or `ms` have passed. */
  block(ms: number): void {
    const end = clock() + ms;
    let isWoken = false;
    this.#wake = () => {
      isWoken = true;
    };
    for (;;) {
      const heard = this.#row.rings;
      this.poll();
      if (isWoken || clock() >= end) return;
      this.#row.awaitRing(heard, end - clock());
    }
  }

  /** Gives up the thread until the host says something, or `ms` have passed. */
  async sleep(ms: number): Promise<void> {
    this.#park();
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

  #park(): void {
    if (!this.#parked) this.#post({ frame: encodeFrame({ type: "parked", id: this.id }), parked: this.id });
    this.#parked = true;
  }

  #post(message: FromWorker): void {
    this.#port.postMessage(message, message.frame && [message.frame.buffer as ArrayBuffer]);
  }
}

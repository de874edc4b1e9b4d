import type { Answers, BriefAnswer } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import type { Line } from "./line.ts";

/** Calls that one run may have with the host, which makes only some of them at once. The rest wait here. */
const WINDOW = 1024;
/** One message holds about this much, so that none holds the host up. */
const BATCH = { calls: 256, bytes: 2 * MB };

/**
 * A run's calls to host functions, from when the guest makes them until it has their answers. Calls that are made
 * together travel together, and both sides number them in the order in which they were made.
 */
export class Queries {
  made = 0;
  /** The length of all their inputs. */
  sent = 0;
  readonly #line: Line;
  /** Of the calls that have yet to be sent. */
  readonly #names: string[] = [];
  readonly #inputs: string[] = [];
  readonly #takers = new Map<number, (answer: BriefAnswer) => void>();
  #open = 0;
  /** Messages that the host has yet to reply to. It needs one to send any answer. */
  #asked = 0;
  #isClosed = false;

  constructor(line: Line) {
    this.#line = line;
  }

  get isWaiting(): boolean {
    return this.#open > 0;
  }

  /** Whether a person lets the guest read a file. The guest waits. */
  mayRead(resource: string): boolean {
    return this.#line.askAndWait({ kind: "prompt", resource }) === true;
  }

  add(name: string, input: string, deliver: (answer: BriefAnswer) => void): void {
    this.#takers.set(this.made++, deliver);
    this.#names.push(name);
    this.#inputs.push(input);
    this.sent += input.length;
  }

  /** Sends what there is room for. It must be called whenever the guest stops running. */
  flush(): void {
    while (!this.#isClosed && !this.#line.cancelled) {
      const room = Math.min(WINDOW - this.#open, BATCH.calls, this.#inputs.length);
      let count = 0;
      for (let bytes = 0; count < room && bytes < BATCH.bytes; count++) bytes += this.#inputs[count]?.length ?? 0;
      if (count === 0 && (this.#open === 0 || this.#asked > 0)) return;
      this.#open += count;
      this.#asked++;
      const [names, inputs] = [this.#names.splice(0, count), this.#inputs.splice(0, count)];
      this.#line.request({ kind: "calls", names, inputs }, (answers) => {
        this.#asked--;
        if (answers) this.#take(answers as Answers);
      });
    }
  }

  /** Gives up the calls that are left. An interpreter's line goes on, and the host would take them for the next cell's. */
  close(): void {
    this.#isClosed = true;
    this.#takers.clear();
  }

  #take([numbers, answers]: Answers): void {
    this.#open -= answers.length;
    this.flush();
    for (const [at, number] of numbers.entries()) {
      this.#takers.get(number)?.(answers[at] as BriefAnswer);
      this.#takers.delete(number);
    }
  }
}

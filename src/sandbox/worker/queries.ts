import type { Answers, BriefAnswer } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import type { Line } from "./line.ts";

/** Calls that one run may have with the host, which makes only some of them at once. The rest wait here. */
const WINDOW = 1024;
/** One message holds about this much, so that none holds the host up. */
const BATCH = { calls: 128, bytes: 2 * MB };

/**
 * A run's calls to host functions, from when the guest makes them until it has their answers. Calls that are made
 * together travel together, and both sides number them in the order in which they were made.
 */
export class Queries {
  made = 0;
  /** The length of all their inputs. */
  sent = 0;
  readonly #line: Line;
  readonly #held: [name: string, input: string][] = [];
  readonly #takers = new Map<number, (answer: BriefAnswer) => void>();
  #open = 0;
  /** Messages that the host has yet to reply to. It needs one to send any answer. */
  #asked = 0;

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
    this.#held.push([name, input]);
    this.sent += input.length;
    // The host can start on these while the guest's task goes on.
    if (this.#open === 0 || this.#held.length >= BATCH.calls) this.flush();
  }

  /** Sends what there is room for. It must be called whenever the guest stops running. */
  flush(): void {
    while (!this.#line.cancelled) {
      const room = Math.min(WINDOW - this.#open, BATCH.calls, this.#held.length);
      let count = 0;
      for (let bytes = 0; count < room && bytes < BATCH.bytes; count++) bytes += this.#held[count]?.[1].length ?? 0;
      if (count === 0 && (this.#open === 0 || this.#asked > 0)) return;
      this.#open += count;
      this.#asked++;
      this.#line.request({ kind: "calls", calls: this.#held.splice(0, count) }, (answers) => {
        this.#asked--;
        if (answers) this.#take(answers as Answers);
      });
    }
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

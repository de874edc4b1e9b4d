import type { Answers, BriefAnswer, NumberedCall } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import type { Line } from "./line.ts";

/** Calls that one run may have with the host, which makes only some of them at once. The rest wait here. */
const WINDOW = 1024;
/** One message holds about this much, so that none holds the host up. */
const BATCH = { calls: 256, bytes: 2 * MB };

/** A process that calls host functions. It gives each call an id of its own. */
interface Asker {
  readonly record: { readonly pid: number; readonly state: string; readonly hasFailed: boolean };
  readonly guest: { answerCall(id: number, answer: BriefAnswer): void };
}

interface Call {
  numbered: NumberedCall;
  asker: Asker;
  id: number;
}

/**
 * A run's calls to host functions, from when the guest makes them until it has their answers. Calls that are made
 * together travel together, and both sides number them in the order in which they were made.
 */
export class Queries {
  made = 0;
  /** The length of all their inputs. */
  sent = 0;
  readonly #line: Line;
  readonly #unsent: NumberedCall[] = [];
  readonly #unanswered = new Map<number, Call>();
  /** The calls that have failed, until their scripts have been given the failure. */
  readonly #unheard = new Map<string, Call>();
  #open = 0;
  /** Messages that the host has yet to reply to. It needs one to send any answer. */
  #asked = 0;
  #isClosed = false;

  constructor(line: Line) {
    this.#line = line;
  }

  /** Whether an answer is still to come for a process that has not ended. */
  get isWaiting(): boolean {
    if (this.#open === 0) return false;
    for (const { asker } of this.#unanswered.values()) if (asker.record.state !== "ended") return true;
    return false;
  }

  /** Whether the guest may not know how some call went. */
  get hasLooseEnds(): boolean {
    return this.#open > 0 || this.#unheard.size > 0;
  }

  /** Whether a person lets the guest read a file. The guest waits. */
  mayRead(resource: string): boolean {
    return this.#line.askAndWait({ kind: "prompt", resource }) === true;
  }

  add(asker: Asker, id: number, name: string, input: string): void {
    const numbered: NumberedCall = [this.made, name, input];
    this.#unanswered.set(this.made++, { numbered, asker, id });
    this.#unsent.push(numbered);
    this.sent += input.length;
  }

  markHeard(asker: Asker, id: number): void {
    this.#unheard.delete(keyOf(asker, id));
  }

  /** Sends what there is room for. It must be called whenever the guest stops running. */
  flush(): void {
    while (!this.#isClosed && !this.#line.cancelled) {
      const calls = takeBatch(this.#unsent, WINDOW - this.#open);
      if (calls.length === 0 && (this.#open === 0 || this.#asked > 0)) return;
      this.#open += calls.length;
      this.#asked++;
      const [names, inputs] = [calls.map((call) => call[1]), calls.map((call) => call[2])];
      this.#line.request({ kind: "calls", names, inputs }, (answers) => {
        this.#asked--;
        if (answers) this.#take(answers as Answers);
      });
    }
  }

  /**
   * For a guest that has ended well without its answers, as by `process.exit(0)`: its plan must lack no effect. Gives
   * what is wrong with one that cannot be planned.
   */
  async abandon(): Promise<string | undefined> {
    // A child's failure has told its parent that its work is not done.
    const missed = this.#unheard.values().filter(({ asker }) => !asker.record.hasFailed);
    const left = [...missed, ...this.#unanswered.values()].map(({ numbered }) => numbered);
    this.close();
    while (left.length > 0) {
      const fault = await this.#line.ask({ kind: "abandoned", calls: takeBatch(left) });
      if (typeof fault === "string") return fault;
    }
    return undefined;
  }

  /** Gives up the calls that are left. An interpreter's line goes on, and the host would take them for the next cell's. */
  close(): void {
    this.#isClosed = true;
    this.#unanswered.clear();
  }

  #take([numbers, answers]: Answers): void {
    this.#open -= answers.length;
    this.flush();
    for (const [at, number] of numbers.entries()) {
      const call = this.#unanswered.get(number);
      if (!call) continue;
      const answer = answers[at] as BriefAnswer;
      this.#unanswered.delete(number);
      call.asker.guest.answerCall(call.id, answer);
      if (typeof answer !== "string" && !answer.ok) this.#unheard.set(keyOf(call.asker, call.id), call);
    }
  }
}

function keyOf({ record }: Asker, id: number): string {
  return `${record.pid} ${id}`;
}

function takeBatch(calls: NumberedCall[], room = BATCH.calls): NumberedCall[] {
  const most = Math.min(room, BATCH.calls, calls.length);
  let count = 0;
  for (let bytes = 0; count < most && bytes < BATCH.bytes; count++) bytes += calls[count]?.[2].length ?? 0;
  return calls.splice(0, count);
}

import type { CallAnswer } from "../../protocol/job.ts";
import type { Line } from "./line.ts";

/** Calls that one run may have with the host at once. The rest wait here. */
const AT_ONCE = 64;

/** A run's calls to host functions, from when the guest makes them until it has their answers. */
export class Queries {
  made = 0;
  /** The length of all their inputs. */
  sent = 0;
  readonly #line: Line;
  readonly #held: (() => void)[] = [];
  #open = 0;

  constructor(line: Line) {
    this.#line = line;
  }

  get isWaiting(): boolean {
    return this.#open > 0;
  }

  add(name: string, input: string, deliver: (answer: CallAnswer) => void): void {
    const send = (): void => {
      this.#open++;
      this.#line.request({ kind: "call", name, input }, (answer) => {
        this.#open--;
        if (!answer) return;
        deliver(answer as CallAnswer);
        this.#held.shift()?.();
      });
    };
    this.made++;
    this.sent += input.length;
    if (this.#open < AT_ONCE) send();
    else this.#held.push(send);
  }
}

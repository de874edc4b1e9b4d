import { clearAlarm, setAlarm } from "../../kernel/loop.ts";
import { failure } from "./events.ts";

/** `t.plan`: how many assertions and subtests a test must make. */
export class AssertionPlan {
  readonly #expected: number;
  readonly #wait: boolean | number;
  #made = 0;
  #onMet: (() => void) | undefined;

  constructor(expected: number, wait: boolean | number = false) {
    this.#expected = expected;
    this.#wait = wait;
  }

  count(): void {
    if (++this.#made === this.#expected) this.#onMet?.();
  }

  async check(): Promise<void> {
    const wait = this.#wait;
    if (wait !== false && this.#made < this.#expected) {
      await new Promise<void>((resolve) => {
        const alarm = wait === true ? undefined : setAlarm(wait, resolve);
        this.#onMet = () => resolve(alarm && clearAlarm(alarm));
      });
    }
    if (this.#made === this.#expected) return;
    throw failure(`plan expected ${this.#expected} assertions but received ${this.#made}`, "testCodeFailure");
  }
}

import { load } from "../../kernel.ts";
import { checkInteger, errors } from "../shared/checks.ts";
import type { Fn } from "../shared/types.ts";
import { AssertionError } from "./error.ts";

interface Tally {
  name: string;
  expected: number;
  calls: object[];
  stack: Error;
}

export class CallTracker {
  readonly #tallies = new Map<Fn, Tally>();

  #tallyOf(tracked: Fn): Tally {
    const tally = this.#tallies.get(tracked);
    if (!tally) throw errors().wrongValue("tracked", tracked, "is not a tracked function");
    return tally;
  }

  calls(fn: Fn | number = () => {}, expected = 1): Fn {
    if (Reflect.get(load<object>("node/process"), "_exiting")) {
      throw errors().coded(Error, "ERR_UNAVAILABLE_DURING_EXIT", "Cannot call function in process exit handler");
    }
    if (typeof fn === "number") return this.calls(undefined, fn);
    checkInteger(expected, "expected", 1, 2 ** 32 - 1);
    const tally: Tally = { name: fn.name || "calls", expected, calls: [], stack: new Error() };
    const traps = {
      __proto__: null,
      apply(target: Fn, thisArg: unknown, args: unknown[]): unknown {
        tally.calls.push(Object.freeze({ thisArg, arguments: Object.freeze(args.slice()) }));
        return Reflect.apply(target, thisArg, args);
      },
    };
    const tracked = new Proxy(fn, traps);
    this.#tallies.set(tracked, tally);
    return tracked;
  }

  getCalls(tracked: Fn): readonly object[] {
    return Object.freeze(this.#tallyOf(tracked).calls.slice());
  }

  reset(tracked?: Fn): void {
    for (const tally of tracked === undefined ? this.#tallies.values() : [this.#tallyOf(tracked)]) tally.calls = [];
  }

  report(): { message: string }[] {
    const unmet = [...this.#tallies.values()].filter(({ calls, expected }) => calls.length !== expected);
    return unmet.map(({ name, expected, calls, stack }) => ({
      message: `Expected the ${name} function to be executed ${expected} time(s) but was executed ${calls.length} time(s).`,
      actual: calls.length,
      expected,
      operator: name,
      stack,
    }));
  }

  verify(): void {
    const [first, second] = this.report();
    if (!first) return;
    throw new AssertionError({
      message: second ? "Functions were not called the expected number of times" : first.message,
    });
  }
}

import { load } from "../kernel.ts";
import { checkInteger, errors } from "../node/shared/checks.ts";
import { describeClasses } from "../node/shared/show.ts";
import { DOMException } from "./dom-exception.ts";
import { Event, EventTarget } from "./event-target.ts";

const PERMIT = Symbol("only this file makes signals");
let abort: (signal: AbortSignal, reason: unknown) => AbortSignal;

export class AbortSignal extends EventTarget {
  #state: { reason: unknown } | undefined;
  /** The signals that `any` made of this one. */
  readonly #dependents: AbortSignal[] = [];
  #onabort: ((event: Event) => void) | null = null;
  readonly #callOnabort = (event: Event): void => this.#onabort?.(event);

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      const aborted: AbortSignal[] = [];
      const reached = [signal];
      // All are aborted before any listener runs.
      for (const each of reached) {
        if (each.#state) continue;
        each.#state = { reason };
        aborted.push(each);
        for (const dependent of each.#dependents.splice(0)) reached.push(dependent);
      }
      for (const each of aborted) each.dispatchEvent(new Event("abort"));
      return signal;
    };
  }

  constructor(permit: symbol) {
    if (permit !== PERMIT) throw errors().illegalConstructor();
    super();
  }

  static abort(reason?: unknown): AbortSignal {
    return abort(new AbortSignal(PERMIT), reason);
  }

  static timeout(delay: number): AbortSignal {
    const signal = new AbortSignal(PERMIT);
    const expire = (): unknown =>
      abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    load<typeof import("node:timers")>("node/timers")
      .setTimeout(expire, checkInteger(delay, "delay", 0, 2 ** 32 - 1))
      .unref();
    return signal;
  }

  static any(sources: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal(PERMIT);
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.#dependents.push(signal);
    }
    return signal;
  }

  get aborted(): boolean {
    return this.#state !== undefined;
  }

  get reason(): unknown {
    return this.#state?.reason;
  }

  get onabort(): ((event: Event) => void) | null {
    return this.#onabort;
  }

  set onabort(listener: ((event: Event) => void) | null) {
    this.#onabort = listener;
    this.addEventListener("abort", this.#callOnabort);
  }

  throwIfAborted(): void {
    if (this.#state) throw this.#state.reason;
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(PERMIT);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}

describeClasses({ AbortSignal }, "aborted");
describeClasses({ AbortController }, "signal");

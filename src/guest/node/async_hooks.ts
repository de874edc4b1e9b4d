import { refusing } from "./shared/refusing.ts";
import { keepNames } from "./shared/show.ts";
import type { Fn } from "./shared/types.ts";

/**
 * The isolate gives no hook on `await`, so no context could follow one. What would set a context throws. With none
 * set, the rest behaves just as in Node.
 */

const INSTEAD = "Pass the context as an argument.";

class AsyncLocalStorage {
  readonly #defaultValue: unknown;
  readonly run = refusing("AsyncLocalStorage.run", INSTEAD);
  readonly enterWith = refusing("AsyncLocalStorage.enterWith", INSTEAD);

  constructor(options?: { defaultValue?: unknown }) {
    this.#defaultValue = options?.defaultValue;
  }

  static bind(fn: Fn): Fn {
    return fn;
  }

  static snapshot(): (fn: Fn, ...args: unknown[]) => unknown {
    return (fn, ...args) => fn(...args);
  }

  getStore(): unknown {
    return this.#defaultValue;
  }

  exit(fn: Fn, ...args: unknown[]): unknown {
    return fn(...args);
  }

  disable(): void {}
}

class AsyncResource {
  static bind(fn: Fn, _type?: string, receiver?: unknown): Fn {
    return receiver === undefined ? fn : fn.bind(receiver);
  }

  bind(fn: Fn, receiver?: unknown): Fn {
    return AsyncResource.bind(fn, undefined, receiver);
  }

  runInAsyncScope(fn: Fn, receiver?: unknown, ...args: unknown[]): unknown {
    return fn.apply(receiver, args);
  }

  emitDestroy(): this {
    return this;
  }
}

keepNames({ AsyncResource });

export default {
  AsyncLocalStorage,
  AsyncResource,
  createHook: refusing("async_hooks.createHook", INSTEAD),
  executionAsyncResource: refusing("async_hooks.executionAsyncResource", INSTEAD),
  // Node's answer, too, where no hook tracks promises.
  executionAsyncId: (): number => 0,
  triggerAsyncId: (): number => 0,
};

import { currentFrame, enterFrame, inFrame } from "./async_hooks/flow.ts";
import { checkFunction, checkObject, checkString } from "./shared/checks.ts";
import { refusing } from "./shared/refusing.ts";
import { keepNames } from "./shared/show.ts";
import type { Fn } from "./shared/types.ts";

const INSTEAD = "Use AsyncLocalStorage.";

class AsyncLocalStorage {
  readonly #defaultValue: unknown;
  readonly #name: string;

  constructor(options: { defaultValue?: unknown; name?: unknown } = {}) {
    checkObject(options, "options");
    this.#defaultValue = options.defaultValue;
    this.#name = `${options.name ?? ""}`;
  }

  static bind(fn: Fn): Fn {
    return AsyncResource.bind(fn);
  }

  static snapshot(): Fn {
    return AsyncResource.bind((fn, ...args) => (fn as Fn)(...args));
  }

  get name(): string {
    return this.#name;
  }

  getStore(): unknown {
    return currentFrame().has(this) ? currentFrame().get(this) : this.#defaultValue;
  }

  run(store: unknown, fn: Fn, ...args: unknown[]): unknown {
    const outer = this.getStore();
    this.enterWith(store);
    try {
      return Reflect.apply(fn, null, args);
    } finally {
      // What `fn` has entered in another storage stays.
      this.enterWith(outer);
    }
  }

  exit(fn: Fn, ...args: unknown[]): unknown {
    return this.run(undefined, fn, ...args);
  }

  enterWith(store: unknown): void {
    enterFrame(new Map(currentFrame()).set(this, store));
  }

  disable(): void {
    enterFrame(new Map([...currentFrame()].filter(([storage]) => storage !== this)));
  }
}

class AsyncResource {
  readonly #frame = currentFrame();

  constructor(type: string) {
    checkString(type, "type");
  }

  static bind(fn: Fn, type = "bound-anonymous-fn", receiver?: unknown): Fn {
    return new AsyncResource(type).bind(fn, receiver);
  }

  bind(fn: Fn, receiver?: unknown): Fn {
    checkFunction(fn, "fn");
    const run = this.runInAsyncScope.bind(this, fn);
    function bound(this: unknown, ...args: unknown[]): unknown {
      return run(receiver === undefined ? this : receiver, ...args);
    }
    return Object.defineProperty(bound, "length", { value: fn.length });
  }

  runInAsyncScope(fn: Fn, receiver?: unknown, ...args: unknown[]): unknown {
    return inFrame(this.#frame, fn, receiver, args);
  }

  emitDestroy(): this {
    return this;
  }
}

keepNames({ AsyncResource });

export default {
  AsyncLocalStorage,
  AsyncResource,
  // The kinds of native resource that hooks are told of.
  asyncWrapProviders: Object.freeze({ __proto__: null, NONE: 0 }),
  createHook: refusing("async_hooks.createHook", INSTEAD),
  executionAsyncResource: refusing("async_hooks.executionAsyncResource", INSTEAD),
  // Node's answer, too, where no hook tracks promises.
  executionAsyncId: (): number => 0,
  triggerAsyncId: (): number => 0,
};

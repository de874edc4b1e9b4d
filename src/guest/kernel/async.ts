import { hooks, interceptConstructor, load, natives } from "../kernel.ts";
import { type Disposer, disposerOf, followDisposals } from "./disposal.ts";
import { Extensible } from "./extensible.ts";
import { iterated } from "./iterated.ts";
import {
  awaiting,
  beforeRejecting,
  expect,
  fulfilled,
  keep,
  keepUnseen,
  mayBeThenable,
  queueSweep,
} from "./promises.ts";
import { replaceMethod } from "./replace-method.ts";

/**
 * The promises that the language makes by itself. An async function cannot reach its own, so each is called through a
 * function that looks like it. sandbox/modules/instrument.ts writes the calls of `ºasync`.
 */

type Callable = (...args: unknown[]) => unknown;

interface Holder {
  hold(value: unknown): true;
  [Symbol.asyncDispose](): unknown;
}

const { apply, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } = Reflect;
const [asyncFunction, asyncGenerator] = natives.asyncPrototypes();
const { toString: textOf } = natives;

/** How the innermost call of an async function has ended, as far as its code has said. */
let outcome: "unknown" | "pending" | "fulfilled" | undefined;
let returnedValue: unknown;

function suspend(): void {
  if (outcome !== "unknown") return;
  outcome = "pending";
  queueSweep();
}

natives.standIns ??= class extends Extensible {
  readonly #original: object;

  constructor(tracked: object, original: object) {
    super(tracked);
    this.#original = original;
  }

  static originalOf(value: unknown): object | undefined {
    return typeof value === "function" && #original in value ? value.#original : undefined;
  }
};
const Tracked = natives.standIns;

/**
 * At the very end of the stack there is no room to watch a promise. Its caller then gets that overflow as an exception,
 * and never the promise, which stays here until there is room to mark it as handled.
 */
const superseded: object[] = [];

function watchRejected(): void {
  while (superseded.length > 1) {
    (superseded[0] as Promise<unknown>).catch(() => {});
    superseded.shift();
  }
  beforeRejecting(superseded[0] as object);
  superseded.length = 0;
}

/**
 * Not a proxy, which V8 refuses as a disposer, and only one frame, as a stack has room for few.
 * `label` is what a stack calls a function that has no name.
 */
function track(original: Callable, label?: string): Callable {
  if (getPrototypeOf(original) !== asyncFunction) return original;
  const { name, length } = original;
  const tracked = {
    [name](...args: unknown[]): object {
      const outer = outcome;
      outcome = "unknown";
      try {
        const promise = apply(original, this, args) as object;
        if (outcome !== "unknown") return outcome === "pending" ? keep(promise) : fulfilled(promise, returnedValue);
        superseded[superseded.length] = promise;
        watchRejected();
        return promise;
      } finally {
        outcome = outer;
        returnedValue = undefined;
      }
    },
  }[name] as Callable;
  if (label) defineProperty(original, "name", { value: label });
  if (length > 0) defineProperty(tracked, "length", { value: length });
  setPrototypeOf(tracked, asyncFunction);
  return new Tracked(tracked, original) as Callable;
}

/** Whether a value is an async function as it was written. */
function isUntracked(value: unknown): value is Callable {
  return typeof value === "function" && apply(textOf, value, []).startsWith("async");
}

/** All that can be done at a `return` after which more code may run. */
function returning(value: unknown): unknown {
  return hooks.flow?.bindThenable(value) ?? value;
}

const renamed = new WeakMap<object, object>();

export const ºasync = {
  track,
  iterated(iterable: unknown, name: string): object {
    const steps = iterated(iterable, name);
    suspend();
    return steps;
  },
  /** A declaration's variable may hold something else by now: a scope can have two of one name. */
  declared: (value: unknown): unknown => (isUntracked(value) ? track(value) : value),
  /** For a function that had to give up its name. */
  named(original: Callable, name: string): object {
    let tracked = renamed.get(original);
    if (!tracked) {
      defineProperty(original, "name", { value: name });
      tracked = track(original);
      renamed.set(original, tracked);
    }
    return tracked;
  },
  methods(owner: object): object {
    for (const key of ownKeys(owner)) {
      const original = getOwnPropertyDescriptor(owner, key)?.value;
      if (isUntracked(original)) defineProperty(owner, key, { value: track(original) });
    }
    return owner;
  },
  awaited(value: unknown): unknown {
    const isResumed = outcome === undefined;
    suspend();
    const awaited = awaiting(value);
    if (isResumed) hooks.flow?.leave();
    return awaited;
  },
  returning,
  /** A loop may make millions of promises before the next sweep, and those that are fulfilled need no keeping. */
  returned(value?: unknown): unknown {
    const given = returning(value);
    if (outcome === undefined) hooks.flow?.leave();
    else if (mayBeThenable(value)) suspend();
    else {
      outcome = "fulfilled";
      returnedValue = value;
    }
    return given;
  },
  /** Disposed of in place of the value that it is given to hold, so that V8's `await` is seen. */
  holder(): Holder {
    let dispose: Disposer | undefined;
    return {
      hold(value: unknown): true {
        dispose = disposerOf(value);
        return true;
      },
      // V8 makes a promise of the result, and then awaits that.
      [Symbol.asyncDispose]: () => expect(ºasync.awaited(dispose?.()), true),
    };
  },
};

export function fromAsync(original: typeof Array.fromAsync, self: unknown, [items, map, ...rest]: unknown[]): unknown {
  const isIterable = Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items);
  const bound = hooks.flow?.bind(map) ?? map;
  const mapping =
    typeof bound === "function" ? new Proxy(bound, { apply: (...call) => awaiting(apply(...call)) }) : map;
  queueSweep();
  return keepUnseen(apply(original, self, [isIterable ? iterated(items, "items") : items, mapping, ...rest]) as object);
}

export const { AsyncDisposableStack } = natives;

function keepResults(owner: object, key: PropertyKey): void {
  replaceMethod(owner, key, (original) => ({
    method(...args: unknown[]): object {
      queueSweep();
      // A generator awaits this value, and then runs its `finally` blocks.
      if (key === "return" && hooks.flow) args[0] = awaiting(args[0]);
      return keepUnseen(apply(hooks.flow?.bind(original) ?? original, this, args) as object);
    },
  }));
}

for (const key of ["next", "return", "throw"]) keepResults(asyncGenerator.prototype, key);
keepResults(getPrototypeOf(asyncGenerator.prototype) as object, Symbol.asyncDispose);
for (const key of ["disposeAsync", Symbol.asyncDispose]) keepResults(AsyncDisposableStack.prototype, key);
followDisposals();
for (const prototype of [asyncFunction, asyncGenerator]) interceptConstructor(prototype, load);

import { Extensible } from "../../kernel/extensible.ts";
import { type Flow, hooks, natives } from "../../kernel.ts";
import type { Fn } from "../shared/types.ts";

/** What each `AsyncLocalStorage` holds. A frame never changes, so to keep one is to keep them all as they were. */
export type Frame = ReadonlyMap<object, unknown>;

const EMPTY: Frame = new Map();
const resolved = natives.Promise.resolve();

let current = EMPTY;
let isLeaving = false;
let latestThrow: { error: unknown; frame: Frame } | undefined;

class Marked extends Extensible {
  #frame = current;

  static mark(promise: object): void {
    if (#frame in promise) promise.#frame = current;
    else if (current !== EMPTY) new Marked(promise);
  }

  static frameOf(promise: object): Frame {
    return #frame in promise ? promise.#frame : EMPTY;
  }
}

export function currentFrame(): Frame {
  return current;
}

function setFrame(frame: Frame): void {
  // Until a store is set, promises and timers pay nothing for this.
  if (frame !== EMPTY) hooks.flow = flow;
  current = frame;
}

/** The frame lasts until the running code ends. That is not always seen, so a microtask ends it at the latest. */
export function enterFrame(frame: Frame): void {
  setFrame(frame);
  if (isLeaving || frame === EMPTY) return;
  isLeaving = true;
  // Our own `then` would put the frame back afterwards.
  natives.then.call(resolved, () => {
    isLeaving = false;
    flow.leave();
  });
}

export function inFrame(frame: Frame, fn: Fn, self: unknown, args: unknown[]): unknown {
  const outer = current;
  setFrame(frame);
  try {
    return Reflect.apply(fn, self, args);
  } finally {
    current = outer;
  }
}

function thenOf(value: unknown): unknown {
  try {
    return Object(value) === value ? (value as { then?: unknown }).then : undefined;
  } catch {
    // V8 reads it next, and rejects with what is thrown.
    return undefined;
  }
}

function bindTo<Callback>(frame: Frame, callback: Callback): Callback {
  if (typeof callback !== "function") return callback;
  return function (this: unknown, ...args: unknown[]) {
    try {
      return inFrame(frame, callback as Fn, this, args);
    } catch (error) {
      latestThrow = { error, frame };
      throw error;
    }
  } as Callback;
}

const flow: Flow = {
  bind: (callback) => bindTo(current, callback),
  bindToThrower: (error, callback) =>
    latestThrow && latestThrow.error === error ? bindTo(latestThrow.frame, callback) : undefined,
  mark: Marked.mark,
  bindToMark: (promise, callback) => bindTo(Marked.frameOf(promise), callback),
  bindThenable(value) {
    const then = thenOf(value);
    if (typeof then !== "function" || then === natives.Promise.prototype.then) return value;
    // It may resolve with another thenable.
    const follow = (resolve: Fn, reject: Fn): unknown =>
      Reflect.apply(then, value, [(next: unknown) => resolve(flow.bindThenable(next)), reject]);
    // biome-ignore lint/suspicious/noThenProperty: it stands for a thenable.
    return { then: flow.bind(follow) };
  },
  resumer() {
    const frame = current;
    // Not a bound function, which V8 refuses as a disposer.
    return () => enterFrame(frame);
  },
  leave: () => setFrame(EMPTY),
};

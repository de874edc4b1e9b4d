import { type Flow, hooks, natives } from "../../kernel.ts";
import type { Fn } from "../shared/types.ts";

/** What each `AsyncLocalStorage` holds. A frame never changes, so to keep one is to keep them all as they were. */
export type Frame = ReadonlyMap<object, unknown>;

const EMPTY: Frame = new Map();
const resolved = natives.Promise.resolve();

let current = EMPTY;
let isLeaving = false;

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

const flow: Flow = {
  bind(fn) {
    const frame = current;
    if (typeof fn !== "function") return fn;
    return function (this: unknown, ...args: unknown[]) {
      return inFrame(frame, fn as Fn, this, args);
    } as typeof fn;
  },
  bindThenable(value) {
    const then = thenOf(value);
    const isForeign = typeof then === "function" && then !== natives.Promise.prototype.then;
    // biome-ignore lint/suspicious/noThenProperty: it stands for a thenable.
    return isForeign ? { then: flow.bind(then.bind(value)) } : value;
  },
  resumer() {
    const frame = current;
    // Not a bound function, which V8 refuses as a disposer.
    return () => enterFrame(frame);
  },
  leave: () => setFrame(EMPTY),
};

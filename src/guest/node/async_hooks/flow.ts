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

const flow: Flow = {
  bind(fn) {
    const frame = current;
    if (typeof fn !== "function") return fn;
    return function (this: unknown, ...args: unknown[]) {
      return inFrame(frame, fn as Fn, this, args);
    } as typeof fn;
  },
  resumer: () => enterFrame.bind(undefined, current),
  leave: () => setFrame(EMPTY),
};

import timers from "node:timers";
import { checkObject, errors } from "./shared/checks.ts";

interface TimerOptions {
  signal?: AbortSignal;
  ref?: boolean;
}

function wait<T>(
  start: (ring: () => void) => Disposable & { unref(): void },
  value: T,
  options: TimerOptions,
): Promise<T> {
  return new Promise((resolve, reject) => {
    checkObject(options, "options");
    const { signal, ref = true } = options;
    if (signal?.aborted) throw errors().aborted(signal);
    const abort = (): void => {
      timer[Symbol.dispose]();
      reject(errors().aborted(signal as AbortSignal));
    };
    const timer = start(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    if (!ref) timer.unref();
    signal?.addEventListener("abort", abort, { once: true });
  });
}

function setTimeout<T>(delay?: number, value?: T, options: TimerOptions = {}): Promise<T | undefined> {
  return wait((ring) => timers.setTimeout(ring, delay), value, options);
}

function setImmediate<T>(value?: T, options: TimerOptions = {}): Promise<T | undefined> {
  return wait((ring) => timers.setImmediate(ring), value, options);
}

async function* setInterval<T>(delay?: number, value?: T, options: TimerOptions = {}): AsyncGenerator<T | undefined> {
  const { signal, ref = true } = options;
  let due = 0;
  let wake = (): void => {};
  const abort = (): void => wake();
  const timer = timers.setInterval(() => {
    due++;
    wake();
  }, delay);
  if (!ref) timer.unref();
  signal?.addEventListener("abort", abort);
  try {
    while (!signal?.aborted) {
      if (due === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      for (; due > 0; due--) yield value;
    }
    throw errors().aborted(signal);
  } finally {
    timer.close();
    signal?.removeEventListener("abort", abort);
  }
}

class Scheduler {
  constructor() {
    throw errors().illegalConstructor();
  }

  wait(delay: number, options?: TimerOptions): Promise<unknown> {
    return setTimeout(delay, undefined, options);
  }

  yield(): Promise<unknown> {
    return setImmediate();
  }
}

export default {
  setTimeout,
  setImmediate,
  setInterval,
  scheduler: Object.create(Scheduler.prototype) as Scheduler,
};

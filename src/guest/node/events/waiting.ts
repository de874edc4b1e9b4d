import type EventEmitter from "node:events";
import { errors } from "../shared/checks.ts";

type EventSource = EventEmitter | EventTarget;
type Subscribed = (...args: never[]) => void;

/** Adds listeners to emitters and event targets alike, and later removes them all. */
class Subscriptions {
  readonly #removals: (() => void)[] = [];

  add(source: EventSource | undefined, name: string, given: Subscribed): void {
    const listener = given as () => void;
    if (source === undefined) return;
    if ("on" in Object(source)) {
      (source as EventEmitter).on(name, listener);
      this.#removals.push(() => (source as EventEmitter).removeListener(name, listener));
    } else if ("addEventListener" in Object(source)) {
      (source as EventTarget).addEventListener(name, listener);
      this.#removals.push(() => (source as EventTarget).removeEventListener(name, listener));
    } else throw errors().wrongType("emitter", "an instance of EventEmitter", source);
  }

  /** Calls `fail` on an emitter's error, or when the signal aborts. */
  watch(source: EventSource, name: string, signal: AbortSignal | undefined, fail: (error: unknown) => void): void {
    if (name !== "error" && "on" in source) this.add(source, "error", fail);
    this.add(signal, "abort", () => fail(errors().aborted(signal as AbortSignal)));
  }

  remove(): void {
    for (const remove of this.#removals.splice(0)) remove();
  }
}

export async function once(
  source: EventSource,
  name: string,
  { signal }: { signal?: AbortSignal } = {},
): Promise<unknown[]> {
  if (signal?.aborted) throw errors().aborted(signal);
  const listeners = new Subscriptions();
  return new Promise((resolve, reject) => {
    listeners.add(source ?? null, name, (...args) => {
      listeners.remove();
      resolve(args);
    });
    listeners.watch(source, name, signal, (error) => {
      listeners.remove();
      reject(error);
    });
  });
}

export interface OnOptions {
  signal?: AbortSignal;
  close?: string[];
  highWaterMark?: number;
  lowWaterMark?: number;
}

/** Iterates over events, each as `pick` makes it from the arguments. */
export function iterate<T>(
  source: EventSource,
  name: string,
  { signal, close = [], highWaterMark = Infinity, lowWaterMark = 1 }: OnOptions,
  pick: (args: unknown[]) => T,
): AsyncIterableIterator<T> {
  if (signal?.aborted) throw errors().aborted(signal);
  const listeners = new Subscriptions();
  const waiting: PromiseWithResolvers<IteratorResult<T>>[] = [];
  const flow = source as unknown as { pause(): void; resume(): void };
  // Two stacks, because shifting a long array takes time in proportion to its length.
  let arrived: T[] = [];
  let ready: T[] = [];
  let failure: { error: unknown } | undefined;
  let paused = false;
  let ended = false;

  const end = (): Promise<IteratorResult<T>> => {
    ended = true;
    listeners.remove();
    for (const { resolve } of waiting.splice(0)) resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  };
  const fail = (error: unknown): void => {
    if (waiting.length > 0) waiting.shift()?.reject(error);
    else failure = { error };
    end();
  };
  const next = (): Promise<IteratorResult<T>> => {
    if (ready.length === 0 && arrived.length > 0) [ready, arrived] = [arrived.reverse(), ready];
    if (ready.length > 0) {
      const value = ready.pop() as T;
      if (paused && ready.length + arrived.length < lowWaterMark) {
        paused = false;
        if (!ended) flow.resume();
      }
      return Promise.resolve({ value, done: false });
    }
    if (failure) {
      const { error } = failure;
      failure = undefined;
      return Promise.reject(error);
    }
    if (ended) return end();
    const later = Promise.withResolvers<IteratorResult<T>>();
    waiting.push(later);
    return later.promise;
  };

  listeners.add(source, name, (...args) => {
    if (waiting.length > 0) waiting.shift()?.resolve({ value: pick(args), done: false });
    else if (arrived.push(pick(args)) + ready.length > highWaterMark && !paused) {
      paused = true;
      flow.pause();
    }
  });
  listeners.watch(source, name, signal, fail);
  for (const event of close) listeners.add(source, event, end);

  const iterator: AsyncIterableIterator<T> = {
    next,
    return: end,
    throw(error) {
      fail(error);
      return next();
    },
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}

import { load } from "../kernel.ts";
import EventEmitter from "./events/emitter.ts";
import { iterate, type OnOptions, once } from "./events/waiting.ts";
import { checkNonNegative, errors } from "./shared/checks.ts";

/** An event target here never warns, so its limit is only kept to be read. */
const limits = new WeakMap<object, number>();

function checkTarget(source: unknown, name: string): object {
  if (source instanceof targets().EventTarget) return source;
  throw errors().wrongType(name, "an instance of EventEmitter or EventTarget", source);
}

const targets = (): Units["web/event-target"] => load("web/event-target");

export default Object.assign(EventEmitter, {
  usingDomains: false,
  once,
  on: (source: NodeJS.EventEmitter, name: string, options: OnOptions = {}) =>
    iterate(source, name, options, (args) => args),
  getEventListeners: (source: NodeJS.EventEmitter | EventTarget, name: string): unknown[] =>
    "listeners" in source ? source.listeners(name) : targets().listenersOf(source, name),
  listenerCount: (source: NodeJS.EventEmitter, name: string): number => source.listenerCount(name),
  getMaxListeners: (source: NodeJS.EventEmitter): number =>
    source?.getMaxListeners?.() ??
    limits.get(checkTarget(source, "emitter")) ??
    (source instanceof load("web/abort").AbortSignal ? 0 : EventEmitter.defaultMaxListeners),
  setMaxListeners(count = EventEmitter.defaultMaxListeners, ...sources: NodeJS.EventEmitter[]): void {
    checkNonNegative(count, "setMaxListeners");
    if (sources.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const source of sources) {
      if (typeof source?.setMaxListeners === "function") source.setMaxListeners(count);
      else limits.set(checkTarget(source, "eventTargets"), count);
    }
  },
  addAbortListener(signal: AbortSignal, listener: () => void): Disposable {
    if (signal.aborted) Promise.resolve().then(listener);
    else signal.addEventListener("abort", listener, { once: true });
    return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
  },
  EventEmitterAsyncResource: class EventEmitterAsyncResource extends EventEmitter {
    readonly asyncResource = new (load<typeof import("node:async_hooks")>("node/async_hooks").AsyncResource)("emitter");

    override emit(name: string | symbol, ...args: unknown[]): boolean {
      return this.asyncResource.runInAsyncScope(() => super.emit(name, ...args));
    }

    /** No hook can be listening. */
    emitDestroy(): void {}
  },
});

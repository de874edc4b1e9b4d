import EventEmitter from "events/events.js";
import { load } from "../kernel.ts";
import { iterate, type OnOptions, once } from "./events/waiting.ts";
import { checkInteger, errors } from "./shared/checks.ts";

/** The `events` package is the emitter of Node 11. This adds what Node has gained since. */

const CAPTURES = Symbol("kCapture");
const SHAPE_MODE = Symbol("shapeMode");
const REJECTION = Symbol.for("nodejs.rejection");
const errorMonitor = Symbol("events.errorMonitor");

type Name = string | symbol;
type Listener = ((...args: unknown[]) => unknown) & { listener?: Listener };
type Emitter = EventEmitter & {
  _events?: Record<Name, Listener | Listener[] | undefined>;
  [CAPTURES]?: boolean;
  [REJECTION]?(error: unknown, name: Name, ...args: unknown[]): void;
};

const statics = EventEmitter as unknown as { init(options?: object): void; captureRejections: boolean };
const { init } = statics;
const targets = (): typeof import("../lib/event-target.ts") => load("lib/event-target");

function unhandled(error: unknown): Error {
  if (error instanceof Error) return error;
  const shown = load<typeof import("../lib/inspect.ts")>("lib/inspect").inspect(error);
  return Object.assign(errors().coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${shown})`), { context: error });
}

function capture(emitter: Emitter, result: unknown, name: Name, args: unknown[]): void {
  (result as PromiseLike<unknown> | undefined)?.then?.(undefined, (error) =>
    load<NodeJS.Process>("node/process").nextTick(() => {
      if (emitter[REJECTION]) return emitter[REJECTION](error, name, ...args);
      // A rejection in the error's own listener must not come round again.
      emitter[CAPTURES] = false;
      try {
        emitter.emit("error", error);
      } finally {
        emitter[CAPTURES] = true;
      }
    }),
  );
}

Object.assign(EventEmitter.prototype, {
  emit(this: Emitter, name: Name, ...args: unknown[]): boolean {
    if (name === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
    const found = this._events?.[name];
    if (found === undefined) {
      if (name === "error") throw unhandled(args[0]);
      return false;
    }
    for (const listener of typeof found === "function" ? [found] : found.slice()) {
      const result = listener.apply(this, args);
      if (result !== undefined && this[CAPTURES]) capture(this, result, name, args);
    }
    return true;
  },
  listenerCount(this: Emitter, name: Name, listener?: Listener): number {
    const found = this._events?.[name] ?? [];
    if (listener) return this.listeners(name).filter((other) => other === listener).length;
    return typeof found === "function" ? 1 : found.length;
  },
});

export default Object.assign(EventEmitter, {
  init(this: Emitter, options?: { captureRejections?: boolean }): void {
    init.call(this);
    Object.assign(this, { [SHAPE_MODE]: false, [CAPTURES]: options?.captureRejections || statics.captureRejections });
  },
  captureRejections: false,
  captureRejectionSymbol: REJECTION,
  errorMonitor,
  usingDomains: false,
  once,
  on: (source: EventEmitter, name: string, options: OnOptions = {}) => iterate(source, name, options, (args) => args),
  getEventListeners: (source: EventEmitter | EventTarget, name: string): unknown[] =>
    "listeners" in source ? source.listeners(name) : targets().listenersOf(source, name),
  getMaxListeners: (source: EventEmitter): number => source.getMaxListeners?.() ?? EventEmitter.defaultMaxListeners,
  setMaxListeners(count = EventEmitter.defaultMaxListeners, ...sources: EventEmitter[]): void {
    if (count !== Infinity) checkInteger(count, "setMaxListeners");
    if (sources.length === 0) EventEmitter.defaultMaxListeners = count;
    // An event target here never warns, so it has no limit to raise.
    for (const source of sources) source.setMaxListeners?.(count);
  },
  addAbortListener(signal: AbortSignal, listener: () => void): Disposable {
    if (signal.aborted) Promise.resolve().then(listener);
    else signal.addEventListener("abort", listener, { once: true });
    return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
  },
  EventEmitterAsyncResource: class EventEmitterAsyncResource extends EventEmitter {
    /** No hook can be listening. */
    emitDestroy(): void {}
  },
});

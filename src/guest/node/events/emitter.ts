import type NodeEmitter from "node:events";
import { load } from "../../kernel.ts";
import { checkFunction, checkNonNegative, errors } from "../shared/checks.ts";

/** A plain function with public fields: packages call it on objects of their own, and reach into `_events`. */

type EventName = string | symbol;
/** With `listener`, it stands for that function. */
type Listener = ((...args: unknown[]) => unknown) & { listener?: Listener };
type Listeners = Listener[] & { warned?: boolean };

const CAPTURES = Symbol("kCapture");
const SHAPE_MODE = Symbol("shapeMode");
const REJECTION = Symbol.for("nodejs.rejection");
const errorMonitor = Symbol("events.errorMonitor");
let defaultMost = 10;

interface Emitter {
  /** A list is never changed while an event goes through it: `emit` takes a copy. */
  _events: Record<EventName, Listener | Listeners | undefined> | undefined;
  _eventsCount: number;
  _maxListeners: number | undefined;
  [SHAPE_MODE]: boolean;
  [CAPTURES]: boolean;
  [REJECTION]?(error: unknown, name: EventName, ...args: unknown[]): void;
  emit(name: EventName, ...args: unknown[]): boolean;
  on(name: EventName, listener: Listener): this;
  prependListener(name: EventName, listener: Listener): this;
  removeListener(name: EventName, listener: Listener): this;
}

const inspect = (value: unknown, depth = 2): string => load("node/inspect/inspect").inspect(value, { depth });
const process = (): NodeJS.Process => load("node/process");
const unwrapped = (listener: Listener): Listener => listener.listener ?? listener;

function listenersOf({ _events }: Emitter, name: EventName): Listeners {
  const found = _events?.[name];
  return typeof found === "function" ? [found] : (found ?? []);
}

function store(emitter: Emitter, name: EventName, listeners: Listeners): void {
  const events = emitter._events as NonNullable<Emitter["_events"]>;
  emitter._eventsCount += Number(listeners.length > 0) - Number(events[name] !== undefined);
  if (listeners.length === 0) delete events[name];
  else events[name] = listeners.length === 1 ? listeners[0] : listeners;
}

function add(emitter: Emitter, name: EventName, listener: Listener, how: "push" | "unshift"): Emitter {
  checkFunction(listener, "listener");
  emitter._events ??= Object.create(null);
  if (emitter._events?.newListener) emitter.emit("newListener", name, unwrapped(listener));
  const listeners = listenersOf(emitter, name);
  const count = listeners[how](listener);
  store(emitter, name, listeners);
  const most = emitter._maxListeners ?? defaultMost;
  if (most > 0 && count > Math.max(1, most) && !listeners.warned) {
    listeners.warned = true;
    const message = `Possible EventEmitter memory leak detected. ${count} ${String(name)} listeners added to ${inspect(emitter, -1)}. MaxListeners is ${most}. Use emitter.setMaxListeners() to increase limit`;
    const details = { name: "MaxListenersExceededWarning", emitter, type: name, count };
    process().emitWarning(Object.assign(new Error(message), details));
  }
  return emitter;
}

function onlyOnce(emitter: Emitter, name: EventName, listener: Listener): Listener {
  checkFunction(listener, "listener");
  let isSpent = false;
  const wrapper: Listener = (...args) => {
    if (isSpent) return undefined;
    isSpent = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  };
  wrapper.listener = listener;
  return wrapper;
}

function unhandled(error: unknown): Error {
  if (error instanceof Error) return error;
  let shown: string;
  try {
    shown = inspect(error);
  } catch {
    shown = String(error);
  }
  const message = `Unhandled error. (${shown})`;
  return Object.assign(errors().coded(Error, "ERR_UNHANDLED_ERROR", message), { context: error });
}

function call(emitter: Emitter, listener: Listener, name: EventName, args: unknown[]): void {
  const result = listener.apply(emitter, args) as PromiseLike<unknown> | undefined;
  if (!emitter[CAPTURES] || typeof result?.then !== "function") return;
  result.then(undefined, (error) =>
    process().nextTick(() => {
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

const methods = {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  setMaxListeners(count: unknown) {
    this._maxListeners = checkNonNegative(count, "setMaxListeners");
    return this;
  },
  getMaxListeners(): number {
    return this._maxListeners ?? defaultMost;
  },
  emit(name: EventName, ...args: unknown[]): boolean {
    if (name === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
    const found = this._events?.[name];
    if (typeof found === "function") call(this, found, name, args);
    else if (found) for (const listener of found.slice()) call(this, listener, name, args);
    else if (name === "error") throw unhandled(args[0]);
    return found !== undefined;
  },
  addListener(name: EventName, listener: Listener): Emitter {
    return add(this, name, listener, "push");
  },
  prependListener(name: EventName, listener: Listener): Emitter {
    return add(this, name, listener, "unshift");
  },
  once(name: EventName, listener: Listener): Emitter {
    this.on(name, onlyOnce(this, name, listener));
    return this;
  },
  prependOnceListener(name: EventName, listener: Listener): Emitter {
    this.prependListener(name, onlyOnce(this, name, listener));
    return this;
  },
  removeListener(name: EventName, listener: Listener): Emitter {
    checkFunction(listener, "listener");
    const listeners = listenersOf(this, name);
    const index = listeners.findLastIndex((other) => other === listener || other.listener === listener);
    if (index < 0) return this;
    listeners.splice(index, 1);
    store(this, name, listeners);
    if (this._events?.removeListener) this.emit("removeListener", name, unwrapped(listener));
    return this;
  },
  removeAllListeners(...given: [] | [EventName]): Emitter {
    const isWatched = this._events?.removeListener !== undefined;
    const others = Reflect.ownKeys(this._events ?? {}).filter((name) => name !== "removeListener");
    for (const name of given.length > 0 ? given.slice(0, 1) : [...others, "removeListener"]) {
      const listeners = listenersOf(this, name);
      if (isWatched) for (const listener of listeners.toReversed()) this.removeListener(name, listener);
      else if (listeners.length > 0) store(this, name, []);
    }
    return this;
  },
  listeners(name: EventName): Listener[] {
    return listenersOf(this, name).map(unwrapped);
  },
  rawListeners(name: EventName): Listener[] {
    return listenersOf(this, name).slice();
  },
  listenerCount(name: EventName, listener?: Listener): number {
    const all = listenersOf(this, name);
    return (listener ? all.filter((other) => other === listener || other.listener === listener) : all).length;
  },
  eventNames(): EventName[] {
    return Reflect.ownKeys(this._events ?? {});
  },
} satisfies ThisType<Emitter> & Record<string, unknown>;

function EventEmitter(this: Emitter, options?: { captureRejections?: boolean }): void {
  statics.init.call(this, options);
}

Object.assign(EventEmitter.prototype, methods, { on: methods.addListener, off: methods.removeListener });

const statics = Object.assign(EventEmitter, {
  EventEmitter,
  captureRejections: false,
  captureRejectionSymbol: REJECTION,
  errorMonitor,
  init(this: Emitter, options?: { captureRejections?: boolean }): void {
    // An emitter may serve as another's prototype.
    if (!this._events || this._events === Object.getPrototypeOf(this)?._events) {
      this._events = Object.create(null);
      this._eventsCount = 0;
    }
    this._maxListeners ||= undefined;
    this[SHAPE_MODE] = false;
    this[CAPTURES] = options?.captureRejections || statics.captureRejections;
  },
});

Object.defineProperty(EventEmitter, "defaultMaxListeners", {
  get: () => defaultMost,
  set(count: unknown) {
    defaultMost = checkNonNegative(count, "defaultMaxListeners");
  },
  enumerable: true,
});

export default EventEmitter as unknown as typeof NodeEmitter;

import { crash, disguise, type Flow, hooks, load, natives, proxied } from "../kernel.ts";
import { Extensible } from "./extensible.ts";

/**
 * Finds every unhandled rejection. isolated-vm cannot: it holds a rejected promise only weakly until its task ends.
 *
 * Each promise that may reject is seen where it is made: here, or in async.ts. It is handled either by our `then`, or by
 * an `await`, which reads its `constructor`. One that is still unhandled a microtask later gets a reaction of ours, which
 * notes its rejection. So nothing is held for long, and a promise that is awaited at once has only that one reaction,
 * without which V8 leaves the `async` frames out of a stack.
 */

type Executor = (resolve: (value: unknown) => void, reject: (reason: unknown) => void) => void;

const Native = natives.Promise;
const { prototype, resolve: nativeResolve, all: nativeAll } = Native;
const { apply, construct, defineProperty, deleteProperty, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const nativeThen = Function.prototype.call.bind(prototype.then) as (
  promise: object,
  ...reactions: unknown[]
) => Promise<unknown>;
/** With no constructor, `then` looks no further for one. */
const NO_CONSTRUCTOR = { value: undefined, configurable: true };
const resolved = Object.defineProperty(Native.resolve(), "constructor", NO_CONSTRUCTOR);

/** Made since the last sweep. */
let recent: object[] = [];
let sweepIsQueued = false;
/** The reason of each rejection that is neither handled nor reported, in the order of their rejection. */
const unhandled = new Map<object, unknown>();
let handledLate: object[] = [];
/** What V8 is about to add a reaction to, and whether it will then await a promise of its own. */
let expected: unknown;
let expectsOwn = false;
/** What we are about to add a reaction of our own to. */
let watched: object | undefined;
/** The latest promise that was born fulfilled. It is usually the next to be awaited, and needs no mark. */
let harmless: object | undefined;
/** What `Promise.all` or its like is about to call `then` on, with reactions that cannot throw. */
let combined: unknown;

/** A promise with this field is handled. */
class Handled extends Extensible {
  readonly #handled = true;

  static has(promise: object): boolean {
    return #handled in promise && promise.#handled;
  }
}

type State = "pending" | { isRejected: boolean; value: unknown };

/** Only for printing: JavaScript cannot ask how a promise has settled. */
class Noted extends Extensible {
  #state: State | undefined;

  /** Undefined forgets what was known. */
  static note(promise: object, state: State | undefined): void {
    if (#state in promise) promise.#state = state;
    else if (state && notesLeft > 0) {
      notesLeft--;
      new Noted(promise).#state = state;
    }
  }

  static stateOf(promise: object): State | undefined {
    return #state in promise ? promise.#state : undefined;
  }
}
/** A note costs half as much as the `await` of a new promise, so code that makes very many stops paying for them. */
let notesLeft = 10_000;
/** From this index on, the promises in `recent` can settle only in a job, and so after the next sweep. */
let pendingFrom = 0;

/** Undefined if it is not known. Even a reaction that has not run proves nothing, as it may be next in the queue. */
export function stateOf(promise: object): State | undefined {
  return Noted.stateOf(promise) ?? (recent.includes(promise, pendingFrom) ? "pending" : undefined);
}

/** For a promise that settles only after `beforeResolving` or `beforeRejecting`. */
export function opened(promise: object): void {
  Noted.note(promise, "pending");
}

function noteOutcome(promise: object, isRejected: boolean, value: unknown): void {
  Noted.note(promise, { isRejected, value });
}

const reported = new WeakSet<object>();
let anyReported = false;

function handle(promise: object): void {
  if (promise === harmless) {
    harmless = undefined;
    return;
  }
  if (recent.length > 0 && recent[recent.length - 1] === promise) recent.pop();
  else if (!Handled.has(promise)) new Handled(promise);
  if (unhandled.size > 0) unhandled.delete(promise);
  if (anyReported && reported.delete(promise)) handledLate.push(promise);
}

/** Call it before making a promise to `keep`, so that the sweep comes before any job that could reject the promise. */
export function queueSweep(): void {
  if (sweepIsQueued) return;
  nativeThen(resolved, sweep);
  sweepIsQueued = true;
}

export function keep<Kept extends object>(promise: Kept): Kept {
  hooks.flow?.mark(promise);
  recent.push(promise);
  return promise;
}

/** As `keep`, for a promise that V8 may have settled already. */
export function keepUnseen(promise: object): object {
  keep(promise);
  pendingFrom = recent.length;
  return promise;
}

export function fulfilled(promise: object, value: unknown): object {
  if (notesLeft > 0) noteOutcome(promise, false, value);
  harmless = promise;
  return promise;
}

function sweep(): void {
  sweepIsQueued = false;
  pendingFrom = 0;
  expect(undefined);
  if (recent.length === 0) return;
  const promises = recent;
  recent = [];
  for (const promise of promises) watch(promise);
}

/** Notes a promise's rejection. V8 takes it as handled from now on, and the guest's own classes see nothing. */
export function watch(promise: object): void {
  if (Handled.has(promise)) return;
  const own = getOwnPropertyDescriptor(promise, "constructor");
  const hides = own !== undefined || getPrototypeOf(promise) !== prototype;
  if (hides) defineProperty(promise, "constructor", NO_CONSTRUCTOR);
  watched = promise;
  const onFulfilled = notesLeft > 0 && ((value: unknown): void => noteOutcome(promise, false, value));
  nativeThen(promise, onFulfilled, (reason: unknown) => {
    noteOutcome(promise, true, reason);
    if (Handled.has(promise)) return;
    unhandled.set(promise, reason);
    hooks.rejected?.();
  });
  watched = undefined;
  if (own) defineProperty(promise, "constructor", own);
  else if (hides) deleteProperty(promise, "constructor");
}

/** Says that V8 will now await `value`. It takes two more microtasks over a promise whose constructor is not its own. */
export function expect<Value>(value: Value, thenItsOwn = false): Value {
  expected = value;
  expectsOwn = thenItsOwn;
  return value;
}

/** As `expect`, for an `await` itself. A reaction just before V8's own restores the stores of `AsyncLocalStorage`. */
export function awaiting(value: unknown): unknown {
  const { flow } = hooks;
  if (!flow) return expect(value);
  const resume = flow.resumer();
  // An `await` does not call a plain promise's `then`, even if it has one of its own.
  const isPlain = typeof value === "object" && value !== null && getPrototypeOf(value) === prototype;
  const promise: object = apply(nativeResolve, Native, [expect(isPlain ? value : flow.bindThenable(value))]);
  nativeThen(expect(promise), resume, resume);
  return expect(promise);
}

/** Reads `then` only where that cannot run a getter or a trap, which V8 is about to run as well. */
export function mayBeThenable(value: unknown): boolean {
  if (typeof value !== "function" && (typeof value !== "object" || value === null)) return false;
  if (proxied.has(value)) return true;
  try {
    return "then" in value || (value as { then?: unknown }).then !== undefined;
  } catch {
    return true;
  }
}

/** A promise that is resolved with a thenable may yet reject. */
export function beforeResolving(promise: object, value: unknown): void {
  if (mayBeThenable(value)) {
    Noted.note(promise, undefined);
    queueSweep();
    keep(promise);
  } else noteOutcome(promise, false, value);
}

export function beforeRejecting(promise: object): void {
  Noted.note(promise, undefined);
  hooks.flow?.mark(promise);
  watch(promise);
}

/** The resolving functions of the promise that `Tracked` has just made. No other code runs before it reads them. */
let takenResolve: Parameters<Executor>[0];
let takenReject: Parameters<Executor>[1];
const take: Executor = (resolve, reject) => {
  takenResolve = resolve;
  takenReject = reject;
};

/** Every static method, and every subclass, makes its promises here. */
function Tracked(this: unknown, executor: Executor): object {
  if (!new.target) return apply(Native, undefined, []);
  if (typeof executor !== "function") return new Native(executor);
  const promise: object = new.target === Tracked ? new Native(take) : construct(Native, [take], new.target);
  const resolveNative = takenResolve;
  const rejectNative = takenReject;
  let isOpen = true;
  opened(promise);
  // In an array, they have no names, as the native ones have none.
  const { 0: resolve, 1: reject } = [
    (value: unknown): void => {
      if (isOpen) beforeResolving(promise, value);
      isOpen = false;
      resolveNative(hooks.flow?.bindThenable(value) ?? value);
    },
    (reason: unknown): void => {
      if (isOpen) {
        beforeRejecting(promise);
        noteOutcome(promise, true, reason);
      }
      isOpen = false;
      rejectNative(reason);
    },
  ] as Parameters<Executor>;
  try {
    executor(resolve, reject);
  } catch (error) {
    reject(error);
  }
  return promise;
}

function bindReaction(flow: Flow, reaction: unknown): unknown {
  return typeof reaction === "function" ? flow.bind((value: unknown) => flow.bindThenable(reaction(value))) : reaction;
}

const methods = {
  // biome-ignore lint/suspicious/noThenProperty: it replaces the native one.
  then(this: object, onFulfilled: unknown, onRejected: unknown): object {
    const mayReject = this !== combined;
    combined = undefined;
    if (mayReject) queueSweep();
    const { flow } = hooks;
    const derived = flow
      ? nativeThen(expect(this), bindReaction(flow, onFulfilled), bindReaction(flow, onRejected))
      : nativeThen(expect(this), onFulfilled, onRejected);
    if (expected) handle(this);
    expected = undefined;
    // Any other was made by `Tracked`.
    return mayReject && getPrototypeOf(derived) === prototype ? keep(derived) : derived;
  },
  resolve(this: unknown, value: unknown): object {
    if (this !== Tracked || mayBeThenable(value)) return apply(nativeResolve, this, [value]);
    return fulfilled(apply(nativeResolve, Native, [value]), value);
  },
  all(this: unknown, values: unknown): object {
    return apply(nativeAll, this === Tracked ? Combining : this, [values]);
  },
};

/** Stands for `Promise` in `Promise.all`, which then tells us each promise that it waits for. */
function Combining(executor: Executor): object {
  return construct(Tracked, [executor]);
}
Combining.resolve = (value: unknown): unknown => {
  combined = (Tracked as unknown as PromiseConstructor).resolve(value);
  return combined;
};

Object.defineProperties(Tracked, Object.getOwnPropertyDescriptors(Native));
Object.assign(Tracked, { resolve: disguise(methods.resolve, nativeResolve), all: disguise(methods.all, nativeAll) });
Object.defineProperties(prototype, {
  // biome-ignore lint/suspicious/noThenProperty: it replaces the native one.
  then: { value: disguise(methods.then, prototype.then) },
  constructor: {
    get(this: object): unknown {
      if (this === expected) {
        expected = undefined;
        handle(this);
      } else if (this !== watched) {
        if (!expectsOwn) return Tracked;
        expectsOwn = false;
      }
      return Native;
    },
    set(this: object, value: unknown): void {
      defineProperty(this, "constructor", {
        value,
        writable: true,
        enumerable: this !== prototype,
        configurable: true,
      });
    },
  },
});

const exported = disguise(Tracked, Native);

export { exported as Promise };

hooks.rejections = () => {
  if (unhandled.size + handledLate.length === 0) return false;
  const process = hooks.uncaught && load<NodeJS.EventEmitter>("node/process");
  const late = handledLate;
  handledLate = [];
  for (const promise of late) process?.emit("rejectionHandled", promise);
  for (const [promise, reason] of [...unhandled]) {
    if (!unhandled.delete(promise)) continue;
    reported.add(promise);
    anyReported = true;
    const report = (): void => {
      if (!process?.emit("unhandledRejection", reason, promise)) crash(asError(reason), "unhandledRejection");
    };
    (hooks.flow?.bindToMark(promise, report) ?? report)();
  }
  return true;
};

function asError(reason: unknown): unknown {
  if (typeof reason === "object" && reason !== null && Object.hasOwn(reason, "stack")) return reason;
  const text = typeof reason === "string" ? reason : load<typeof import("node:util")>("node/util").inspect(reason);
  const error = new Error(`A promise was rejected with the reason "${text}", and nothing handled it.`);
  return Object.assign(error, { name: "UnhandledPromiseRejection", code: "ERR_UNHANDLED_REJECTION" });
}

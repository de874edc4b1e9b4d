import { type Services, type ThrownAcross, TURN } from "../protocol/calls.ts";
import { installGlobals } from "./kernel/globals.ts";
import { proxied, recordInsides, sourceOf } from "./kernel/insides.ts";
import { disguise, interceptConstructor, interceptNatives, natives } from "./kernel/natives.ts";
import { formatStacks } from "./kernel/stacks.ts";

/**
 * The only guest code that every run pays for. It holds the one callback out of the isolate, and loads each of our
 * other modules ("units") on first use. It shares a context with the guest, so nothing here is trusted from outside.
 */

export { disguise, interceptConstructor, natives, proxied, sourceOf };

type CallOut = (service: string, call: string, ...args: unknown[]) => unknown;
type DefineUnit = (module: { exports: unknown }, require: (name: string) => unknown) => void;
type ServiceCall<S extends keyof Services, C extends keyof Services[S]> = Extract<
  Services[S][C],
  (...args: never) => unknown
>;

export interface Interval {
  /** Its period in milliseconds, under Node's name. */
  readonly _idleTimeout: number;
  ref(): unknown;
  unref(): unknown;
}

/** Carries `AsyncLocalStorage`'s stores to code that runs later. */
export interface Flow {
  /** A function that runs with the stores of now. Any other value is given back. */
  bind<Callback>(callback: Callback): Callback;
  /** For a thenable, one whose `then` runs with the stores of now. Any other value is given back. */
  bindThenable(value: unknown): unknown;
  /** If a bound callback has just thrown `error`, a function that runs with the stores of that callback. */
  bindToThrower<Callback>(error: unknown, callback: Callback): Callback | undefined;
  /** Keeps the stores of now with a promise that may reject. */
  mark(promise: object): void;
  /** A function that runs with the stores that `mark` kept. */
  bindToMark<Callback>(promise: object, callback: Callback): Callback;
  /** Gives what to call just before an `await` resumes. */
  resumer(): () => void;
  /** Says that resumed code is about to end. */
  leave(): void;
}

/** Set by units as they load, so that the kernel need not load them to ask. */
export const hooks: {
  /** Hears of each interval that is set or cleared. */
  onInterval?(interval: Interval, isSet: boolean): void;
  flow?: Flow;
  /** Runs the event loop's next task. */
  turn?(): number;
  /** Whether the next turn would run `process.nextTick` callbacks. */
  hasTicks?(): boolean;
  /** Reports the rejections that a task left unhandled. True if there were any. */
  rejections?(): boolean;
  /** In a context of `node:vm`, says that `rejections` has something to report. */
  rejected?(): void;
  /** Set while calls to host functions are held back. They go before any other call out, and when their task is over. */
  sendHeld?: (() => void) | undefined;
  /** Takes a host function's answer. */
  answer?(id: number, answer: unknown): void;
  /** Offers an error to `process.on(...)`. True if a listener took it. */
  uncaught?(error: unknown, origin: "uncaughtException" | "unhandledRejection"): boolean;
  /** Runs as the process or a cell ends, and may fail it. */
  beforeEnd?(): void;
  /** Emits `exit`, and gives `process.exitCode`, or else `fallback`. */
  exit?(fallback: number): number;
  /** Gives the final status. It is set once `exit` has had a listener, whose microtasks may still change that. */
  lastStatus?(): number;
} = {};

/** Node's status for a top-level await that never settles. */
const UNSETTLED_AWAIT = 13;
/** And for an error in a listener for uncaught errors. */
const HANDLER_FAILED = 7;

const units = new Map<string, { exports: unknown }>();
const { parse, stringify } = JSON;
/** Those that came together are taken in one task. */
const answers: [ids: number[], answers: unknown[]][] = [];
let bridge: CallOut;
let unsettled = false;

function revive({ name, message, ...rest }: ThrownAcross["thrown"]): Error {
  const Kind = [TypeError, RangeError, SyntaxError, ReferenceError].find((kind) => kind.name === name) ?? Error;
  return Object.assign(new Kind(message), rest);
}

/** Calls out of the isolate. */
export function host<S extends keyof Services, C extends keyof Services[S] & string>(
  service: S,
  call: C,
  ...args: Parameters<ServiceCall<S, C>>
): ReturnType<ServiceCall<S, C>> {
  hooks.sendHeld?.();
  const result = bridge(service, call, ...args);
  if (typeof result === "object" && result !== null && Object.hasOwn(result, "thrown")) {
    throw revive((result as ThrownAcross).thrown);
  }
  return result as ReturnType<ServiceCall<S, C>>;
}

/** A unit's exports, by its path under guest/ without `.ts`. For a `node:` module, that is its default export. */
export function load<Name extends keyof Units>(name: Name): Units[Name];
export function load<Exports>(name: `${"node" | "programs"}/${string}`): Exports;
export function load(name: string): unknown {
  let module = units.get(name);
  if (!module) {
    module = { exports: {} };
    const define = host("run", "unit", name) as DefineUnit;
    units.set(name, module);
    try {
      define(module, load);
    } catch (error) {
      // Such as a stack overflow, which a later try may not meet.
      units.delete(name);
      throw error;
    }
  }
  return module.exports;
}

/** Ends the process with an error, unless a listener on `process` takes it. */
export function crash(error: unknown, origin: "uncaughtException" | "unhandledRejection" = "uncaughtException"): void {
  let [fatal, status] = [error, HANDLER_FAILED];
  try {
    const { flow, uncaught } = hooks;
    if ((flow?.bindToThrower(error, uncaught) ?? uncaught)?.(error, origin)) return;
    status = 1;
    status = hooks.exit?.(status) ?? status;
  } catch (fromListener) {
    fatal = fromListener;
  }
  load("kernel/crash").report(fatal, status);
}

function settle(value: unknown): void {
  let json = stringify(value);
  // Only what JSON makes of bytes, a Map or a Set is worth a second pass.
  if (/\{(?:\}|"0":|"type":"Buffer")/.test(json)) json = load("kernel/data").encodeData(value) as string;
  if (json !== undefined) host("run", "value", json);
}

function whenReady(value: unknown, next: (value: unknown) => void): void {
  unsettled = typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
  const settled = (take: typeof next) => (outcome: unknown) => {
    unsettled = false;
    take(outcome);
  };
  if (unsettled) natives.Promise.resolve(value).then(settled(next), settled(crash)).catch(crash);
  else next(value);
}

/** Gives the script's value, or a promise of it. One that stands alone needs no loader. */
function runScript(): unknown {
  const compiled = host("module", "main");
  if (compiled.format === "standalone") return compiled.run.call(undefined);
  if (compiled.format === "module") return load("loader/es-modules").runMain(compiled);
  return load("loader/commonjs").runMain(compiled);
}

function start(shipped: string | undefined, input: string | undefined): void {
  const exported = shipped === undefined ? runScript() : load<{ default: unknown }>(`programs/${shipped}`).default;
  whenReady(exported, (main) => {
    if (typeof main !== "function") settle(main);
    else whenReady(main(input?.includes("\n") ? load("kernel/data").decodeData(input) : input && parse(input)), settle);
  });
}

function turn(): number {
  hooks.sendHeld?.();
  if (hooks.lastStatus) return hooks.rejections?.() ? TURN.again : end(hooks.lastStatus());
  // As in Node, a task is over only when its ticks have run, and until then a rejection can still be handled.
  if (!hooks.hasTicks?.()) {
    if (hooks.rejections?.()) return TURN.again;
    if (answers.length > 0) {
      const [ids, given] = answers.shift() as (typeof answers)[0];
      for (let at = 0; at < ids.length; at++) hooks.answer?.(ids[at] as number, given[at]);
      return TURN.again;
    }
  }
  const next = hooks.turn?.() ?? TURN.done;
  if (next !== TURN.done) return next;
  const fallback = unsettled ? UNSETTLED_AWAIT : 0;
  const status = hooks.exit?.(fallback) ?? fallback;
  return hooks.lastStatus ? TURN.again : end(status);
}

function end(status: number): number {
  if (status === UNSETTLED_AWAIT && unsettled) host("run", "write", 2, "Warning: Detected unsettled top-level await\n");
  if (status !== 0) host("run", "exit", status);
  return TURN.done;
}

/** The only way in. Microtasks drain after each call, which is what makes it one task of the event loop. */
function enter(event: "load" | "start" | "turn" | "answer" | "rejection", a: never, b: never): number {
  try {
    if (event === "answer") answers.push(a);
    if (event === "load") load(a);
    else if (event === "start") start(a, b);
    // isolated-vm reports only a promise that kernel/promises.ts has not seen, and only by a copy of its reason.
    else if (event === "rejection") Promise.reject(b ? revive(a) : a);
    else return turn();
  } catch (error) {
    crash(error);
  }
  return TURN.again;
}

/** Called once, before any guest code exists, as a method of this unit's exports. */
export function boot(this: object, callOut: CallOut): typeof enter {
  bridge = callOut;
  units.set("kernel", { exports: this });
  formatStacks((frames) => host("module", "mapFrames", frames));
  interceptNatives(load);
  installGlobals(load);
  recordInsides();
  // `node:vm` reaches the kernel of each context that it makes by this.
  return Object.assign(enter, { load });
}

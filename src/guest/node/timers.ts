import {
  type Alarm,
  clearAlarm,
  countResource,
  immediate,
  refAlarm,
  setAlarm,
  withdrawImmediate,
} from "../kernel/loop.ts";
import { hooks, load } from "../kernel.ts";
import { checkFunction } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { PROMISIFIED } from "./shared/symbols.ts";
import type { Fn } from "./shared/types.ts";

const LONGEST_MS = 2 ** 31 - 1;
/** Only the timers that a script has turned into numbers. */
const byId = new Map<string, Timeout>();
let lastId = 1;

const warnedOf = new Set<string>();

function warn(kind: string, problem: string): void {
  if (kind !== "Overflow" && warnedOf.has(kind)) return;
  warnedOf.add(kind);
  load<NodeJS.Process>("node/process").emitWarning(
    `${problem}\nTimeout duration was set to 1.`,
    `Timeout${kind}Warning`,
  );
}

function delayOf(given: unknown = 1): number {
  const delay = Number(given);
  if (delay >= 1 && delay <= LONGEST_MS) return Math.trunc(delay);
  if (delay > LONGEST_MS) warn("Overflow", `${delay} does not fit into a 32-bit signed integer.`);
  else if (delay < 0) warn("Negative", `${delay} is a negative number.`);
  else if (Number.isNaN(delay)) warn("NaN", "NaN is not a number.");
  return 1;
}

class Timeout {
  _idleTimeout: number;
  _onTimeout: Fn | null;
  _repeat: number | null;
  _destroyed = false;
  readonly #args: unknown[];
  #alarm: Alarm;
  #keepsAlive = true;
  #isCounted = false;
  #id: number | undefined;

  constructor(callback: Fn, delay: unknown, args: unknown[], repeats: boolean) {
    checkFunction(callback, "callback");
    this._idleTimeout = delayOf(delay);
    this._onTimeout = callback;
    this._repeat = repeats ? this._idleTimeout : null;
    this.#args = args;
    this.#alarm = setAlarm(this._idleTimeout, () => this.#ring());
    this.#count();
    if (repeats) hooks.onInterval?.(this, true);
  }

  #ring(): void {
    const repeats = this._repeat !== null;
    if (repeats && this._onTimeout) this.refresh();
    else this.#retire();
    try {
      this._onTimeout?.(...this.#args);
    } finally {
      // Old packages stop a timer, or make it repeat, through its fields.
      if (this._idleTimeout === -1) this.close();
      else if (!repeats && this._repeat) Object.assign(this, { _idleTimeout: this._repeat }).refresh();
      this.#count();
    }
  }

  #count(): void {
    this.#isCounted = countResource("Timeout", this.#isCounted, this.#keepsAlive && !this._destroyed);
  }

  #retire(): void {
    this._destroyed = true;
    hooks.onInterval?.(this, false);
    if (this.#id) byId.delete(`${this.#id}`);
  }

  #hold(keepsAlive: boolean): this {
    this.#keepsAlive = keepsAlive;
    refAlarm(this.#alarm, keepsAlive);
    this.#count();
    return this;
  }

  refresh(): this {
    if (this._onTimeout === null) return this;
    clearAlarm(this.#alarm);
    this._destroyed = false;
    this.#alarm = setAlarm(this._idleTimeout, () => this.#ring());
    return this.#hold(this.#keepsAlive);
  }

  ref(): this {
    return this.#hold(true);
  }

  unref(): this {
    return this.#hold(false);
  }

  hasRef(): boolean {
    return this.#keepsAlive;
  }

  close(): this {
    clearAlarm(this.#alarm);
    this._onTimeout = null;
    this.#retire();
    this.#count();
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.toPrimitive](): number {
    this.#id ??= ++lastId;
    if (!this._destroyed) byId.set(`${this.#id}`, this);
    return this.#id;
  }
}

class Immediate {
  _destroyed = false;
  readonly #run: () => void;
  /** An immediate always keeps the loop alive, so one that must not is run by an alarm. */
  #alarm: Alarm | undefined;
  #isCounted = false;

  constructor(callback: Fn, args: unknown[]) {
    checkFunction(callback, "callback");
    this.#run = () => {
      if (this._destroyed) return;
      this[Symbol.dispose]();
      Reflect.apply(callback, this, args);
    };
    immediate(this.#run);
    this.#count();
  }

  #count(): this {
    const isActive = !this._destroyed && (this.#alarm?.keepsAlive ?? true);
    this.#isCounted = countResource("Immediate", this.#isCounted, isActive);
    return this;
  }

  ref(): this {
    if (this.#alarm) refAlarm(this.#alarm, true);
    return this.#count();
  }

  unref(): this {
    withdrawImmediate(this.#run);
    this.#alarm ??= setAlarm(1, this.#run);
    refAlarm(this.#alarm, false);
    return this.#count();
  }

  hasRef(): boolean {
    return this.#isCounted;
  }

  [Symbol.dispose](): void {
    this._destroyed = true;
    this.#count();
  }
}

function clearTimeout(timer: unknown): void {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === "number" || typeof timer === "string") byId.get(`${timer}`)?.close();
}

const promises = (): typeof import("node:timers/promises") => load("node/timers.promises");

const timers = {
  setTimeout: (callback: Fn, delay?: number, ...args: unknown[]): Timeout => new Timeout(callback, delay, args, false),
  setInterval: (callback: Fn, delay?: number, ...args: unknown[]): Timeout => new Timeout(callback, delay, args, true),
  setImmediate: (callback: Fn, ...args: unknown[]): Immediate => new Immediate(callback, args),
  clearTimeout,
  clearInterval: clearTimeout,
  clearImmediate(task: unknown): void {
    if (task instanceof Immediate) task[Symbol.dispose]();
  },
};
for (const name of ["setTimeout", "setImmediate"] as const) {
  Object.defineProperty(timers[name], PROMISIFIED, { get: () => promises()[name] });
}

export default withLazy(timers, { promises });

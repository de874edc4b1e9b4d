import { load } from "../../kernel.ts";
import { errors } from "../shared/checks.ts";
import type { Fn } from "../shared/types.ts";

const APIS = ["setTimeout", "setInterval", "setImmediate", "Date", "scheduler.wait"];

interface MockTimer {
  at: number;
  everyMs: number | undefined;
  ring(): void;
}

type WaitOptions = { signal?: AbortSignal };

/** A clock that moves only when the test says so. */
export class MockTimers {
  #now = 0;
  /** In the order in which they were set. */
  readonly #timers = new Set<MockTimer>();
  #undo: (() => void)[] | undefined;

  enable({ apis = APIS, now = 0 }: { apis?: string[]; now?: number | Date } = {}): void {
    if (this.#undo) throw errors().invalidState("MockTimers is already enabled!");
    const unknown = apis.find((api) => !APIS.includes(api));
    if (unknown !== undefined) throw errors().wrongValue("options.apis", unknown, `option ${unknown} is not supported`);
    this.#undo = [];
    this.#now = Number(now);
    const timers = load<object>("node/timers");
    const promises = load<typeof import("node:timers/promises")>("node/timers.promises");
    const clear = (timer: MockTimer): void => void this.#timers.delete(timer);
    const replace = (kind: string, set: unknown, promised: unknown): void => {
      if (!apis.includes(`set${kind}`)) return;
      for (const owner of [globalThis, timers]) {
        this.#replace(owner, `set${kind}`, set);
        this.#replace(owner, `clear${kind}`, clear);
      }
      this.#replace(promises, `set${kind}`, promised);
    };
    const wait = this.#wait.bind(this);
    replace("Timeout", (fn: Fn, ms = 1, ...args: unknown[]) => this.#set(ms, () => fn(...args)), wait);
    replace(
      "Interval",
      (fn: Fn, ms = 1, ...args: unknown[]) => this.#set(ms, () => fn(...args), true),
      this.#every.bind(this),
    );
    replace("Immediate", (fn: Fn, ...args: unknown[]) => this.#set(-1, () => fn(...args)), wait.bind(this, -1));
    if (apis.includes("scheduler.wait"))
      this.#replace(promises.scheduler, "wait", (ms: number, options?: object) => wait(ms, undefined, options));
    if (apis.includes("Date")) this.#replace(globalThis, "Date", this.#date());
  }

  tick(ms = 1): void {
    this.#checkEnabled();
    if (ms < 0) throw errors().wrongValue("time", "positive integer", `${ms}`);
    this.#now += ms;
    for (let timer = this.#earliest(); timer && timer.at <= this.#now; timer = this.#earliest()) {
      if (timer.everyMs === undefined) this.#timers.delete(timer);
      else timer.at += timer.everyMs;
      timer.ring();
    }
  }

  runAll(): void {
    this.tick([...this.#timers].reduce((latest, { at }) => Math.max(latest, at - this.#now), 0));
  }

  setTime(ms = 0): void {
    this.#checkEnabled();
    this.#now = ms;
  }

  reset(): void {
    for (const undo of this.#undo ?? []) undo();
    this.#undo = undefined;
    this.#timers.clear();
  }

  [Symbol.dispose](): void {
    this.reset();
  }

  #checkEnabled(): void {
    if (!this.#undo) throw errors().invalidState("You should enable MockTimers first by calling the .enable function");
  }

  #replace(owner: object, name: string, value: unknown): void {
    const original = Reflect.get(owner, name);
    Reflect.set(owner, name, value);
    this.#undo?.push(() => Reflect.set(owner, name, original));
  }

  #earliest(): MockTimer | undefined {
    let first: MockTimer | undefined;
    for (const timer of this.#timers) if (!first || timer.at < first.at) first = timer;
    return first;
  }

  #set(ms: number, ring: () => void, repeats = false): MockTimer {
    const close = (): unknown => this.#timers.delete(timer) && timer;
    const timer = {
      at: this.#now + Number(ms),
      everyMs: repeats ? Math.max(Number(ms), 1) : undefined,
      ring,
      hasRef: (): boolean => true,
      ref: (): unknown => timer,
      unref: (): unknown => timer,
      refresh: (): unknown => timer,
      close,
      [Symbol.dispose]: close,
    };
    this.#timers.add(timer);
    return timer;
  }

  #wait(ms = 1, value?: unknown, { signal }: WaitOptions = {}): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(errors().aborted(signal));
      const timer = this.#set(ms, () => resolve(value));
      signal?.addEventListener("abort", () => this.#timers.delete(timer) && reject(errors().aborted(signal)));
    });
  }

  async *#every(ms = 1, value?: unknown, { signal }: WaitOptions = {}): AsyncGenerator<unknown> {
    const { EventEmitter, on } = load<typeof import("node:events")>("node/events");
    const ticks = new EventEmitter();
    const timer = this.#set(ms, () => ticks.emit("tick"), true);
    try {
      for await (const _ of on(ticks, "tick", { signal })) yield value;
    } finally {
      this.#timers.delete(timer);
    }
  }

  #date(): DateConstructor {
    const now = (): number => this.#now;
    return new Proxy(Date, {
      apply: (Real) => new Real(now()).toString(),
      construct: (Real, args, made) => Reflect.construct(Real, args.length > 0 ? args : [now()], made),
      get: (Real, name) => (name === "now" ? now : name === "isMock" || Reflect.get(Real, name)),
    });
  }
}

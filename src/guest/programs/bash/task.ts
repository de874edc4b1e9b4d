import { load } from "../../kernel.ts";
import { Killed } from "../system.ts";

/** How many commands run between two chances for a timer to ring. */
const TURN_COMMANDS = 500;

/** Timers and other processes, which both need the event loop to turn. */
let timers = 0;
let commands = 0;

/** Makes a busy shell give the other processes their turns. */
export function shareThread(): void {
  timers++;
}

/** Runs `action` after a delay, unless the function that it returns is called first. */
export function setTimer(delayMs: number, action: () => void): () => void {
  const loop = load("kernel/loop");
  let isPending = true;
  const cancel = (): void => {
    if (!isPending) return;
    isPending = false;
    timers--;
    loop.clearAlarm(alarm);
  };
  const alarm = loop.setAlarm(Math.ceil(delayMs), () => {
    cancel();
    action();
  });
  timers++;
  return cancel;
}

/** A group of processes that a signal ends together: a background job, or what `timeout` runs. */
export class Task {
  readonly #parent: Task | undefined;
  readonly #killed = Promise.withResolvers<Killed>();
  readonly #listeners = new Set<(signal: number) => void>();
  #signal: Killed | undefined;
  #deadline: { atMs: number; signal: number } | undefined;

  constructor(parent?: Task) {
    this.#parent = parent;
  }

  /** Gives a function that cancels it. A busy program lets no timer ring, so `throwIfKilled` also reads the clock. */
  killAfter(delayMs: number, signal: number): () => void {
    this.#deadline = { atMs: Date.now() + delayMs, signal };
    return setTimer(delayMs, () => this.kill(signal));
  }

  kill(signal: number): void {
    this.#signal ??= new Killed(signal);
    this.#killed.resolve(this.#signal);
    for (const listener of this.#listeners) listener(signal);
  }

  /** The first of its own and its parents'. */
  get deadline(): { atMs: number; signal: number } | undefined {
    const [own, outer] = [this.#deadline, this.#parent?.deadline];
    return own && (!outer || own.atMs < outer.atMs) ? own : outer;
  }

  /** Tells a child process's keeper of each signal, until the function that this gives is called. */
  onSignal(listener: (signal: number) => void): () => void {
    const stopOuter = this.#parent?.onSignal(listener);
    this.#listeners.add(listener);
    timers++;
    return () => {
      timers--;
      this.#listeners.delete(listener);
      stopOuter?.();
    };
  }

  throwIfKilled(): void {
    if (this.#deadline && !this.#signal && Date.now() >= this.#deadline.atMs) this.kill(this.#deadline.signal);
    if (this.#signal) throw this.#signal;
    this.#parent?.throwIfKilled();
  }

  /** Before each command. Timers ring only between tasks of the event loop, which a busy loop would never end. */
  checkpoint(): Promise<void> | undefined {
    this.throwIfKilled();
    if (timers === 0 || ++commands % TURN_COMMANDS !== 0) return undefined;
    return new Promise((resolve) => load("kernel/loop").immediate(resolve));
  }

  /** Waits for `work`, unless a signal comes first. */
  async interruptible<Result>(work: Promise<Result>): Promise<Result> {
    const outcome = await Promise.race([this.#parent?.interruptible(work) ?? work, this.#killed.promise]);
    if (outcome instanceof Killed) throw outcome;
    return outcome;
  }

  async sleep(delayMs: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = setTimer(delayMs, resolve);
    await this.interruptible(promise).finally(cancel);
  }
}

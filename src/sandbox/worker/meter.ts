import { MB } from "../../protocol/limits.ts";
import type { Realm } from "./realm.ts";

function threadMs(): number {
  // Linux brings a running thread's figure up to date only at a tick, or when the process's own is asked for.
  process.cpuUsage();
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

/** Measures a run's processor time and memory. Its thread serves other runs whenever this one waits. */
export class Meter {
  memoryMb = 0;
  readonly #realms: ReadonlySet<Realm>;
  #spentMs = 0;
  #since = threadMs();

  constructor(realms: ReadonlySet<Realm>) {
    this.#realms = realms;
  }

  get cpuMs(): number {
    return this.#spentMs + threadMs() - this.#since;
  }

  /** Stops the clock until `waiting` is over. */
  async paused<Result>(waiting: () => Promise<Result>): Promise<Result> {
    this.sample();
    this.#spentMs = this.cpuMs;
    const result = await waiting();
    this.#since = threadMs();
    return result;
  }

  sample(): void {
    let bytes = 0;
    for (const realm of this.#realms) bytes += realm.runBytes();
    this.memoryMb = Math.max(this.memoryMb, bytes / MB);
  }
}

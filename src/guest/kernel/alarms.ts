export interface Alarm {
  readonly at: number;
  readonly task: () => void;
  keepsAlive: boolean;
  pending: boolean;
}

/** Pending timers, in one bucket for each millisecond. */
export class Alarms {
  readonly #buckets = new Map<number, Set<Alarm>>();
  /** The buckets' times, latest first. */
  readonly #times: number[] = [];
  keepingAlive = 0;

  get size(): number {
    return this.#times.length;
  }

  get nextAt(): number {
    return this.#times.at(-1) ?? Number.POSITIVE_INFINITY;
  }

  add(at: number, task: () => void): Alarm {
    const alarm = { at, task, keepsAlive: true, pending: true };
    const bucket = this.#buckets.get(at);
    if (bucket) bucket.add(alarm);
    else {
      this.#buckets.set(at, new Set([alarm]));
      this.#times.splice(this.#indexOf(at), 0, at);
    }
    this.keepingAlive++;
    return alarm;
  }

  remove(alarm: Alarm): void {
    this.ref(alarm, false);
    alarm.pending = false;
    const bucket = this.#buckets.get(alarm.at);
    if (bucket?.delete(alarm) && bucket.size === 0) {
      this.#buckets.delete(alarm.at);
      this.#times.splice(this.#indexOf(alarm.at), 1);
    }
  }

  ref(alarm: Alarm, keepsAlive: boolean): void {
    if (!alarm.pending || alarm.keepsAlive === keepsAlive) return;
    alarm.keepsAlive = keepsAlive;
    this.keepingAlive += keepsAlive ? 1 : -1;
  }

  /** Tasks that ring all that is due, in order. An alarm that an earlier one clears does not ring. */
  due(now: number): (() => void)[] {
    const times = this.#times.slice(this.#indexOf(now)).reverse();
    return times.flatMap((at) => Array.from(this.#buckets.get(at) ?? [], (alarm) => () => this.#ring(alarm)));
  }

  #ring(alarm: Alarm): void {
    if (!alarm.pending) return;
    this.remove(alarm);
    alarm.task();
  }

  /** The first index whose time is not after `at`. */
  #indexOf(at: number): number {
    let low = 0;
    let high = this.#times.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#times[middle] as number) > at) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

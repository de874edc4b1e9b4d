/** SQLite's locks, between the connections of one process. */

const OK = 0;
const BUSY = 5;
const [SHARED, RESERVED, PENDING] = [1, 2, 3];
export const SHM = { unlock: 1, exclusive: 8 };

const holdersOf = new Map<string, Set<Locks>>();

/** What one connection holds on one database. */
export class Locks {
  #level = 0;
  /** For each lock of the write-ahead log's index that it holds, whether it holds it alone. */
  readonly #slots = new Map<number, boolean>();
  readonly #holders: Set<Locks>;

  constructor(path: string) {
    this.#holders = holdersOf.get(path) ?? new Set();
    holdersOf.set(path, this.#holders.add(this));
  }

  get isReserved(): boolean {
    return [...this.#holders].some((holder) => holder.#level >= RESERVED);
  }

  /** With a write-ahead log, a connection keeps its shared lock between transactions. */
  isInTransaction(hasLog: boolean): boolean {
    return [...this.#holders].some((holder) => (hasLog ? holder.#slots.size > 0 : holder.#level >= SHARED));
  }

  lock(level: number): number {
    if (level <= this.#level) return OK;
    const blocking = level === SHARED ? PENDING : level === RESERVED ? RESERVED : SHARED;
    if (this.#others().some((other) => other.#level >= blocking)) return BUSY;
    this.#level = level;
    return OK;
  }

  unlock(level: number): void {
    this.#level = Math.min(this.#level, level);
  }

  lockIndex(first: number, count: number, flags: number): number {
    const slots = Array.from({ length: count }, (_, index) => first + index);
    const isAlone = (flags & SHM.exclusive) !== 0;
    const blocks = (other: Locks): boolean =>
      slots.some((slot) => other.#slots.has(slot) && (isAlone || other.#slots.get(slot)));
    if (!(flags & SHM.unlock) && this.#others().some(blocks)) return BUSY;
    for (const slot of slots) {
      if (flags & SHM.unlock) this.#slots.delete(slot);
      else this.#slots.set(slot, isAlone);
    }
    return OK;
  }

  close(): void {
    this.#holders.delete(this);
  }

  #others(): Locks[] {
    return [...this.#holders].filter((holder) => holder !== this);
  }
}

import { host } from "../../kernel.ts";

/** SQLite's locks. Those on a database hold between a run's processes, and those on its log's index within one. */

const OK = 0;
const BUSY = 5;
const [SHARED, RESERVED, PENDING] = [1, 2, 3];
export const SHM = { unlock: 1, exclusive: 8 };

const holdersOf = new Map<number, Set<Locks>>();

/** What one connection holds on one database. */
export class Locks {
  #level = 0;
  /** For each lock of the write-ahead log's index that it holds, whether it holds it alone. */
  readonly #slots = new Map<number, boolean>();
  readonly #holders: Set<Locks>;
  readonly #inode: number;

  constructor(inode: number) {
    this.#inode = inode;
    this.#holders = holdersOf.get(inode) ?? new Set();
    holdersOf.set(inode, this.#holders.add(this));
  }

  get isReserved(): boolean {
    return [...this.#holders].some((holder) => holder.#level >= RESERVED) || this.#publish() >= RESERVED;
  }

  /** With a write-ahead log, a connection keeps its shared lock between transactions. */
  isInTransaction(hasLog: boolean): boolean {
    return [...this.#holders].some((holder) => (hasLog ? holder.#slots.size > 0 : holder.#level >= SHARED));
  }

  lock(level: number): number {
    if (level <= this.#level) return OK;
    const blocking = level === SHARED ? PENDING : level === RESERVED ? RESERVED : SHARED;
    if (this.#others().some((other) => other.#level >= blocking)) return BUSY;
    const held = this.#level;
    this.#level = level;
    if (this.#publish() < blocking) return OK;
    this.unlock(held);
    return BUSY;
  }

  unlock(level: number): void {
    this.#level = Math.min(this.#level, level);
    this.#publish();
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
    if (this.#level > 0) this.#publish();
  }

  /** Tells the other processes of this one's highest lock, and gives theirs. */
  #publish(): number {
    const level = Math.max(0, ...[...this.#holders].map((holder) => holder.#level));
    return host("process", "lock", this.#inode, level);
  }

  #others(): Locks[] {
    return [...this.#holders].filter((holder) => holder !== this);
  }
}

import { MB } from "../../protocol/limits.ts";

/** What a worker's caches of code may come to, on one interpreter's account. */
const CACHE_BYTES = 256 * MB;

/**
 * What each interpreter has added to the process over all its cells, each of which may stay within its own allowance.
 * A doubt is settled in its favour: it is charged only when it executed alone, and credited with whatever is freed.
 */
export class Hoards {
  readonly #hoards = new Map<number, { bytes: number; most: number }>();

  /** `fileBytes` is the size of the worker's copies of workbenches, which it holds twice as it updates one. */
  allow(id: number, allowance: number, fileBytes: number): void {
    this.#hoards.set(id, { bytes: this.#hoards.get(id)?.bytes ?? 0, most: allowance + CACHE_BYTES + 2 * fileBytes });
  }

  forget(id: number): void {
    this.#hoards.delete(id);
  }

  /** Gives the interpreter that this growth takes past its most, if any. */
  note(growth: number, executed: number[]): number | undefined {
    if (growth < 0) for (const hoard of this.#hoards.values()) hoard.bytes = Math.max(0, hoard.bytes + growth);
    const [id] = executed;
    const hoard = growth > 0 && executed.length === 1 && this.#hoards.get(id as number);
    if (!hoard) return undefined;
    hoard.bytes += growth;
    return hoard.bytes > hoard.most ? id : undefined;
  }
}

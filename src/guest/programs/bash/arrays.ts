import type { Bytes } from "../system.ts";

/** An indexed or associative array. An index is kept as its decimal. */
export class ShellArray {
  readonly isAssociative: boolean;
  #entries = new Map<Bytes, Bytes>();
  #end = 0;
  #isSorted = true;

  constructor(isAssociative: boolean, values: readonly Bytes[] = []) {
    this.isAssociative = isAssociative;
    for (const value of values) this.set(`${this.#end}`, value);
  }

  get size(): number {
    return this.#entries.size;
  }

  /** One more than the highest index. */
  get end(): number {
    return this.#end;
  }

  get(key: Bytes): Bytes | undefined {
    return this.#entries.get(key);
  }

  set(key: Bytes, value: Bytes): void {
    if (!this.isAssociative && !this.#entries.has(key)) {
      if (Number(key) < this.#end) this.#isSorted = false;
      else this.#end = Number(key) + 1;
    }
    this.#entries.set(key, value);
  }

  delete(key: Bytes): void {
    if (!this.#entries.delete(key) || this.isAssociative || Number(key) !== this.#end - 1) return;
    this.#end = this.#entries.has(`${this.#end - 2}`) ? this.#end - 1 : Number(this.keys().at(-1) ?? -1) + 1;
  }

  keys(): Bytes[] {
    const keys = [...this.#entries.keys()];
    if (this.isAssociative) return inHashOrder(keys);
    return this.#isSorted ? keys : keys.sort((a, b) => Number(a) - Number(b));
  }

  values(): Bytes[] {
    return this.keys().map((key) => this.#entries.get(key) as Bytes);
  }

  copy(): ShellArray {
    const copy = new ShellArray(this.isAssociative);
    copy.#entries = new Map(this.#entries);
    copy.#end = this.#end;
    copy.#isSorted = this.#isSorted;
    return copy;
  }
}

/** Bash lists keys as its table holds them: by FNV-1 hash, newest first in a bucket, in a table that grows fourfold. */
function inHashOrder(keys: Bytes[]): Bytes[] {
  let buckets = 1024;
  let table: { key: Bytes; hash: number }[] = [];
  const listed = (): typeof table => table.reverse().sort((a, b) => (a.hash % buckets) - (b.hash % buckets));
  for (const key of keys) {
    if (table.length >= 2 * buckets) {
      table = listed();
      buckets *= 4;
    }
    let hash = 0x811c9dc5;
    for (let at = 0; at < key.length; at++) hash = Math.imul(hash, 0x01000193) ^ ((key.charCodeAt(at) << 24) >> 24);
    table.push({ key, hash: hash >>> 0 });
  }
  return listed().map(({ key }) => key);
}

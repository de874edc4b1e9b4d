/** A call that the gate turned down. Equal ones are one record with a count. */
export interface Refusal {
  rule: string;
  action: string;
  resource: string;
  reason: string;
  count: number;
}

/** Folds equal refusals, so that a storm of them costs one record. */
export class Refusals {
  readonly #records = new Map<string, Refusal>();
  total = 0;

  add({ rule, action, resource, reason, count = 1 }: Omit<Refusal, "count"> & { count?: number }): void {
    const key = `${rule}\0${action}\0${resource}`;
    const record = this.#records.get(key);
    if (record) record.count += count;
    else this.#records.set(key, { rule, action, resource, reason, count });
    this.total += count;
  }

  list(): Refusal[] {
    return Array.from(this.#records.values(), (record) => ({ ...record }));
  }
}

/** An actor that ends a process twice in this time runs apart from the others, until it has gone as long without. */
const PROBATION_MS = 30_000;

/** The actors whose runs have lately ended a process. */
export class Offenders {
  readonly #records = new Map<string, { offences: number; timer: NodeJS.Timeout }>();

  isOnProbation(owner: string): boolean {
    return (this.#records.get(owner)?.offences ?? 0) > 1;
  }

  record(owner: string): void {
    const record = this.#records.get(owner) ?? {
      offences: 0,
      timer: setTimeout(() => this.#records.delete(owner), PROBATION_MS).unref(),
    };
    record.offences++;
    record.timer.refresh();
    this.#records.set(owner, record);
  }
}

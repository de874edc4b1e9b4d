/** Only work that grows faster than the script does can use these up. */
const STEPS = { base: 1_000_000, perNode: 10 };

/** Bounds an analysis that runs in the worker, where no deadline interrupts it and `memoryMb` does not count it. */
export class Effort {
  #left: number;

  constructor(nodeCount: number) {
    this.#left = STEPS.base + STEPS.perNode * nodeCount;
  }

  /** False once too much has been spent. */
  spend(steps: number): boolean {
    this.#left -= steps;
    return this.#left >= 0;
  }
}

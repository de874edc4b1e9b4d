import type { Environment } from "../host/environment.ts";
import { IN_MEMORY } from "../ledger/database.ts";
import { bytesInUse } from "../ledger/forget.ts";
import { messageOf } from "../protocol/errors.ts";
import { MB } from "../protocol/limits.ts";

const DEFAULT_LEDGER_MB = { onDisk: 1024, inMemory: 64 };
const CHECK_DELAY_MS = 250;

/** Looks at the ledger's size a moment after each run, and has it forget history once that is past its bound. */
export class LedgerBound {
  readonly #environment: Environment;
  readonly #maxBytes: number;
  /** Higher than the bound while what is spared keeps the ledger above it. */
  #threshold: number;
  #timer: NodeJS.Timeout | undefined;
  #checking: Promise<void> | undefined;
  #isDue = false;

  constructor(
    environment: Environment,
    maxMb = DEFAULT_LEDGER_MB[environment.state === IN_MEMORY ? "inMemory" : "onDisk"],
  ) {
    this.#environment = environment;
    this.#maxBytes = maxMb * MB;
    this.#threshold = this.#maxBytes;
  }

  checkSoon(): void {
    this.#isDue = true;
    this.#timer ??= setTimeout(() => {
      this.#checking = this.#check().then(() => {
        this.#timer = undefined;
        if (this.#isDue) this.checkSoon();
      });
    }, CHECK_DELAY_MS).unref();
  }

  /** Makes the check that is due, since a command ends before the timer does. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#checking;
    clearTimeout(this.#timer);
    if (this.#isDue) await this.#check();
  }

  /** Nobody waits for this, so a fault is logged, and the next run tries again. */
  async #check(): Promise<void> {
    this.#isDue = false;
    try {
      const size = bytesInUse(this.#environment.ledger);
      if (size <= this.#maxBytes) this.#threshold = this.#maxBytes;
      if (size <= this.#threshold) return;
      const { keepWithin } = await import("./upkeep.ts");
      this.#threshold = await keepWithin(this.#environment, this.#maxBytes);
    } catch (error) {
      this.#environment.logger.warn(
        {},
        `The ledger is past its bound, and cannot forget anything: ${messageOf(error)}`,
      );
    }
  }
}

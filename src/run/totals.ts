import { randomUUID } from "node:crypto";
import { Refusals } from "../protocol/refusals.ts";
import { noRunUsage, rounded } from "../protocol/usage.ts";
import type { RunResult } from "./types.ts";

/** The usage and the refusals since a task's last result. Subagents add to their parent's. */
export class Totals {
  /** The next result's, which the audit trail names meanwhile. */
  id: string = randomUUID();
  usage = noRunUsage();
  readonly refusals = new Refusals();
  #since = performance.now();

  /** Gives it all, and starts again. */
  take(): Pick<RunResult, "id" | "usage" | "refusals"> {
    const { id, usage } = this;
    const now = performance.now();
    usage.wallMs = rounded(now - this.#since);
    this.id = randomUUID();
    this.usage = noRunUsage();
    this.#since = now;
    return { id, usage, refusals: this.refusals.take() };
  }
}

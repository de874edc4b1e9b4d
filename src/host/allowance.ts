import type { HttpSpec } from "../gate/types.ts";
import { type Limits, MB, overQuota } from "../protocol/limits.ts";
import type { CallContext } from "./functions.ts";

export const ALLOWANCE = Symbol("allowance");
export const HTTP_BLOCK = Symbol("http block");

/** The context of a call, with what only the built-in host functions use. */
export interface MeteredContext extends CallContext {
  /** Counts an answer as it arrives, since a run may have many on their way at once. */
  [ALLOWANCE]?: Allowance;
  /** The `http` block of the policy that rules this call. */
  [HTTP_BLOCK]?: readonly HttpSpec[];
}

export class Exhausted extends Error {}

/** What the host holds for one run's calls: their inputs, and their answers, which are kept in case it runs again. */
export class Allowance {
  readonly #limits: Limits;
  #heldBytes = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** Throws `Exhausted`, and then takes nothing. */
  take(bytes: number): void {
    const limits = this.#limits;
    const name = limits.writeMb > limits.memoryMb ? "writeMb" : "memoryMb";
    if (this.#heldBytes + bytes > limits[name] * MB) {
      throw new Exhausted(overQuota(limits, name, "What this run has exchanged with host functions"));
    }
    this.#heldBytes += bytes;
  }

  giveBack(bytes: number): void {
    this.#heldBytes -= bytes;
  }
}

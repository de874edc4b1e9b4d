import type { Leases } from "../ledger/leases.ts";

/**
 * The plan that holds a workbench's bytes. It stops waiting when another workbench goes on from it, and the ledger
 * would then be free to forget it.
 */
export class BasePlan {
  readonly #leases: Leases;
  #place: { workbench: string; plan: string } | undefined;
  #isWanted = false;
  #lease: string | undefined;

  constructor(leases: Leases) {
    this.#leases = leases;
  }

  get isKept(): boolean {
    return this.#lease !== undefined && this.#leases.has(this.#lease);
  }

  /** Takes a lease on it, and on each that takes its place. */
  keep(): void {
    if (this.#isWanted) return;
    this.#isWanted = true;
    this.#renew();
  }

  set(workbench: string, plan: string | undefined): void {
    if (plan === this.#place?.plan && (!plan || workbench === this.#place?.workbench)) return;
    this.#place = plan === undefined ? undefined : { workbench, plan };
    if (this.#isWanted) this.#renew();
  }

  #renew(): void {
    const old = this.#lease;
    this.#lease = this.#place && this.#leases.takeOnPlan(this.#place.workbench, this.#place.plan, this);
    if (old) this.#leases.drop(old);
  }
}

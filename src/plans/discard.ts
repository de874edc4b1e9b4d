import type { Environment } from "../host/environment.ts";
import { isOpen, type PlanRecord } from "../ledger/plans.ts";
import { SafeworldError } from "../protocol/errors.ts";
import { pace } from "../util/pace.ts";
import { closure, findPlan, gateOf } from "./plan.ts";
import { exclusively } from "./recovery.ts";
import { listing } from "./show.ts";
import type { PlanListing } from "./types.ts";

/** Discards each of the plans, or none if one of them is unknown or closed. */
export function discard(environment: Environment, ids: readonly string[], actor = "host"): Promise<PlanListing[]> {
  const { ledger } = environment;
  return exclusively(environment, async () => {
    const records = new Map(ids.map((id) => findPlan(ledger, id)).map((record) => [record.id, record]));
    for (const id of records.keys()) {
      const closed = closure(ledger, id);
      if (closed) throw new SafeworldError(closed.code, closed.message);
    }
    const discarded: PlanListing[] = [];
    for (const record of records.values()) {
      const view = listing(ledger, record);
      discardOne(environment, record, { actor, count: view.count });
      discarded.push({ ...view, status: "discarded" });
      await pace();
    }
    return discarded;
  });
}

/** The caller holds the lock. A plan may have been closed along with another of its workbench. */
export function discardOne(
  environment: Environment,
  record: PlanRecord,
  entry: { actor: string; count?: number; reason?: string },
): void {
  const { ledger } = environment;
  ledger.transaction(() => {
    if (isOpen(findPlan(ledger, record.id))) ledger.plans.decide(record, "discarded");
    ledger.audit({ kind: "discard", plan: record.id, outcome: "discarded", ...entry }, gateOf(environment, record));
  });
}

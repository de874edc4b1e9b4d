import type { Environment } from "../host/environment.ts";
import { isOpen, type PlanRecord } from "../ledger/plans.ts";
import { pace } from "../util/pace.ts";
import { findPlan, gateOf, refuseIfClosed } from "./plan.ts";
import { exclusively } from "./recovery.ts";
import { listing } from "./show.ts";
import { carryForward } from "./successors.ts";
import type { Discarded, DiscardOptions } from "./types.ts";

/** Discards each of the plans, or none if one of them is unknown or closed. */
export function discard(
  environment: Environment,
  ids: readonly string[],
  options: DiscardOptions = {},
): Promise<Discarded[]> {
  const { ledger } = environment;
  const { actor = "host", because: reason } = options;
  return exclusively(environment, async () => {
    const records = new Map(ids.map((id) => findPlan(ledger, id)).map((record) => [record.id, record]));
    for (const record of records.values()) refuseIfClosed(environment, { record });
    const listings = Array.from(records.values(), (record) => listing(ledger, record));
    // The discard of an older plan would put another in a newer one's place.
    const newestFirst = (a: PlanRecord, b: PlanRecord): number =>
      Number(b.status === "pending") - Number(a.status === "pending") || b.position - a.position;
    const counts = new Map(listings.map(({ id, count }) => [id, count]));
    for (const record of [...records.values()].sort(newestFirst)) {
      discardOne(environment, record, { actor, reason, count: counts.get(record.id) });
      await pace();
    }
    return listings.map((view): Discarded => {
      const newer = ledger.plans.pending(records.get(view.id)?.workbench ?? "")?.id;
      return { ...view, status: "discarded", ...(newer && { newer }) };
    });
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
    if (isOpen(findPlan(ledger, record.id))) {
      ledger.plans.decide(record, "discarded");
      carryForward(environment, record);
    }
    ledger.audit({ kind: "discard", plan: record.id, outcome: "discarded", ...entry }, gateOf(environment, record));
  });
}

import { SafeworldError } from "../../protocol/errors.ts";
import type { Environment } from "../types.ts";
import { Workbench } from "../workbench.ts";
import { closure, findPlan, openPlan, type Plan, requireId } from "./plan.ts";
import { exclusively } from "./recovery.ts";
import { listing } from "./show.ts";
import type { PlanListing } from "./types.ts";

export async function discard(
  environment: Environment,
  id: string,
  options: { actor?: string } = {},
): Promise<PlanListing> {
  const { ledger } = environment;
  const plan = openPlan(environment, requireId(id));
  const { record, operations } = plan;
  await decideOn(environment, plan, () => {
    ledger.plans.decide(record, "discarded");
    const entry = { kind: "discard", actor: options.actor ?? "host", plan: record.id, outcome: "discarded" };
    ledger.audit({ ...entry, count: operations.length }, plan.gate);
  });
  return listing(ledger, findPlan(ledger, record.id), operations);
}

/**
 * After a decision on an older plan, brings its workbench's newest up to date. The workbench would do that itself, but
 * its process may have gone. The plans in between still hold what was rejected or committed, so they are closed.
 */
export function carryForward({ root, ledger }: Environment, { record, madeUnder }: Plan): void {
  const newest = ledger.plans.pending(record.workbench);
  if (newest && newest.id !== ledger.plans.get(record.id)?.successor) {
    Workbench.resume({ root, ledger, gate: madeUnder }, newest.id)?.refresh();
  }
  ledger.plans.outdateUnaware(record.workbench);
}

export function decideOn<T>(environment: Environment, plan: Plan, decide: () => T): Promise<T> {
  return exclusively(environment, () =>
    environment.ledger.transaction(() => {
      refuseIfClosed(environment, plan);
      return decide();
    }),
  );
}

export function refuseIfClosed({ ledger }: Environment, { record }: Plan): void {
  const closed = closure(ledger, record.id);
  if (closed) throw new SafeworldError(closed.code, closed.message);
}

import { compileGate } from "../gate/compile.ts";
import type { Environment } from "../host/environment.ts";
import type { Contents } from "../ledger/draft.ts";
import { newId, type PlanRecord } from "../ledger/plans.ts";
import type { NewBodies } from "../workbench/merge/files.ts";
import { Workbench } from "../workbench/workbench.ts";
import { findPlan, type Plan, refuseIfClosed } from "./plan.ts";
import { exclusively } from "./recovery.ts";

/**
 * After a decision on an older plan, brings its workbench's newest up to date. The workbench would do that itself, but
 * its process may have gone. The plans in between still hold what was rejected or committed, so they are closed.
 */
export function carryForward({ workspace, ledger }: Environment, record: PlanRecord): void {
  const newest = ledger.plans.pending(record.workbench);
  if (newest && newest.id !== ledger.plans.get(record.id)?.successor) {
    const gate = compileGate(ledger.plans.policy(newest.policy));
    Workbench.resume({ workspace, ledger, gate }, newest.id)?.refresh();
  }
  ledger.plans.outdateUnaware(record.workbench);
}

/** A plan with other contents takes the old one's place: it waits if that did, and is superseded if that was. */
export function publishSuccessor(
  { ledger }: Environment,
  { record }: Plan,
  contents: Contents,
  bodies: NewBodies,
): string {
  const log = newId();
  const { position } = ledger.plans.append(log, contents, bodies);
  const id = ledger.plans.insert({ ...findPlan(ledger, record.id), log, position });
  ledger.plans.markShown(id);
  return id;
}

export function decideOn<T>(environment: Environment, plan: Plan, decide: () => T): Promise<T> {
  return exclusively(environment, () =>
    environment.ledger.transaction(() => {
      refuseIfClosed(environment, plan);
      return decide();
    }),
  );
}

import type { Environment } from "../host/environment.ts";
import { SafeworldError } from "../protocol/errors.ts";
import { Workbench } from "../workbench/workbench.ts";
import { closure, type Plan } from "./plan.ts";
import { exclusively } from "./recovery.ts";

/**
 * After a decision on an older plan, brings its workbench's newest up to date. The workbench would do that itself, but
 * its process may have gone. The plans in between still hold what was rejected or committed, so they are closed.
 */
export function carryForward({ workspace, ledger }: Environment, { record, madeUnder }: Plan): void {
  const newest = ledger.plans.pending(record.workbench);
  if (newest && newest.id !== ledger.plans.get(record.id)?.successor) {
    Workbench.resume({ workspace, ledger, gate: madeUnder }, newest.id)?.refresh();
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

import type { Environment } from "../host/environment.ts";
import { type Failure, statusOf } from "../protocol/errors.ts";
import { counted, named } from "../util/words.ts";
import { mergeEdits, withMerge } from "../workbench/merge/edits.ts";
import { operationsOf, summarize } from "../workbench/operations.ts";
import { openPlan, refuseIfClosed } from "./plan.ts";
import { stepsAt } from "./stale.ts";
import { carryForward, decideOn, publishSuccessor } from "./successors.ts";
import type { Rebase } from "./types.ts";

/** All or nothing: with a conflict, the plan stays as it is. */
export async function rebase(environment: Environment, id: string, actor = "host"): Promise<Rebase> {
  const { ledger, workspace } = environment;
  const plan = await openPlan(environment, id);
  const { record, operations, gate } = plan;
  refuseIfClosed(environment, plan);
  const merge = await mergeEdits({ workspace, ledger, gate }, plan.contents);
  if (merge.conflicts.length > 0) {
    const stepsOn = stepsAt(operations);
    const conflicts = merge.conflicts.map((conflict) => ({ ...conflict, operations: stepsOn(conflict.path) }));
    const paths = named(conflicts.map(({ path }) => path));
    const error: Failure = {
      code: "PLAN_STALE",
      message: `${counted(conflicts.length, "path")} cannot be merged: ${paths}. Reject those steps or their hunks and rebase what is left, or run the work again.`,
    };
    return { ...statusOf(error), plan: null, merged: [], conflicts };
  }
  const merged = merge.edits.map(({ path }) => path);
  const outcome = { ...statusOf(null), merged, conflicts: [] };
  if (merged.length === 0) return { ...outcome, plan: { id: record.id, operations: operations.map(summarize) } };

  const contents = withMerge(plan.contents, merge);
  const remaining = operationsOf(contents).map(summarize);
  const successor = await decideOn(environment, plan, () => {
    const successor = remaining.length > 0 ? publishSuccessor(environment, plan, contents, merge.bodies) : undefined;
    ledger.plans.decide(record, "rebased", { successor });
    const rest = successor ? `The new plan is ${successor}.` : "Nothing is left to do.";
    const reason = `It takes in the edits to ${named(merged)}. ${rest}`;
    ledger.audit({ kind: "rebase", actor, plan: record.id, outcome: "rebased", reason, count: merged.length }, gate);
    carryForward(environment, record);
    return successor;
  });
  return { ...outcome, plan: successor ? { id: successor, operations: remaining } : null };
}

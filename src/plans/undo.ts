import { closedFolders, openAndInspect } from "../commit/closed.ts";
import { begin } from "../commit/index.ts";
import type { CheckedEdit, Edit } from "../commit/inspect.ts";
import { reversed } from "../commit/reverse.ts";
import type { Environment } from "../host/environment.ts";
import { statusOf } from "../protocol/errors.ts";
import { named } from "../util/words.ts";
import { committerOf, committerRefusal, outOfScope } from "./clearance.ts";
import { canCompensate } from "./effects.ts";
import { openPlan, type Plan, requireId, type Stop } from "./plan.ts";
import { exclusively, finish } from "./recovery.ts";
import { databaseRefusal, PATHS_NAMED } from "./stale.ts";
import { reporter, stopFor, stopped, transact } from "./transact.ts";
import type { CommitOptions, CommitResult } from "./types.ts";

export async function undo(environment: Environment, id: string, options: CommitOptions = {}): Promise<CommitResult> {
  const plan = await openPlan(environment, requireId(id));
  const actor = committerOf(options);
  const result =
    committerRefusal(plan, actor) ??
    outOfScope(environment, plan, options) ??
    (await exclusively(environment, () => takeBack(environment, plan, options)).catch(stopFor));
  return "code" in result ? stopped(environment, plan, { kind: "undo", actor }, result) : result;
}

async function takeBack(environment: Environment, plan: Plan, options: CommitOptions): Promise<CommitResult | Stop> {
  const { ledger } = environment;
  const { record, operations, contents } = plan;
  const notUndoable = (why: string): Stop => ({ code: "NOT_UNDOABLE", message: `The plan ${record.id} ${why}.` });
  const status = ledger.plans.status(record.id);
  const transitions = status === "committed" && (await ledger.commits.transitions(record.id));
  if (!transitions) return notUndoable(status === "undone" ? "is already undone" : "has not been committed");
  const files = operations.length - contents.effects.length;
  if (files === 0 && !(await canCompensate(environment, plan))) {
    return notUndoable("holds only effects, and no host function here can compensate them");
  }

  const actor = committerOf(options);
  const edits = await checked(environment, plan, actor, await reversed(transitions));
  if ("code" in edits) return edits;
  const { stop, count, notes, failed } = await transact(environment, plan, {
    kind: "undo",
    actor,
    edits,
    report: reporter(environment, options),
    seal(): void {
      ledger.plans.decide(record, "undone");
      const { rule, reason } = plan.gate.checkCommitter(actor);
      const action = files > 0 ? "fs.write" : undefined;
      ledger.audit(
        { kind: "undo", actor, action, plan: record.id, rule, reason, outcome: "undone", count: files },
        plan.gate,
      );
    },
  });
  if (stop) return stop;
  return {
    ...statusOf(failed ? { code: "EFFECT_FAILED", message: ["The files are undone.", ...notes].join(" ") } : null),
    committed: files + count,
    skipped: contents.effects.length - count,
    ...(notes.length > 0 && { notes }),
  };
}

async function checked(
  environment: Environment,
  plan: Plan,
  actor: string,
  wanted: Edit[],
): Promise<CheckedEdit[] | Stop> {
  const closed = closedFolders(wanted).map((edit) => ({ ...edit, after: edit.before, stats: undefined }));
  // The undo's own journal takes this one's place.
  const opening =
    closed.length > 0 && (await begin(environment, { plan: plan.record.id, kind: "undo", actor }, closed));
  const found = await openAndInspect(environment.workspace, wanted).catch(stopFor);
  if (!("code" in found) && found.changedTargets.length === 0) return found.edits;
  if (opening) await finish(environment, plan, opening);
  if ("code" in found) return found;
  if (found.databases.length > 0) return databaseRefusal(found.databases);
  const message = `Changed since the commit: ${named(found.changedTargets, PATHS_NAMED)}. An undo would lose that work: put it back or move it away first.`;
  return { code: "PLAN_STALE", message };
}

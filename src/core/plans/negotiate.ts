import { newId } from "../../ledger/plans.ts";
import type { Contents } from "../../plan/draft.ts";
import { type Operation, operationsOf, pathsOf, summarize } from "../../plan/operations.ts";
import { identityOf, withDependents, without } from "../../plan/reject.ts";
import { misuse, SafeworldError } from "../../protocol/errors.ts";
import { counted } from "../../protocol/words.ts";
import type { Environment } from "../types.ts";
import { Workbench } from "../workbench.ts";
import { closure, findPlan, openPlan, type Plan, requireId } from "./plan.ts";
import { exclusively } from "./recovery.ts";
import { listing, numbered } from "./show.ts";
import type { PlanListing, Rejection } from "./types.ts";

export async function reject(
  environment: Environment,
  id: string,
  numbers: number | number[],
  options: { because: string; actor?: string },
): Promise<Rejection> {
  const { ledger } = environment;
  const { because, actor = "host" } = options ?? {};
  if (typeof because !== "string" || because.trim() === "") misuse("Say why the step is rejected, with because.");
  const plan = openPlan(environment, requireId(id));
  const { operations, record } = plan;
  const outOfRange = (n: unknown): never =>
    misuse(`There is no step ${n}: the plan ${record.id} has ${counted(operations.length, "step")}, numbered from 1.`);
  const chosen = new Set([numbers].flat().map((n) => operations[n - 1] ?? outOfRange(n)));
  if (chosen.size === 0) misuse("Name at least one step to reject.");

  const dropped = withDependents(operations, [...chosen]);
  const rest = without(plan.contents, dropped);
  const remaining = operationsOf(rest).map(summarize);
  const successor = await decideOn(environment, plan, () => {
    const successor = remaining.length > 0 ? publishRest(environment, plan, rest) : undefined;
    ledger.plans.decide(record, "rejected", { successor, rejected: [...dropped].map(identityOf) });
    for (const operation of dropped) {
      const reason = chosen.has(operation) ? because : `It depends on a rejected step: ${because}`;
      const entry = { kind: "rejection", actor, plan: record.id, reason, outcome: "rejected", ...subjectOf(operation) };
      ledger.audit(entry, plan.gate);
    }
    carryForward(environment, plan);
    return successor;
  });
  const all = operations.flatMap((operation, index) =>
    dropped.has(operation) ? numbered(ledger, operation, index) : [],
  );
  const wasChosen = ({ n }: { n: number }): boolean => chosen.has(operations[n - 1] as Operation);
  return {
    plan: successor ? { id: successor, operations: remaining } : null,
    rejected: all.filter(wasChosen),
    dependents: all.filter((operation) => !wasChosen(operation)),
  };
}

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
export function carryForward({ ledger }: Environment, { record, madeUnder }: Plan): void {
  const newest = ledger.plans.pending(record.workbench);
  if (newest && newest.id !== ledger.plans.get(record.id)?.successor) {
    Workbench.resume({ ledger, gate: madeUnder }, newest.id)?.refresh();
  }
  ledger.plans.outdateUnaware(record.workbench);
}

function decideOn<T>(environment: Environment, { record }: Plan, decide: () => T): Promise<T> {
  return exclusively(environment, () =>
    environment.ledger.transaction(() => {
      const closed = closure(environment.ledger, record.id);
      if (closed) throw new SafeworldError(closed.code, closed.message);
      return decide();
    }),
  );
}

/** The new plan takes the old one's place: it waits if that did, and is superseded if that was. */
function publishRest({ ledger }: Environment, { record }: Plan, rest: Contents): string {
  const log = newId();
  const { position } = ledger.plans.append(log, rest);
  const id = ledger.plans.insert({ ...findPlan(ledger, record.id), log, position });
  ledger.plans.markShown(id);
  return id;
}

function subjectOf(operation: Operation): { action: string; resource: string } {
  if (operation.kind !== "effect") return { action: "fs.write", resource: pathsOf(operation).join(" -> ") };
  return { action: operation.effect.action, resource: operation.effect.resource };
}

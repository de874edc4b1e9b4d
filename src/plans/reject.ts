import type { Environment } from "../host/environment.ts";
import type { Contents } from "../ledger/draft.ts";
import { newId } from "../ledger/plans.ts";
import { misuse } from "../protocol/errors.ts";
import { counted } from "../util/words.ts";
import { bytesOf } from "../workbench/bytes.ts";
import { type Operation, operationsOf, pathsOf, summarize } from "../workbench/operations.ts";
import { identitiesOf, matching, withDependents, without } from "../workbench/reject.ts";
import { carryForward, decideOn, refuseIfClosed } from "./negotiate.ts";
import { findPlan, openPlan, type Plan } from "./plan.ts";
import { withSafeguards } from "./safeguards.ts";
import { numbered } from "./show.ts";
import type { Rejection, RejectOptions } from "./types.ts";

const SAFEGUARD = { safeguard: true } as const;

export async function reject(
  environment: Environment,
  id: string,
  numbers: number | number[],
  options: RejectOptions = {},
): Promise<Rejection> {
  const { ledger } = environment;
  const { because = "", actor = "host", only = false, dryRun = false } = options;
  if (!dryRun && because.trim() === "") misuse("Say why the step is rejected, with because.");
  const plan = await openPlan(environment, id);
  const { operations, record } = plan;
  const outOfRange = (n: unknown): never =>
    misuse(`There is no step ${n}: the plan ${record.id} has ${counted(operations.length, "step")}, numbered from 1.`);
  const chosen = new Set([numbers].flat().map((n) => operations[n - 1] ?? outOfRange(n)));
  if (chosen.size === 0) misuse("Name at least one step to reject.");
  refuseIfClosed(environment, plan);

  const required = withDependents(operations, [...chosen]);
  const dropped = only ? required : safely(environment, plan, [...chosen]);
  const steps = operations.flatMap((operation, index) =>
    dropped.has(operation) ? { ...numbered(ledger, operation, index), ...(!required.has(operation) && SAFEGUARD) } : [],
  );
  const wasChosen = ({ n }: { n: number }): boolean => chosen.has(operations[n - 1] as Operation);
  const outcome = { rejected: steps.filter(wasChosen), dependents: steps.filter((step) => !wasChosen(step)) };
  if (dryRun) return { plan: null, ...outcome };

  const rest = without(plan.contents, dropped);
  const remaining = operationsOf(rest).map(summarize);
  const successor = await decideOn(environment, plan, () => {
    const later = only ? [] : inNewerWork(environment, plan, [...chosen]);
    const successor = remaining.length > 0 ? publishRest(environment, plan, rest) : undefined;
    ledger.plans.decide(record, "rejected", { successor, rejected: [...identitiesOf([...dropped, ...later])] });
    for (const operation of dropped) {
      const reason = chosen.has(operation) ? because : `It depends on a rejected step: ${because}`;
      const entry = { kind: "rejection", actor, plan: record.id, reason, outcome: "rejected", ...subjectOf(operation) };
      ledger.audit(entry, plan.gate);
    }
    carryForward(environment, plan);
    return successor;
  });
  return { plan: successor ? { id: successor, operations: remaining } : null, ...outcome };
}

function safely(
  environment: Environment,
  { operations, contents }: Pick<Plan, "operations" | "contents">,
  chosen: Operation[],
): Set<Operation> {
  return withSafeguards({ operations, reads: contents.reads }, chosen, (file, path) =>
    bytesOf(environment, file, path),
  );
}

/** The workbench may have gone on, and have since deleted what a rejected file was to keep. */
function inNewerWork(environment: Environment, { record }: Plan, chosen: Operation[]): Set<Operation> | [] {
  const newest = environment.ledger.plans.pending(record.workbench);
  if (!newest || newest.id === record.id) return [];
  const contents = environment.ledger.plans.contents(newest);
  const operations = operationsOf(contents);
  return safely(environment, { contents, operations }, matching(operations, identitiesOf(chosen)));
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

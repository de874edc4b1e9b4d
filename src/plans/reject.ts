import type { Environment } from "../host/environment.ts";
import { misuse } from "../protocol/errors.ts";
import { bytesOf } from "../workbench/bytes.ts";
import type { NewBodies } from "../workbench/merge/files.ts";
import { type Operation, operationsOf, pathsOf, summarize } from "../workbench/operations.ts";
import { identitiesOf, matching, movedSince, withDependents, without } from "../workbench/reject.ts";
import { withSafeguards } from "../workbench/safeguards.ts";
import { openPlan, type Plan, refuseIfClosed } from "./plan.ts";
import { choose, type Selection, withTrims } from "./selection.ts";
import { numbered } from "./show.ts";
import { carryForward, decideOn, publishSuccessor } from "./successors.ts";
import type { Choice, Rejection, RejectOptions } from "./types.ts";

const SAFEGUARD = { safeguard: true } as const;

export async function reject(
  environment: Environment,
  id: string,
  choices: Choice | Choice[],
  options: RejectOptions = {},
): Promise<Rejection> {
  const { ledger } = environment;
  const { because = "", actor = "host", only = false, dryRun = false } = options;
  if (!dryRun && because.trim() === "") misuse("Say why the step is rejected, with because.");
  const plan = await openPlan(environment, id);
  const { operations, record } = plan;
  refuseIfClosed(environment, plan);
  const { chosen, trims, bodies } = await choose(environment, plan, [choices].flat());

  const required = withDependents(operations, [...chosen]);
  const dropped = only ? required : withSafeguardSteps(environment, plan, [...chosen], trims, bodies);
  const trimmed = new Map([...trims].filter(([operation]) => !dropped.has(operation)));
  const outcome: Omit<Rejection, "plan"> = { rejected: [], dependents: [] };
  for (const [index, operation] of operations.entries()) {
    const hunks = trimmed.get(operation)?.hunks.map(({ n }) => n);
    if (!hunks && !dropped.has(operation)) continue;
    const step = numbered(ledger, operation, index);
    if (hunks || chosen.has(operation)) outcome.rejected.push({ ...step, ...(hunks && { hunks }) });
    else outcome.dependents.push({ ...step, ...(!required.has(operation) && SAFEGUARD) });
  }
  if (dryRun) return { plan: null, ...outcome };

  const rest = withTrims(without(plan.contents, dropped), trimmed.values());
  const remaining = operationsOf(rest).map(summarize);
  const audit = (operation: Operation, reason: string): void =>
    ledger.audit(
      { kind: "rejection", actor, plan: record.id, reason, outcome: "rejected", ...subjectOf(operation) },
      plan.gate,
    );
  const successor = await decideOn(environment, plan, () => {
    const later = inNewerWork(environment, plan, { chosen, dropped, only });
    const successor = remaining.length > 0 ? publishSuccessor(environment, plan, rest, bodies) : undefined;
    ledger.plans.decide(record, "rejected", { successor, rejected: [...identitiesOf([...dropped, ...later])] });
    for (const operation of dropped) {
      audit(operation, chosen.has(operation) ? because : `It depends on a rejected step: ${because}`);
    }
    for (const [operation, { hunks }] of trimmed) {
      for (const { n, line } of hunks) audit(operation, `Only hunk ${n}, near line ${line}: ${because}`);
    }
    carryForward(environment, record);
    return successor;
  });
  return { plan: successor ? { id: successor, operations: remaining } : null, ...outcome };
}

/** Rejected hunks count as a rejected step of their own, from the trimmed file to the whole. */
function withSafeguardSteps(
  environment: Environment,
  { operations, contents }: Pick<Plan, "operations" | "contents">,
  chosen: Operation[],
  trims: Selection["trims"] = new Map(),
  bodies: NewBodies = new Map(),
): Set<Operation> {
  const standIns = new Map(Array.from(trims, ([operation, { standIn }]) => [operation, standIn]));
  const all = operations.map((operation) => standIns.get(operation) ?? operation);
  const dropped = withSafeguards(
    { operations: all, reads: contents.reads },
    [...chosen, ...standIns.values()],
    (file, path) => bodies.get(file.digest) ?? bytesOf(environment, file, path),
  );
  return withDependents(
    operations,
    operations.filter((operation) => dropped.has(operation)),
  );
}

/** The workbench may have gone on, and have since moved a rejected file, or deleted what one was to keep. */
function inNewerWork(
  environment: Environment,
  { record, operations: older }: Plan,
  { chosen, dropped, only }: { chosen: Set<Operation>; dropped: Set<Operation>; only: boolean },
): Iterable<Operation> {
  const newest = environment.ledger.plans.pending(record.workbench);
  if (!newest || newest.id === record.id) return [];
  const contents = environment.ledger.plans.contents(newest);
  const operations = operationsOf(contents);
  const moved = movedSince(older, dropped, operations);
  if (only) return moved;
  const same = matching(operations, identitiesOf([...chosen]));
  return withSafeguardSteps(environment, { contents, operations }, [...same, ...moved]);
}

function subjectOf(operation: Operation): { action: string; resource: string } {
  if (operation.kind !== "effect") return { action: "fs.write", resource: pathsOf(operation).join(" -> ") };
  return { action: operation.effect.action, resource: operation.effect.resource };
}

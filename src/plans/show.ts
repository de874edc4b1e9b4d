import { linkedFiles } from "../commit/origins.ts";
import type { Environment } from "../host/environment.ts";
import type { Ledger } from "../ledger/index.ts";
import { isOpen, type PlanRecord } from "../ledger/plans.ts";
import { OPERATION_KINDS } from "../protocol/changes.ts";
import { type Operation, operationsOf, summarize } from "../workbench/operations.ts";
import { outcomeOf } from "./effects.ts";
import { describe, inWords, narrate, type Tally, tallyOf } from "./narrate.ts";
import { assess } from "./needs.ts";
import { LISTED, openPlan } from "./plan.ts";
import { rankRisks } from "./risks.ts";
import type { ListOptions, NumberedOperation, PlanListing, PlanView } from "./types.ts";
import { addWarnings } from "./warnings.ts";

export function list({ ledger }: Environment, { all, replaced, limit, offset }: ListOptions = {}): PlanListing[] {
  const statuses = replaced ? LISTED.concat("rejected", "rebased") : LISTED;
  return ledger.plans.list(all ? statuses : ["pending"], limit, offset).map((record) => listing(ledger, record));
}

export async function show(environment: Environment, id: string | undefined): Promise<PlanView> {
  const { ledger } = environment;
  const plan = await openPlan(environment, id);
  const operations = plan.operations.map((operation, index) => numbered(ledger, operation, index));
  const linked = isOpen(plan.record) ? await linkedFiles(environment.workspace, plan.contents.changes) : [];
  const assessment = isOpen(plan.record) ? await assess(plan) : { denials: [], needs: [] };
  await addWarnings(environment, plan, assessment, operations);
  return {
    ...listing(ledger, plan.record, plan.operations),
    operations,
    narration: narrate(operations),
    risks: rankRisks(plan.operations, plan.gate, new Set(linked)),
    needs: assessment.needs,
    refusals: structuredClone(plan.contents.refusals),
  };
}

export function listing(ledger: Ledger, record: PlanRecord, operations?: Operation[]): PlanListing {
  const { id, status, actor, title, successor, closedAt } = record;
  const tally: Tally = record.tally
    ? JSON.parse(record.tally)
    : tallyOf(operations ?? operationsOf(ledger.plans.contents(record)));
  // A plan never changes, so a list that is polled reads each only once.
  if (!record.tally) ledger.plans.saveTally(id, JSON.stringify(tally));
  const count = OPERATION_KINDS.reduce((sum, kind) => sum + (tally[kind] ?? 0), 0);
  const createdAt = new Date(record.createdAt).toISOString();
  return {
    id,
    status,
    actor,
    title,
    createdAt,
    count,
    tally,
    summary: inWords(tally),
    ...(closedAt !== null && { closedAt: new Date(closedAt).toISOString() }),
    ...(successor && { successor }),
  };
}

export function numbered(ledger: Ledger, operation: Operation, index: number): NumberedOperation {
  const summary = summarize(operation);
  const { actors } = operation.kind === "effect" ? operation.effect : operation.change;
  const outcome = operation.kind === "effect" ? outcomeOf(ledger, operation.effect.key) : undefined;
  return { n: index + 1, ...summary, text: describe(summary), actors: [...actors], ...outcome };
}

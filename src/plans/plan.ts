import { compileGate } from "../gate/compile.ts";
import { gateForPlan } from "../gate/derived.ts";
import type { Gate } from "../gate/types.ts";
import type { Environment } from "../host/environment.ts";
import { IN_MEMORY } from "../ledger/database.ts";
import type { Contents } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import { isOpen, type PlanRecord, type PlanStatus } from "../ledger/plans.ts";
import { type Failure, misuse, SafeworldError } from "../protocol/errors.ts";
import { pace } from "../util/pace.ts";
import { printableLine } from "../util/printable.ts";
import { type Operation, operationsOf } from "../workbench/operations.ts";

/** A plan, read from the ledger. */
export interface Plan {
  record: PlanRecord;
  contents: Contents;
  operations: Operation[];
  /** The gate that it was made under. */
  madeUnder: Gate;
  /** The gate that judges it now. */
  gate: Gate;
}

/** Why a commit or an undo did not happen, with the gate's rule if it was the gate. */
export type Stop = Failure & { rule?: string };

/** The statuses that `plans --all` shows. */
export const LISTED: PlanStatus[] = ["pending", "committed", "undone", "discarded"];

/** By id or by a unique prefix of one. With none, the newest that waits, or failing that the newest decided. */
export function findPlan({ plans, folder }: Ledger, id: string | undefined): PlanRecord {
  if (id === undefined) {
    const latest = plans.list(["pending"], 1)[0] ?? plans.list(LISTED, 1)[0];
    if (latest) return latest;
    throw new SafeworldError("NOT_FOUND", "This workspace has no plan yet. A run that changes files makes one.");
  }
  const [found, ...others] = plans.startingWith(requireId(id).trim().toLowerCase());
  if (!found) {
    const message = `This workspace has no plan '${printableLine(id)}'. \`safeworld plans\` lists those that wait.`;
    const isNew = folder !== IN_MEMORY && plans.list(LISTED, 1).length === 0;
    const moved = ` It has no history at all. If it was copied, or moved to another disk, its history is still under its old name beside ${printableLine(folder)}: put that folder in this one's place.`;
    throw new SafeworldError("NOT_FOUND", isNew ? message + moved : message);
  }
  if (others.length === 0) return found;
  const ids = [found, ...others].map((plan) => plan.id).join(", ");
  misuse(`Several plans start with '${id}', such as ${ids}. Give more of the id.`);
}

/** What changes anything never falls back on the latest plan. */
export function requireId(id: unknown): string {
  if (typeof id === "string" && id.trim() !== "") return id;
  misuse("Name a plan by its id, as text: for a run, that is result.plan.id.");
}

const lastRead = new WeakMap<Ledger, { id: string; parts: WeakRef<Omit<Plan, "record">> }>();

/** Reads a plan, and keeps it from being forgotten as its workbench moves on: someone may be about to commit it. */
export async function openPlan(environment: Environment, id: string | undefined): Promise<Plan> {
  const { ledger } = environment;
  const record = ledger.transaction(() => {
    const found = findPlan(ledger, id);
    ledger.plans.markShown(found.id);
    return found;
  });
  return await readPlan(environment, record);
}

/** A review asks for the same plan page after page, so the last one read is kept while memory allows. */
export async function readPlan(environment: Environment, record: PlanRecord): Promise<Plan> {
  const { ledger } = environment;
  const last = lastRead.get(ledger);
  let parts = last?.id === record.id ? last.parts.deref() : undefined;
  if (!parts) {
    const contents = await ledger.plans.pacedContents(record);
    const madeUnder = compileGate(ledger.plans.policy(record.policy));
    await pace();
    parts = { contents, operations: operationsOf(contents), madeUnder, gate: gateForPlan(madeUnder, environment.gate) };
    lastRead.set(ledger, { id: record.id, parts: new WeakRef(parts) });
    await pace();
  }
  return { ...parts, record };
}

/** The gate that judges a plan now, without reading its steps. */
export function gateOf({ ledger, gate }: Environment, record: PlanRecord): Gate {
  return gateForPlan(compileGate(ledger.plans.policy(record.policy)), gate);
}

/** Why nothing more can be decided about a plan, if that is so. It reads the status afresh. */
export function whyClosed(ledger: Ledger, id: string): Failure | undefined {
  const record = findPlan(ledger, id);
  if (isOpen(record)) return undefined;
  const rest = record.successor ? `What is left is the plan ${record.successor}.` : "Nothing is left of it.";
  const reasons: Partial<Record<PlanStatus, string>> = {
    committed: "is already committed.",
    undone: "was committed and then undone. Run the work again for a new plan.",
    discarded: "was discarded.",
    rejected: `had a step rejected. ${rest}`,
    rebased: `was rebased. ${rest}`,
    outdated: "is outdated: another plan of the same work has been decided.",
  };
  return { code: "PLAN_CLOSED", message: `The plan ${id} ${reasons[record.status]}` };
}

export function refuseIfClosed({ ledger }: Environment, { record }: Pick<Plan, "record">): void {
  const closed = whyClosed(ledger, record.id);
  if (closed) throw new SafeworldError(closed.code, closed.message);
}

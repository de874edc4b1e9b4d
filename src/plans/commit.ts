import type { Inspection } from "../commit/inspect.ts";
import type { Environment } from "../host/environment.ts";
import type { AuditEntry } from "../ledger/audit.ts";
import type { ProposedEffect } from "../ledger/draft.ts";
import { statusOf } from "../protocol/errors.ts";
import { named } from "../util/words.ts";
import { byGate, clear, committerOf, isAttended } from "./clearance.ts";
import type { ReadyEffect } from "./effect-inputs.ts";
import { outcomesOf, perform, scheduleEffects } from "./effects.ts";
import { inspectPlan } from "./inputs.ts";
import { findPlan, openPlan, type Plan, readPlan, requireId, type Stop, whyClosed } from "./plan.ts";
import { exclusively } from "./recovery.ts";
import { digestsOf, noteShown, staleness, stepsAt, unaccepted } from "./stale.ts";
import { carryForward } from "./successors.ts";
import { ACCEPTED } from "./trail-text.ts";
import { reporter, stopFor, stopped, transact } from "./transact.ts";
import type { Clearance, CommitOptions, CommitResult, Need, Validity } from "./types.ts";

const MAX_AUDITED_RESULT = 65_536;

/** A plan that the gate has cleared, and that the workspace was just found to fit. */
interface ReadyPlan {
  needs: Need[];
  effects: ProposedEffect[];
  inspection: Inspection;
}

export async function revalidate(environment: Environment, id: string, quiet = false): Promise<Validity> {
  const { ledger } = environment;
  const { record, contents, operations } = await readPlan(environment, findPlan(ledger, requireId(id)));
  const closed = whyClosed(ledger, record.id);
  if (closed)
    return { ...statusOf(closed), changedTargets: [], changedInputs: [], inputDigests: {}, staleOperations: [] };
  const inspection = await inspectPlan(environment, contents);
  const { changedTargets, changedInputs } = inspection;
  const inputDigests = await digestsOf(environment, changedInputs);
  if (!quiet) noteShown(ledger, record.id, inputDigests);
  const stale = changedTargets.length > 0 ? changedTargets.flatMap(stepsAt(operations)) : [];
  const staleOperations = [...new Set(stale)].sort((a, b) => a - b);
  return { ...statusOf(staleness(inspection)), changedTargets, changedInputs, inputDigests, staleOperations };
}

export async function mayCommit(environment: Environment, id: string, options: CommitOptions = {}): Promise<Clearance> {
  const plan = await readPlan(environment, findPlan(environment.ledger, requireId(id)));
  const ready = await getReady(environment, plan, options);
  const refused = ({ code, message }: Stop, needs: Need[]): Clearance => {
    return { ok: false, reason: message, error: { code, message }, needs };
  };
  if ("code" in ready) return refused(ready, []);
  const [need] = ready.needs;
  if (need) return refused(byGate(need, " A person must approve it."), ready.needs);
  return { ok: true, reason: `'${committerOf(options)}' may commit this plan.`, error: null, needs: [] };
}

export async function commit(environment: Environment, id: string, options: CommitOptions = {}): Promise<CommitResult> {
  const plan = await openPlan(environment, requireId(id));
  const attempt = async (): Promise<CommitResult | Stop> =>
    // A person may take minutes, so they are asked before the lock is taken, and all else is checked under it.
    (await askPerson(environment, plan, options)) ??
    exclusively(environment, () => carryOut(environment, plan, options));
  const result = await attempt().catch(stopFor);
  const effects = outcomesOf(environment, plan);
  return {
    ...("code" in result
      ? stopped(environment, plan, { kind: "commit", actor: committerOf(options) }, result)
      : result),
    ...(effects.length > 0 && { effects }),
  };
}

async function getReady(environment: Environment, plan: Plan, options: CommitOptions): Promise<ReadyPlan | Stop> {
  const needs = await clear(environment, plan, options);
  if ("code" in needs) return needs;
  const effects = await scheduleEffects(environment, plan);
  if ("code" in effects) return effects;
  const inspection = await inspectPlan(environment, plan.contents);
  const digests = await digestsOf(environment, inspection.changedInputs);
  const changedInputs = unaccepted(environment.ledger, plan.record.id, digests, options);
  if (options.person) noteShown(environment.ledger, plan.record.id, digests);
  return staleness({ ...inspection, changedInputs }) ?? { needs, effects, inspection };
}

async function askPerson(environment: Environment, plan: Plan, options: CommitOptions): Promise<Stop | undefined> {
  const needs = await clear(environment, plan, options);
  if ("code" in needs) return needs;
  if (needs.length === 0) return undefined;
  // Nobody is asked about a commit that could not go ahead.
  const ready = await getReady(environment, plan, options);
  if ("code" in ready) return ready;
  const { detailOf } = await import("./diff/diffs.ts");
  for (const need of needs) {
    const numbers = need.kind === "refusal" ? plan.operations.map((_, index) => index + 1) : need.operations;
    const asking = {
      ...need,
      plan: plan.record.id,
      detail: detailOf(environment, plan, numbers),
      approve: options.approve,
    };
    const { verdict, reason } = await environment.approver.ask(asking);
    const remedy = isAttended(plan, options) ? "" : ` A person can commit it: safeworld commit ${plan.record.id}`;
    if (verdict !== "allow") return byGate({ ...need, reason }, remedy);
  }
  return undefined;
}

async function carryOut(environment: Environment, plan: Plan, options: CommitOptions): Promise<CommitResult | Stop> {
  const { ledger } = environment;
  const { operations, contents, record } = plan;
  const actor = committerOf(options);
  const report = reporter(environment, options);
  report({ phase: "checking", done: 0, total: operations.length });
  const ready = await getReady(environment, plan, options);
  if ("code" in ready) return ready;
  const { effects, inspection } = ready;
  const performed: ReadyEffect[] = [];

  const { stop, notes } = await transact(environment, plan, {
    kind: "commit",
    actor,
    report,
    edits: inspection.edits,
    async beforeSealing(): Promise<Stop | undefined> {
      for (const [done, effect] of effects.entries()) {
        report({ phase: "effects", done, total: effects.length });
        const outcome = await perform(environment, plan, effect, options.approve);
        if ("code" in outcome) return outcome;
        performed.push(outcome);
      }
      return undefined;
    },
    seal(journal): void {
      ledger.commits.saveCommit(journal, isAttended(plan, options));
      ledger.plans.decide(record, "committed");
      auditCommit(environment, plan, actor, ready, performed);
      carryForward(environment, record);
    },
  });
  if (stop) {
    auditEffects(environment, plan, { kind: "effect", actor }, performed);
    return stop;
  }
  const skipped = contents.effects.length - effects.length;
  if (skipped > 0) notes.push("The effects that an earlier commit performed were not repeated.");
  return { ok: true, committed: operations.length - skipped, skipped, error: null, ...(notes.length > 0 && { notes }) };
}

/** One record for all the files, and one for each effect, so that each has its action's risk. */
function auditCommit(
  environment: Environment,
  plan: Plan,
  actor: string,
  ready: ReadyPlan,
  performed: ReadyEffect[],
): void {
  const { changedInputs } = ready.inspection;
  const { rule, reason: mayCommit } = plan.gate.checkCommitter(actor);
  const reason = changedInputs.length > 0 ? `${mayCommit} ${ACCEPTED} ${named(changedInputs)}.` : mayCommit;
  const entry = { kind: "commit", actor, plan: plan.record.id, rule, reason, outcome: "committed" };
  const count = plan.operations.length - plan.contents.effects.length;
  if (count > 0) environment.ledger.audit({ ...entry, action: "fs.write", count }, plan.gate);
  auditEffects(environment, plan, entry, performed);
}

/** Unless `entry` has an outcome, each effect's own state is that: the commit failed, and may have compensated it. */
function auditEffects({ ledger }: Environment, plan: Plan, entry: AuditEntry, performed: ReadyEffect[]): void {
  for (const { effect, resource } of performed) {
    const { state, result } = ledger.commits.effect(effect.key) ?? {};
    const own = { plan: plan.record.id, action: effect.action, resource, count: 1, result: forTrail(result) };
    ledger.audit({ outcome: state, ...entry, ...own }, plan.gate);
  }
}

/** The trail is read whole, so it leaves a large result to the plan. */
function forTrail(result: string | null | undefined): string | undefined {
  if (!result || result.length <= MAX_AUDITED_RESULT) return result ?? undefined;
  return JSON.stringify(`<${result.length} characters, which the plan shows>`);
}

import { HTTP_BLOCK, type MeteredContext } from "../host/allowance.ts";
import type { Environment } from "../host/environment.ts";
import { type EffectContext, OutcomeUnknown } from "../host/functions.ts";
import type { Approve } from "../host/prompts.ts";
import { withinWait } from "../host/wait.ts";
import type { EffectState } from "../ledger/commits.ts";
import type { ProposedEffect } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import { decodeData, encodeData, mark, referencesIn } from "../protocol/data.ts";
import { type Failure, messageOf } from "../protocol/errors.ts";
import { printableLine } from "../util/printable.ts";
import { clipped, withoutFullStop } from "../util/words.ts";
import { isReversible, obstacleTo, prepareEffect, type ReadyEffect } from "./effect-inputs.ts";
import type { Plan, Stop } from "./plan.ts";
import type { EffectOutcome } from "./types.ts";

const DETAIL_LENGTH = 4000;

export const WHAT_HAPPENED: Record<Exclude<EffectState, "done">, string> = {
  started: "was started, and its outcome is unknown",
  failed: "was tried and failed",
  compensating: "was performed, and whether it was then compensated is unknown",
  compensated: "was performed and then compensated",
};

function firstStep({ operations, contents }: Plan): number {
  return operations.length - contents.effects.length + 1;
}

function label(plan: Plan, effect: ProposedEffect): string {
  const n = firstStep(plan) + plan.contents.effects.indexOf(effect);
  return printableLine(`The effect ${effect.name} (step ${n}, key ${effect.key})`);
}

/**
 * The effects that remain to be performed, or why the commit cannot start. Those that cannot be taken back come last,
 * and with them those that need their results.
 */
export async function scheduleEffects(environment: Environment, plan: Plan): Promise<ProposedEffect[] | Failure> {
  const { commits, plans } = environment.ledger;
  const first = new Map<string, ProposedEffect>();
  const last = new Map<string, ProposedEffect>();
  const willHaveResult = (key: string): boolean => {
    if (first.has(key) || last.has(key)) return true;
    const record = commits.effect(key);
    return (
      record?.state === "done" && record.result !== null && plans.get(record.plan)?.workbench === plan.record.workbench
    );
  };
  for (const effect of plan.contents.effects) {
    const refuse = (why: string): Failure => ({ code: "EFFECT_FAILED", message: `${label(plan, effect)} ${why}.` });
    const state = commits.effect(effect.key)?.state;
    if (state === "done") continue;
    if (state) return refuse(`${WHAT_HAPPENED[state]}. No effect is tried twice. Reject that step to commit the rest`);
    const needed = referencesIn(effect).map(({ key }) => key);
    if (!needed.every(willHaveResult)) {
      return refuse("needs the result of an effect that is not in this plan. Reject that step to commit the rest");
    }
    const why = await obstacleTo(environment, plan, effect);
    if (why) return refuse(printableLine(why));
    const isFinal = !(await isReversible(environment, plan, effect));
    (isFinal || needed.some((key) => last.has(key)) ? last : first).set(effect.key, effect);
  }
  return [...first.values(), ...last.values()];
}

/** Asks the gate about a resource that nobody could know when the plan was made. */
async function refusalOf(
  { approver }: Environment,
  plan: Plan,
  { effect, resource, input }: ReadyEffect,
  approve: Approve | undefined,
): Promise<Stop | undefined> {
  const { action, actors } = effect;
  for (const actor of actors) {
    let decision = plan.gate.check({ actor, action, resource });
    if (decision.verdict === "prompt") {
      const detail = clipped(JSON.stringify(mark(input).data, null, 2) ?? "", DETAIL_LENGTH);
      decision = await approver.ask({ ...decision, actor, action, resource, plan: plan.record.id, detail, approve });
    }
    const { verdict, rule, reason } = decision;
    if (verdict === "allow") continue;
    const refusal = printableLine(`[${rule} @ ${action} ${resource}] ${reason}`);
    return {
      code: "REFUSED_BY_GATE",
      rule,
      message: `${label(plan, effect)} was refused once it was filled in: ${refusal}`,
    };
  }
  return undefined;
}

/** Gives the effect as it was performed, or the failure. Its start is on record first, so a crash cannot lead to a second. */
export async function perform(
  environment: Environment,
  plan: Plan,
  effect: ProposedEffect,
  approve: Approve | undefined,
): Promise<ReadyEffect | Stop> {
  const { commits } = environment.ledger;
  const failure = (why: string): Stop => ({ code: "EFFECT_FAILED", message: `${label(plan, effect)} ${why}.` });
  const prepared = await prepareEffect(environment, effect);
  if (typeof prepared === "string") return failure(`was not performed: it ${printableLine(prepared)}`);
  const isNewResource = effect.hasLateResource || prepared.resource !== effect.resource;
  const refusal = isNewResource && (await refusalOf(environment, plan, prepared, approve));
  if (refusal) return refusal;
  commits.startEffect(effect.key, plan.record.id);
  const outcome = await call(environment, plan, prepared, (context) =>
    prepared.performer.effect(prepared.input, context),
  );
  if ("result" in outcome) {
    commits.advanceEffect(effect.key, "done", encodedIfPossible(outcome.result));
    return prepared;
  }
  if (outcome.isKnown) commits.advanceEffect(effect.key, "failed");
  return failure(`${outcome.isKnown ? "failed" : "gave no answer, so its outcome is unknown"}: ${outcome.error}`);
}

/** What became of an effect, if a commit has tried it. */
export function outcomeOf({ commits }: Ledger, key: string): Pick<EffectOutcome, "state" | "result"> | undefined {
  const record = commits.effect(key);
  return record && { state: record.state, ...(record.result !== null && { result: decodeData(record.result) }) };
}

/** What became of each of the plan's effects that a commit has tried. */
export function outcomesOf({ ledger }: Environment, plan: Plan): EffectOutcome[] {
  return plan.contents.effects.flatMap(({ key, name }, index) => {
    const outcome = outcomeOf(ledger, key);
    return outcome ? { n: firstStep(plan) + index, name, key, ...outcome } : [];
  });
}

export async function canCompensate(environment: Environment, plan: Plan): Promise<boolean> {
  const prepared = await Promise.all(plan.contents.effects.map((effect) => prepareEffect(environment, effect)));
  return prepared.some((one) => typeof one !== "string" && one.performer.compensate);
}

export interface Compensation {
  /** How many effects were made up for. */
  count: number;
  /** A sentence for each that stands, or may. */
  notes: string[];
  failed: boolean;
}

/** Makes up for the effects that this plan's commit performed, the last first, each at most once. */
export async function compensate(environment: Environment, plan: Plan): Promise<Compensation> {
  const { commits } = environment.ledger;
  const report: Compensation = { count: 0, notes: [], failed: false };
  const tried = plan.contents.effects
    .flatMap((effect) => {
      const record = commits.effect(effect.key);
      return record?.plan === plan.record.id ? { effect, ...record } : [];
    })
    .sort((a, b) => b.seq - a.seq);
  for (const { effect, state, result } of tried) {
    const note = (text: string): unknown => report.notes.push(`${label(plan, effect)} ${text}.`);
    if (state === "started" || state === "compensating") note(`${WHAT_HAPPENED[state]}. It will not be repeated`);
    if (state !== "done") continue;
    const prepared = await prepareEffect(environment, effect);
    if (typeof prepared === "string" || !prepared.performer.compensate) {
      note(`was performed and stands: it ${typeof prepared === "string" ? prepared : "cannot be taken back"}`);
      continue;
    }
    commits.advanceEffect(effect.key, "compensating");
    const outcome = await call(environment, plan, prepared, (context) =>
      prepared.performer.compensate?.(prepared.input, {
        ...context,
        result: decodeData(result ?? undefined),
      }),
    );
    if ("result" in outcome) {
      commits.advanceEffect(effect.key, "compensated");
      report.count++;
    } else {
      note(`was performed, and its compensation failed: ${outcome.error}`);
      report.failed = true;
    }
  }
  return report;
}

async function call(
  environment: Environment,
  plan: Plan,
  { effect, resource: allowed }: ReadyEffect,
  work: (context: EffectContext) => unknown,
): Promise<{ result: unknown } | { error: string; isKnown: boolean }> {
  const actor = effect.actors[0] ?? plan.record.actor;
  let gaveUp: AbortSignal | undefined;
  try {
    const result = await withinWait(environment.limits.waitMs, undefined, (signal) => {
      gaveUp = signal;
      const authorize: EffectContext["authorize"] = async (action, resource) => {
        const decision = plan.gate.check({ actor, action, resource });
        if (decision.verdict !== "prompt") return decision;
        if (action === effect.action && resource === allowed) return { ...decision, verdict: "allow" };
        return environment.approver.ask({ ...decision, actor, action, resource, plan: plan.record.id, signal });
      };
      const context: unknown = effect.context === undefined ? undefined : JSON.parse(effect.context);
      const own: MeteredContext = { actor, context, signal, authorize, [HTTP_BLOCK]: plan.gate.spec.http };
      return work({ ...own, key: effect.key });
    });
    return { result };
  } catch (error) {
    const isKnown = !gaveUp?.aborted && !(error instanceof OutcomeUnknown);
    return { error: withoutFullStop(printableLine(messageOf(error))), isKnown };
  }
}

/** The effect has happened, so a result that is not JSON must not make it look as if it failed. */
function encodedIfPossible(result: unknown): string | undefined {
  try {
    return encodeData(result);
  } catch {
    return undefined;
  }
}

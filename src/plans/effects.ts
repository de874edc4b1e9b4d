import { canBeTakenBack } from "../gate/governance.ts";
import type { Environment } from "../host/environment.ts";
import { type EffectContext, type EffectFunction, OutcomeUnknown } from "../host/functions.ts";
import { withinWait } from "../host/wait.ts";
import type { EffectState } from "../ledger/commits.ts";
import type { ProposedEffect } from "../ledger/draft.ts";
import { type Failure, messageOf } from "../protocol/errors.ts";
import { printableLine } from "../util/printable.ts";
import type { Plan } from "./plan.ts";

/** An effect whose function is at hand and accepts its argument. */
export interface ReadyEffect {
  effect: ProposedEffect;
  performer: EffectFunction;
  input: unknown;
}

const SPENT: Record<Exclude<EffectState, "done">, string> = {
  started: "was started, and its outcome is unknown",
  failed: "was tried and failed",
  compensating: "was performed, and whether it was then compensated is unknown",
  compensated: "was performed and then compensated",
};

function label(plan: Plan, effect: ProposedEffect): string {
  const n = plan.operations.length - plan.contents.effects.length + plan.contents.effects.indexOf(effect) + 1;
  return printableLine(`The effect ${effect.name} (step ${n}, key ${effect.key})`);
}

async function ready({ functions }: Environment, effect: ProposedEffect): Promise<ReadyEffect | string> {
  const performer = await functions.get(effect.name);
  if (!performer || !("effect" in performer) || performer.action !== effect.action) {
    return "needs a host function that is not registered here";
  }
  const parsed = await performer.input.safeParseAsync(effect.input);
  const isSame = parsed.success && (performer.resource?.(parsed.data) ?? "") === effect.resource;
  return isSame ? { effect, performer, input: parsed.data } : "no longer fits its host function";
}

/** The effects that remain to be performed, those that cannot be taken back last, or why the commit cannot start. */
export async function prepareEffects(environment: Environment, plan: Plan): Promise<ReadyEffect[] | Failure> {
  const waiting: ReadyEffect[] = [];
  for (const effect of plan.contents.effects) {
    const state = environment.ledger.commits.effect(effect.key)?.state;
    if (state === "done") continue;
    const prepared = state ? `${SPENT[state]}. No effect is tried twice` : await ready(environment, effect);
    if (typeof prepared === "string") {
      const remedy = state
        ? "Reject that step to commit the rest"
        : "Commit from the program that has it, or reject that step";
      return { code: "EFFECT_FAILED", message: `${label(plan, effect)} ${prepared}. ${remedy}.` };
    }
    waiting.push(prepared);
  }
  const isFinal = ({ effect, performer }: ReadyEffect): boolean =>
    !performer.compensate || !canBeTakenBack(plan.gate, effect.action);
  return waiting.sort((a, b) => Number(isFinal(a)) - Number(isFinal(b)));
}

/** Gives the failure, if there is one. The start is on record before the call, so a crash cannot lead to a second. */
export async function perform(
  environment: Environment,
  plan: Plan,
  prepared: ReadyEffect,
): Promise<Failure | undefined> {
  const { commits } = environment.ledger;
  const { effect, performer, input } = prepared;
  commits.startEffect(effect.key, plan.record.id);
  const outcome = await call(environment, plan, effect, (context) => performer.effect(input, context));
  if ("result" in outcome) return void commits.advanceEffect(effect.key, "done", jsonIfPossible(outcome.result));
  if (outcome.isKnown) commits.advanceEffect(effect.key, "failed");
  const what = outcome.isKnown ? "failed" : "gave no answer, so its outcome is unknown";
  return { code: "EFFECT_FAILED", message: `${label(plan, effect)} ${what}: ${outcome.error}.` };
}

export async function canCompensate(environment: Environment, plan: Plan): Promise<boolean> {
  const prepared = await Promise.all(plan.contents.effects.map((effect) => ready(environment, effect)));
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
    if (state === "started" || state === "compensating") note(`${SPENT[state]}. It will not be repeated`);
    if (state !== "done") continue;
    const prepared = await ready(environment, effect);
    if (typeof prepared === "string" || !prepared.performer.compensate) {
      note(`was performed and stands: it ${typeof prepared === "string" ? prepared : "cannot be taken back"}`);
      continue;
    }
    commits.advanceEffect(effect.key, "compensating");
    const outcome = await call(environment, plan, effect, (context) =>
      prepared.performer.compensate?.(prepared.input, {
        ...context,
        result: result === null ? undefined : JSON.parse(result),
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
  effect: ProposedEffect,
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
        if (action === effect.action && resource === effect.resource) return { ...decision, verdict: "allow" };
        return environment.approver.ask({ ...decision, actor, action, resource, plan: plan.record.id, signal });
      };
      const context: unknown = effect.context === undefined ? undefined : JSON.parse(effect.context);
      return work({ actor, context, key: effect.key, signal, authorize });
    });
    return { result };
  } catch (error) {
    const isKnown = !gaveUp?.aborted && !(error instanceof OutcomeUnknown);
    return { error: printableLine(messageOf(error)).replace(/\.$/, ""), isKnown };
  }
}

/** The effect has happened, so a result that is not JSON must not make it look as if it failed. */
function jsonIfPossible(result: unknown): string | undefined {
  try {
    return JSON.stringify(result);
  } catch {
    return undefined;
  }
}

import type { ZodSafeParseResult } from "zod";
import { canBeTakenBack } from "../gate/governance.ts";
import type { Environment } from "../host/environment.ts";
import type { RegisteredEffect } from "../host/functions.ts";
import { filled } from "../host/holes.ts";
import type { ProposedEffect } from "../ledger/draft.ts";
import { decodeData, spellPlace } from "../protocol/data.ts";
import { messageOf } from "../protocol/errors.ts";
import { pace } from "../util/pace.ts";
import { withoutFullStop } from "../util/words.ts";
import type { Plan } from "./plan.ts";

/** An effect whose function is at hand and accepts its input, with every hole filled in. */
export interface ReadyEffect {
  effect: ProposedEffect;
  performer: RegisteredEffect;
  input: unknown;
  resource: string;
}

/** Where a function here gives a string, that says what is wrong, and completes "The effect ...". */

async function performerOf({ functions }: Environment, effect: ProposedEffect): Promise<RegisteredEffect | string> {
  const performer = await functions.get(effect.name);
  if (performer && "effect" in performer && performer.action === effect.action) return performer;
  const [server, tool] = effect.name.split(".");
  return tool === undefined
    ? "needs a host function that is not registered here"
    : `needs that tool of the MCP server ${server}, which is not connected here (--servers FILE)`;
}

export async function prepareEffect(environment: Environment, effect: ProposedEffect): Promise<ReadyEffect | string> {
  await pace();
  const performer = await performerOf(environment, effect);
  if (typeof performer === "string") return performer;
  const results = new Map<string, unknown>();
  const resultOf = (key: string): unknown => {
    if (!results.has(key)) results.set(key, decodeData(environment.ledger.commits.effect(key)?.result ?? undefined));
    return results.get(key);
  };
  let parsed: ZodSafeParseResult<unknown>;
  let input: unknown;
  try {
    input = filled(effect, resultOf);
  } catch (error) {
    return messageOf(error);
  }
  try {
    parsed = await performer.input.safeParseAsync(input);
  } catch (error) {
    return `could not be checked (${withoutFullStop(messageOf(error))})`;
  }
  if (parsed.success) {
    const resource = performer.resource?.(parsed.data) ?? "";
    if (effect.holes || resource === effect.resource) return { effect, performer, input: parsed.data, resource };
  }
  const [issue] = parsed.error?.issues ?? [];
  if (!effect.holes || !issue) return "no longer fits its host function";
  const place = spellPlace(issue.path.map(String)) || "input";
  return `is not valid once it is filled in (${place}: ${withoutFullStop(issue.message)})`;
}

/** What would stop the effect, as far as that is known before any is performed. */
export async function obstacleTo(
  environment: Environment,
  plan: Plan,
  effect: ProposedEffect,
): Promise<string | undefined> {
  const found = await (effect.holes ? performerOf : prepareEffect)(environment, effect);
  if (typeof found === "string") return `${found}. Commit from the program that has it, or reject that step`;
  try {
    ("performer" in found ? found.performer : found).checkAhead?.(effect.input, plan.gate);
    return undefined;
  } catch (error) {
    return `cannot be performed here. ${withoutFullStop(messageOf(error))}`;
  }
}

/** Whether an undo can make up for it: its function has a `compensate`, and the policy agrees. */
export async function isReversible({ functions }: Environment, plan: Plan, effect: ProposedEffect): Promise<boolean> {
  const performer = await functions.get(effect.name);
  return Boolean(
    performer && "effect" in performer && performer.compensate && canBeTakenBack(plan.gate, effect.action),
  );
}

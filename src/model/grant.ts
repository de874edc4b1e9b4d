import type { Environment } from "../core/types.ts";
import { type Failure, SafeworldError } from "../protocol/errors.ts";
import type { Refusal } from "../protocol/refusals.ts";
import { findModel, type Model, resolveModel } from "./providers.ts";

const ACTION = "ai.prompt";
/** The gate's rule for a request that no rule matches. */
export const NO_RULE = "no-rule";

interface GrantRequest {
  actor: string;
  /** The caller's choice, which wins. Naming it grants it, unless a rule denies it or asks for a person. */
  named?: string | object;
  /** A file's own choice, which needs the policy's `ai.prompt` rule. */
  declared?: string;
  /** Shown to a person who is asked. */
  detail?: string;
  signal?: AbortSignal;
}

type Grant = { ok: true; model: Model } | { ok: false; error: Failure; refusal: Refusal };

/** Chooses the actor's model and asks the gate about it. Throws `BAD_USAGE` if there is none to choose. */
export async function grantModel(environment: Environment, request: GrantRequest): Promise<Grant> {
  const { actor, named, declared, detail, signal } = request;
  const model = named === undefined ? findModel(declared ?? "") : resolveModel(named);
  if (!model) {
    const own = declared ? ` Its own '${declared}' is not of the form openai/ID or anthropic/ID.` : "";
    throw new SafeworldError("BAD_USAGE", `${actor} needs a model.${own} Name one with --model PROVIDER/ID.`);
  }

  const asked = { action: ACTION, resource: model.id };
  const decision = await environment.approver.authorize({ actor, ...asked, detail, signal });
  const unmentioned = decision.rule === NO_RULE;
  if (decision.verdict === "allow" || (unmentioned && named !== undefined)) return { ok: true, model };

  const advice = unmentioned ? ` A file's own model grants nothing: name it with --model ${model.id}.` : "";
  const refusal = { ...asked, rule: decision.rule, reason: decision.reason + advice, count: 1 };
  return { ok: false, error: { code: "REFUSED_BY_GATE", message: `[${refusal.rule}] ${refusal.reason}` }, refusal };
}

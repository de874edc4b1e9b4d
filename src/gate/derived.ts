import { isWithin } from "../util/paths.ts";
import { decision, NO_RULE } from "./governance.ts";
import { fold } from "./paths.ts";
import type { Decision, Gate, GateSpec, Request } from "./types.ts";

/** The decisions that depend on whether any rule matched, or on whether there is a policy at all. */

export const NO_MODEL = decision("deny", "no-model", "Name a model with --model PROVIDER/ID.");
const NAMED_MODEL = decision("allow", "named-model", "The caller named this model.");
const NO_POLICY = decision(
  "deny",
  "no-policy",
  "With no policy, a workflow has only its pure operations. Pass one with --policy.",
);

/** The same decision, with other words if no rule matched. */
export function explained(given: Decision, unmatched: Partial<Pick<Decision, "rule" | "reason">>): Decision {
  return given.rule === NO_RULE ? { ...given, ...unmatched } : given;
}

/** A skill's files need no grant. But a mount is no way round the guard on secrets, or round a rule that denies a file. */
export function mayMount(gate: Gate, actor: string, resource: string): boolean {
  const { verdict, rule } = gate.check({ actor, action: "fs.read", resource });
  return verdict === "allow" || rule === NO_RULE;
}

/** A model that the caller named is granted unless a rule says otherwise. A file's own choice needs a rule. */
export function checkModel(gate: Gate, actor: string, model: string, isNamedByCaller: boolean): Decision {
  const given = gate.check({ actor, action: "ai.prompt", resource: model });
  if (isNamedByCaller) return given.rule === NO_RULE ? NAMED_MODEL : given;
  const advice = `A file's own model grants nothing: name it with --model ${model}.`;
  return explained(given, { reason: `${given.reason} ${advice}` });
}

/** The default grant does not reach a workflow's operations. A resource that is not known yet gets the best answer. */
export function checkStep(gate: Gate, { actor, action, resource }: Request): Decision {
  if (gate.spec.isDefault) return action === "ai.prompt" ? NO_MODEL : NO_POLICY;
  return resource === undefined ? gate.checkAction(actor, action) : gate.check({ actor, action, resource });
}

/** With no policy every operation is denied, which says nothing about the workflow. */
export function isDeniedByPolicy(gate: Gate, verdict: Decision["verdict"] | undefined): boolean {
  return verdict === "deny" && !gate.spec.isDefault;
}

/** Resumed work is judged by `present` alone. Would it thereby escape the policy that it was made under? */
export function shedsPolicy(madeUnder: GateSpec, present: Gate): boolean {
  return !madeUnder.isDefault && present.spec.isDefault === true;
}

/**
 * The gate that judges a plan: it gives the stricter answer of the policy that the plan was made under and the present
 * one. If there is no present policy, the present gate is asked only about writes to the places that it protects.
 */
export function gateForPlan(madeUnder: Gate, present: Gate): Gate {
  const { isDefault, protect } = present.spec;
  const ruling = isDefault ? madeUnder : present;
  const writesToState = ({ action, resource = "" }: Request): boolean =>
    ["fs.write", "fs.mkdir"].includes(action) && protect.some((place) => isWithin(fold(resource), fold(place)));
  const stricter = (then: Decision, now: Decision): Decision =>
    then.verdict === "deny" || now.verdict === "allow" ? then : now;
  return {
    ...ruling,
    check(request) {
      const then = madeUnder.check(request);
      return isDefault && !writesToState(request) ? then : stricter(then, present.check(request));
    },
    checkPosture: (actor, action) =>
      stricter(madeUnder.checkPosture(actor, action), ruling.checkPosture(actor, action)),
    // A model stays a model under whichever policy the plan is opened.
    checkCommitter: (actor) => (madeUnder.actor(actor).kind === "llm" ? madeUnder : ruling).checkCommitter(actor),
  };
}

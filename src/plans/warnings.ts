import type { Environment } from "../host/environment.ts";
import type { ProposedEffect } from "../ledger/draft.ts";
import { isOpen } from "../ledger/plans.ts";
import { printableLine } from "../util/printable.ts";
import { isReversible, obstacleTo } from "./effect-inputs.ts";
import { WHAT_HAPPENED } from "./effects.ts";
import type { Assessment } from "./needs.ts";
import type { Plan } from "./plan.ts";
import type { NumberedOperation, StepWarning } from "./types.ts";

/** Puts on each step what a reviewer would otherwise learn only from a commit or an undo. */
export async function addWarnings(
  environment: Environment,
  plan: Plan,
  { denials, needs }: Assessment,
  steps: NumberedOperation[],
): Promise<void> {
  const warn = (n: number, kind: StepWarning["kind"], text: string): void => {
    const step = steps[n - 1] as NumberedOperation;
    const message = printableLine(text);
    step.warnings ??= [];
    if (!step.warnings.some((known) => known.message === message)) step.warnings.push({ kind, message });
  };
  for (const { n, rule, reason } of denials)
    warn(n, "denied", `[${rule}] ${reason} Reject this step to commit the rest.`);
  for (const { kind, rule, reason, operations } of needs) {
    if (kind === "prompt") for (const n of operations) warn(n, "prompt", `[${rule}] ${reason}`);
  }
  for (const [index, operation] of plan.operations.entries()) {
    if (operation.kind !== "effect") continue;
    const warning = await warningOn(environment, plan, operation.effect);
    if (warning) warn(index + 1, warning.kind, warning.message);
  }
}

async function warningOn(
  environment: Environment,
  plan: Plan,
  effect: ProposedEffect,
): Promise<StepWarning | undefined> {
  const state = environment.ledger.commits.effect(effect.key)?.state;
  const waits = isOpen(plan.record);
  if (state && state !== "done") {
    if (state === "compensated" && !waits) return undefined;
    const remedy = waits ? " No effect is tried twice. Reject this step to commit the rest." : "";
    return { kind: "failed", message: `It ${WHAT_HAPPENED[state]}.${remedy}` };
  }
  if (!state && !waits) return undefined;
  const obstacle = !state && (await obstacleTo(environment, plan, effect));
  if (obstacle) return { kind: "unavailable", message: `It ${obstacle}.` };
  if (await isReversible(environment, plan, effect)) return undefined;
  const message = state ? "It was performed, and an undo cannot take it back." : "An undo cannot take it back.";
  return { kind: "irreversible", message };
}

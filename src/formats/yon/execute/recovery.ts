import { StepFailure } from "../failure.ts";
import { pause } from "../operations/control.ts";
import type { Step } from "../validate/types.ts";
import type { StepCall } from "./perform.ts";

/** Never retried: the gate would give the same answer, and a person would be asked the same question again. */
const REFUSALS = ["E003", "E103"];

function delayAfter({ delayMs, backoff }: NonNullable<Step["retry"]>, failures: number): number {
  return delayMs * { none: 1, linear: failures, exponential: 2 ** (failures - 1) }[backoff];
}

/** Makes the attempts that the step's `@RETRY` allows. */
export async function withRetries(call: StepCall, attempt: () => Promise<unknown>): Promise<unknown> {
  const { workflowRun, step, output, signal } = call;
  const { changes } = output;
  for (let attempts = 1; ; attempts++) {
    try {
      await workflowRun.budget.spendAttempt();
      return await attempt();
    } catch (error) {
      if (!(error instanceof StepFailure) || error.isFinal) throw error;
      // Half a loop or a call is on the workbench. Going on would put that half in the plan, or put it there twice.
      if (output.changes > changes) throw new StepFailure(error.code, error.message, true);
      if (!step.retry || REFUSALS.includes(error.code) || error.retryAfterMs === Infinity) throw error;
      if (attempts > step.retry.max) {
        workflowRun.stamp("retry:exhausted", step.rid, { attempts, errorCode: error.code });
        throw error;
      }
      const delayMs = Math.max(delayAfter(step.retry, attempts), error.retryAfterMs);
      workflowRun.stamp("step:retry", step.rid, { attempts, errorCode: error.code, delayMs });
      await pause(delayMs, signal).catch(() => signal.throwIfAborted());
    }
  }
}

export function isCaught(on: string[], { code, isFinal }: StepFailure): boolean {
  return !isFinal && (on.includes("error") || on.includes(code));
}

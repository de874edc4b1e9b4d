import { host } from "../../kernel.ts";
import { errors } from "../shared/checks.ts";

const door = host("vm", "open");

export const ownEvaluator = door.evaluator;

/** Runs `task` by way of the worker, which alone can stop it, or make V8 enter the process's own context. */
export function entered<Result>(task: () => Result, timeoutMs?: number): Result {
  let outcome = undefined as { value: Result } | { error: unknown } | undefined;
  door.task = () => {
    door.task = undefined;
    try {
      outcome = { value: task() };
    } catch (error) {
      outcome = { error };
    }
  };
  const ending = host("vm", "enter", timeoutMs);
  // No code may catch that. The caller's clock runs again now, and each call out checks the run's deadline.
  while (ending === "a caller timed out") host("run", "now");
  if (!outcome) {
    throw errors().coded(Error, "ERR_SCRIPT_EXECUTION_TIMEOUT", `Script execution timed out after ${timeoutMs}ms`);
  }
  if ("error" in outcome) throw outcome.error;
  return outcome.value;
}

import { StepFailure } from "../failure.ts";
import { inSandbox } from "../operations/define.ts";
import type { Args } from "../operations/types.ts";
import { quote } from "../report.ts";
import { boundValue, evaluate, type Scope } from "../resolve/evaluate.ts";
import type { Graph } from "../resolve/types.ts";
import type { Port } from "../validate/operands.ts";
import type { Workflow } from "../validate/types.ts";
import { convert } from "../values.ts";
import type { WorkflowRun } from "./run.ts";

/** The value of each `@INPUT`: the caller's, or else its default. */
export async function bindInputs(
  { inputs }: Workflow,
  given: Args,
  workflowRun: WorkflowRun,
): Promise<Map<string, unknown>> {
  workflowRun.budget.measure(given, "The input");
  const bound = new Map<string, unknown>();
  const names = new Set(inputs.map(({ name }) => name));
  const stray = Object.keys(given).find((name) => !names.has(name));
  if (stray !== undefined) {
    throw new StepFailure(
      "E004",
      `There is no input ${quote(stray)}. The inputs are: ${[...names].join(", ") || "none"}.`,
    );
  }
  for (const port of inputs) {
    const { name, required, fallback } = port;
    const value = (Object.hasOwn(given, name) ? given[name] : undefined) ?? fallback;
    if (value === undefined && required) {
      throw new StepFailure("E004", `The input ${quote(name)} is required. Give it with --input ${name}=VALUE.`);
    }
    bound.set(name, value === undefined ? null : await conform(value, port, "input", workflowRun));
  }
  return bound;
}

export async function collectOutputs({ outputs }: Graph, scope: Scope, workflowRun: WorkflowRun): Promise<Args> {
  const collected: [string, unknown][] = [];
  for (const { name, source, port } of outputs) {
    if (source && (source.kind !== "result" || boundValue(source.binding, scope.results) !== undefined)) {
      const value = evaluate(source, scope);
      collected.push([name, port ? await conform(value, port, "output", workflowRun) : value]);
    } else if (port) workflowRun.stamp("output:missing", port.rid, { name });
  }
  workflowRun.budget.measure(collected, "The sum of the outputs", "memoryMb");
  return Object.fromEntries(collected);
}

async function conform(
  value: unknown,
  { name, type, schema }: Port,
  kind: string,
  workflowRun: WorkflowRun,
): Promise<unknown> {
  const data = convert(value, type);
  if (data === undefined) throw new StepFailure("E107", `The ${kind} ${quote(name)} is not of the type ${type}.`);
  if (!schema) return data;
  const problem = await inSandbox(workflowRun, "validate", { data, schema });
  if (problem === null) return data;
  throw new StepFailure("E107", `The ${kind} ${quote(name)} does not fit its schema: ${problem}`);
}

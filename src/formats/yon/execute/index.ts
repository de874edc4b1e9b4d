import type { Core } from "../../../run/core.ts";
import type { RunOptions, RunResult } from "../../../run/types.ts";
import { StepFailure } from "../failure.ts";
import type { Args } from "../operations/types.ts";
import type { Graph } from "../resolve/types.ts";
import { asPlain } from "../values.ts";
import { clear } from "./clearance.ts";
import { Frame, type StepReport } from "./frame.ts";
import { bindInputs } from "./ports.ts";
import { WorkflowRun } from "./run.ts";
import type { Stamp } from "./stamps.ts";
import { StepOutput } from "./step-output.ts";

export type WorkflowResult = RunResult & {
  /** The steps that were reached, in numbered order. */
  steps: StepReport[];
  stamps: Stamp[];
};

/** Plans the workflow and all that it calls, and only then runs it. A failed one publishes nothing. */
export async function execute(core: Core, graph: Graph, given: Args, options: RunOptions): Promise<WorkflowResult> {
  const workflowRun = new WorkflowRun(core, graph.workflow, options);
  const { task, stamps, budget } = workflowRun;
  const output = new StepOutput();
  const started = performance.now();
  let frame: Frame | undefined;
  const conclude = (ending: Pick<RunResult, "value" | "error">): WorkflowResult => ({
    ...task.finish({ ...ending, stdout: output.stdout, stderr: output.stderr }),
    steps: graph.nodes.flatMap((node) => frame?.reports.get(node) ?? []),
    stamps,
  });

  workflowRun.stamp("run:start");
  try {
    const inputs = await bindInputs(graph.workflow, given, workflowRun);
    frame = new Frame(workflowRun, await clear(core, workflowRun, graph, inputs));
    const value = await frame.run({ variables: inputs, output, signal: budget.signal });
    workflowRun.stamp("run:complete", undefined, {
      durationMs: performance.now() - started,
      stepCount: frame.reports.size,
    });
    for (const { effect, approved } of output.effects) task.propose(effect, approved);
    return conclude({ value: asPlain(value), error: null });
  } catch (thrown) {
    const failure = budget.signal.aborted ? budget.signal.reason : thrown;
    if (!(failure instanceof StepFailure)) throw failure;
    const error = { code: failure.code, message: failure.message };
    workflowRun.stamp(error.code === "E108" ? "workflow:cancelled" : "run:failed", undefined, { error });
    return conclude({ value: null, error });
  } finally {
    budget.close();
  }
}

import type { Core, RunOptions, RunResult } from "../../core/types.ts";
import { StepFailure } from "../failure.ts";
import type { Args } from "../operations/types.ts";
import type { Graph } from "../resolve/types.ts";
import { clear } from "./clearance.ts";
import { Frame, type StepReport } from "./frame.ts";
import { bindInputs } from "./ports.ts";
import { Session } from "./session.ts";
import type { Stamp } from "./stamps.ts";
import { Trail } from "./trail.ts";

export interface WorkflowResult extends RunResult {
  /** The steps that were reached, in numbered order. */
  steps: StepReport[];
  stamps: Stamp[];
}

/** Plans the workflow and all that it calls, and only then runs it. A failed one publishes nothing. */
export async function execute(core: Core, graph: Graph, given: Args, options: RunOptions): Promise<WorkflowResult> {
  const session = new Session(core, graph.workflow, options);
  const { stamps, budget } = session;
  const trail = new Trail();
  const started = performance.now();
  let frame: Frame | undefined;
  const conclude = (ending: Pick<RunResult, "value" | "error" | "plan">): WorkflowResult => ({
    ok: !ending.error,
    ...ending,
    stdout: trail.stdout,
    stderr: trail.stderr,
    exitCode: ending.error ? 1 : 0,
    refusals: session.refusals.list(),
    steps: graph.tasks.flatMap((task) => frame?.reports.get(task) ?? []),
    stamps: stamps.list,
  });

  stamps.add("run:start");
  try {
    const inputs = await bindInputs(graph.workflow, given, session);
    frame = new Frame(session, await clear(core, session, graph, inputs));
    const value = await frame.run({ variables: inputs, trail, signal: budget.signal });
    stamps.add("run:complete", undefined, { durationMs: performance.now() - started, stepCount: frame.reports.size });
    return conclude({ value, error: null, plan: session.publish(trail) });
  } catch (thrown) {
    const failure = budget.signal.aborted ? budget.signal.reason : thrown;
    if (!(failure instanceof StepFailure)) throw failure;
    const error = { code: failure.code, message: failure.message };
    stamps.add(error.code === "E108" ? "workflow:cancelled" : "run:failed", undefined, { error });
    return conclude({ value: null, error, plan: null });
  } finally {
    budget.close();
  }
}

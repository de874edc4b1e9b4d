import { NO_MODEL } from "../../../gate/derived.ts";
import { SafeworldError } from "../../../protocol/errors.ts";
import type { Core } from "../../../run/core.ts";
import { compile } from "../compile.ts";
import { StepFailure } from "../failure.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { CALL } from "../operations/control.ts";
import { inSandbox } from "../operations/define.ts";
import { PROMPT_MODEL } from "../operations/dialogue.ts";
import { workspacePath } from "../operations/resources.ts";
import type { Callee } from "../operations/types.ts";
import { plan, type Schedule } from "../plan/index.ts";
import { linkFinder } from "../plan/links.ts";
import { Permissions } from "../policy/permissions.ts";
import type { Graph } from "../resolve/types.ts";
import type { WorkflowRun } from "./run.ts";

/** A workflow whose every step the policy could allow. Only such a one can be run. */
export interface Cleared {
  schedule: Schedule;
  permissions: Permissions;
  /** The workflows that it calls, by path. */
  callees: Map<string, Cleared>;
}

/** Plans a workflow and all that it calls. They are read now, so no step can write a workflow for a later one to run. */
export function clear(
  core: Core,
  workflowRun: WorkflowRun,
  graph: Graph,
  inputs: Map<string, unknown>,
): Promise<Cleared> {
  const isLinked = linkFinder(core.workspace);
  let calleesLeft: number = WORKFLOW_LIMITS.callees;

  async function clearOne(graph: Graph, outer: Permissions, callers: string[]): Promise<Cleared> {
    const permissions = outer.narrowed(graph.workflow.restrictions);
    // A callee's inputs differ from call to call.
    const schedule = plan(graph, callers.length === 0 ? { permissions, inputs, isLinked } : { permissions, isLinked });
    if (schedule.denied.length > 0) workflowRun.refuse(schedule.denied);
    if (schedule.failure) throw schedule.failure;

    const callees = new Map<string, Cleared>();
    for (const { operation, args, step } of graph.nodes) {
      if (operation === PROMPT_MODEL && !workflowRun.model && !args.has("model")) {
        throw new StepFailure("E107", NO_MODEL.reason).in(step.rid);
      }
      const source = operation === CALL ? args.get("ref") : undefined;
      const callee = source?.kind === "literal" ? (source.value as Callee) : undefined;
      if (!callee || callees.has(callee.path)) continue;
      try {
        const name = callee.text ?? workspacePath(callee.path);
        callees.set(callee.path, await clearOne(await load(callee, name, callers), permissions, [...callers, name]));
      } catch (error) {
        if (error instanceof SafeworldError) throw new StepFailure(error.code, error.message).in(step.rid);
        throw error instanceof StepFailure ? error.in(step.rid) : error;
      }
    }
    return { schedule, permissions, callees };
  }

  async function load({ path, text }: Callee, name: string, callers: string[]): Promise<Graph> {
    const { nesting, callees } = WORKFLOW_LIMITS;
    if (callers.includes(name)) throw new StepFailure("E101", `The calls form a cycle: ${path} leads back to itself.`);
    if (callers.length >= nesting) throw new StepFailure("E107", `Calls nest at most ${nesting} deep.`);
    if (calleesLeft-- === 0) throw new StepFailure("E107", `A workflow calls at most ${callees} others.`);
    const source = text ?? String(await inSandbox(workflowRun, "read", { path: name }));
    const graph = compile({ path, text: source }, core.functions.own);
    await workflowRun.budget.spendAttempt(graph.nodes.length);
    workflowRun.budget.hold(source, "The called workflow");
    workflowRun.budget.signal.throwIfAborted();
    return graph;
  }

  return clearOne(graph, new Permissions(core, workflowRun.task.actor, workflowRun.model), []);
}

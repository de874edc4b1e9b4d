import { messageOf } from "../../../protocol/errors.ts";
import type { Prompt } from "../../../protocol/job.ts";
import { StepFailure } from "../failure.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { parseArguments } from "../operations/define.ts";
import type { Args, Operation, StepContext } from "../operations/types.ts";
import type { Judgement, Permissions } from "../policy/permissions.ts";
import type { Step } from "../validate/types.ts";
import { asText } from "../values.ts";
import type { CallOptions, WorkflowRun } from "./run.ts";
import type { StepOutput } from "./step-output.ts";

/** What an operation can reach that depends on the steps around it. */
export type Surroundings = Pick<StepContext, "inputs" | "uses" | "choose" | "resultOf" | "runBody" | "runWorkflow">;

/** One turn of one step, across its retries. */
export interface StepCall {
  workflowRun: WorkflowRun;
  permissions: Permissions;
  step: Step;
  output: StepOutput;
  signal: AbortSignal;
  /** The questions that a person has said yes to, so that a retry does not put them again. */
  answered: Set<string>;
  surroundings(signal: AbortSignal): Surroundings;
}

/** One operation: its arguments checked, the gate asked, and then run against the clock. */
export async function perform(operation: Operation, written: Args, call: StepCall): Promise<unknown> {
  const { workflowRun, output } = call;
  workflowRun.budget.measure(written, "The step's arguments");
  const args = parseArguments(operation, written);
  const approved = await authorize(operation, args, call);
  const run = (): Promise<unknown> =>
    timed(operation, call, (signal) => operation.run(args, contextOf(operation, call, { approved, signal })));
  const result = (await (operation.waits ? run() : workflowRun.inTurn(run))) ?? null;
  if (operation.class === "RISK") output.changes++;
  // A loop or a call gives results that were counted as they were made.
  if (operation.waits === "steps") workflowRun.budget.measure(result, "The result");
  else workflowRun.budget.hold(result, "The result");
  return result;
}

async function authorize(operation: Operation, args: Args, call: StepCall): Promise<Prompt[]> {
  const { workflowRun, permissions, step, signal, answered } = call;
  const judgements = permissions.judge(operation, args);
  const stamp = ({ action, resource, verdict, rule }: Judgement): void =>
    workflowRun.stamp("permission", step.rid, { action, resource, verdict, rule });
  for (const judgement of judgements) stamp(judgement);
  const denied = judgements.filter(({ verdict }) => verdict === "deny");
  if (denied.length > 0) throw workflowRun.refuse(denied);

  const prompts = judgements.filter(({ verdict }) => verdict === "prompt");
  for (const prompt of prompts) {
    const { inputs } = call.surroundings(signal);
    // With every value in full, so that a person approves what will really be done.
    const shown = [
      ...Object.entries(args),
      ...inputs.filter(({ value }) => !Object.values(args).includes(value)).map(({ name, value }) => [name, value]),
    ];
    const detail = [`Step ${step.rid}: ${step.op}`, ...shown.map(([name, value]) => `${name}: ${asText(value)}`)].join(
      "\n",
    );
    const question = `${prompt.action}\0${prompt.resource}\0${detail}`;
    if (answered.has(question)) continue;
    const answer = { ...prompt, ...(await workflowRun.ask(prompt, detail, signal, step.timeoutMs)) };
    stamp(answer);
    if (answer.verdict !== "allow") throw workflowRun.refuse([answer]);
    answered.add(question);
  }
  return prompts.map(({ action, resource = "" }) => ({ action, resource }));
}

/** When time is up the work is stopped and then waited for, so nothing of it can land later. */
async function timed(operation: Operation, call: StepCall, work: (signal: AbortSignal) => unknown): Promise<unknown> {
  call.signal.throwIfAborted();
  const { waits } = operation;
  const timeoutMs =
    waits === "person" ? undefined : (call.step.timeoutMs ?? (waits === "steps" ? undefined : WORKFLOW_LIMITS.stepMs));
  const late = new AbortController();
  const timer = timeoutMs === undefined ? undefined : setTimeout(() => late.abort(), timeoutMs);
  try {
    return await work(AbortSignal.any([call.signal, late.signal]));
  } catch (error) {
    call.signal.throwIfAborted();
    if (late.signal.aborted) throw new StepFailure("E002", `It did not finish within ${timeoutMs} ms.`);
    throw error instanceof StepFailure ? error : new StepFailure("E107", messageOf(error));
  } finally {
    clearTimeout(timer);
  }
}

function contextOf({ name: action }: Operation, call: StepCall, options: CallOptions): StepContext {
  const { workflowRun, step, output } = call;
  const { signal } = options;
  return {
    ...call.surroundings(signal),
    signal,
    waitMs: workflowRun.task.chosenLimits.waitMs ?? step.timeoutMs,
    guidance: step.guidance,
    env: workflowRun.env,
    model: workflowRun.model,
    print: (stream, text) => workflowRun.print(output, stream, text),
    sandbox: (program, input) => workflowRun.sandbox(program, input, options),
    call: (name, input) => workflowRun.call(name, input, options, output),
    async ask(question) {
      const reason = `The step '${step.rid}' has a question for a person.`;
      const asked = { action, resource: step.rid, verdict: "prompt", rule: action, reason } as const;
      const { verdict, isAnswered } = await workflowRun.ask(asked, question, signal, step.timeoutMs);
      return isAnswered ? verdict === "allow" : null;
    },
  };
}

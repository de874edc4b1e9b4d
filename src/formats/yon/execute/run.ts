import pLimit from "p-limit";
import type { Decision } from "../../../gate/types.ts";
import { resolveLimits } from "../../../host/limits.ts";
import { type Model, resolveModel } from "../../../model/index.ts";
import { decodePlain } from "../../../protocol/data.ts";
import type { Prompt } from "../../../protocol/job.ts";
import type { Refusal } from "../../../protocol/refusals.ts";
import type { Core } from "../../../run/core.ts";
import type { Task } from "../../../run/task.ts";
import type { Outcome, RunOptions } from "../../../run/types.ts";
import { StepFailure } from "../failure.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { denial, type Judgement } from "../policy/permissions.ts";
import type { Workflow } from "../validate/types.ts";
import { Budget } from "./budget.ts";
import { chained, type Stamp, type StampEvent } from "./stamps.ts";
import type { StepOutput } from "./step-output.ts";

const QUOTED_CHARACTERS = 2000;

/** What a call into the core is made under. */
export interface CallOptions {
  approved: Prompt[];
  signal: AbortSignal;
}

interface Reply extends Decision {
  /** False if nobody is there, or if the time ran out. */
  isAnswered: boolean;
}

/** One run of a workflow, with all that it calls. It is the steps' only way to the core. */
export class WorkflowRun {
  readonly task: Task<StampEvent>;
  readonly model: Model | undefined;
  readonly env: Record<string, string>;
  readonly budget: Budget;
  readonly stamps: Stamp[] = [];
  /** Runs an operation once there is room for it. */
  readonly inTurn = pLimit(WORKFLOW_LIMITS.parallel);
  readonly #onePrompt = pLimit(1);
  readonly #promptMs: number;
  readonly #onOutput: RunOptions["onOutput"];
  #hostCalls = 0;

  constructor(core: Core, workflow: Workflow, options: RunOptions) {
    this.task = core.startTask({
      actor: options.actor ?? actorOf(workflow),
      title: workflow.title,
      limits: options.limits,
      context: options.context,
      // A fallback may get round a refusal.
      marksRefusals: true,
      onEvent: (event) => this.stamps.push(chained(event, this.stamps.at(-1))),
    });
    this.model = options.model === undefined ? undefined : resolveModel(options.model);
    this.env = options.env ?? {};
    this.#onOutput = options.onOutput;
    const { limits, chosenLimits } = this.task;
    this.#promptMs = Math.min(limits.waitMs, resolveLimits(core.chosenLimits).waitMs);
    // The default `timeoutMs` is sized for one script. One that the host chose bounds the whole workflow.
    this.budget = new Budget(limits, chosenLimits.timeoutMs ?? WORKFLOW_LIMITS.totalMs, options.signal);
  }

  stamp(event: string, rid?: string, meta?: Record<string, unknown>): void {
    this.task.emit({ event, rid, meta });
  }

  async sandbox(
    name: string,
    input: unknown,
    options: CallOptions = { approved: [], signal: this.budget.signal },
  ): Promise<Outcome> {
    // Requests and host calls are checked before the workflow starts. Those of a script in `sys.shell` could not be.
    const withholds = (): boolean => name === "bash";
    const outcome = await this.task.execute({ program: { kind: "shipped", name }, input, withholds, ...options });
    const { error, refusals, stderr } = outcome;
    if (!error) return outcome;
    if (refusals[0]) throw denial(refusals[0]);
    const said = `${error.message} ${stderr.slice(-QUOTED_CHARACTERS)}`.trim();
    throw new StepFailure(error.code === "TIMEOUT" ? "E002" : "E107", said);
  }

  async call(name: string, input: unknown, { approved, signal }: CallOptions, output: StepOutput): Promise<unknown> {
    // The default is sized for one script, and a loop may have more items.
    const { hostCalls = Infinity } = this.task.chosenLimits;
    if (++this.#hostCalls > hostCalls) {
      throw new StepFailure(
        "E107",
        `The workflow's calls to the host are over the limit hostCalls of ${hostCalls}.`,
        true,
      );
    }
    const { answer, effect, refusal } = await this.task.call({ name, input, approved, signal });
    if (refusal) throw denial(refusal);
    if (!answer.ok) throw new StepFailure(answer.code === "TIMEOUT" ? "E002" : "E107", answer.message);
    if (effect) {
      this.budget.hold(input, "The request");
      output.effects.push({ effect, approved });
      output.changes++;
    }
    return answer.value === undefined ? null : decodePlain(answer.value);
  }

  print(output: StepOutput, stream: "stdout" | "stderr", text: string): void {
    this.budget.print(text);
    output[stream] += text;
    this.#onOutput?.({ stream, text, attempt: 1 });
  }

  /** Puts one question at a time. A step's own `timeout_ms` bounds the wait, from when the question is put. */
  ask(question: Judgement, detail: string, signal: AbortSignal, timeoutMs = Infinity): Promise<Reply> {
    return this.#onePrompt(async () => {
      signal.throwIfAborted();
      // Set first, so that it fires before the approver's own timer of `waitMs`.
      const late = AbortSignal.timeout(Math.ceil(Math.min(timeoutMs, this.#promptMs)));
      const until = AbortSignal.any([signal, late]);
      const asking = { ...question, resource: question.resource ?? "", detail, signal: until };
      const decision = await this.budget.offTheClock(() => this.task.ask(asking));
      signal.throwIfAborted();
      return { ...decision, isAnswered: decision.isAnswered && (decision.verdict === "allow" || !late.aborted) };
    });
  }

  /** Records what the runner itself turned down. */
  refuse(denied: Judgement[]): StepFailure {
    return denial(denied.map((judgement) => this.task.refuse(judgement))[0] as Refusal);
  }
}

export function actorOf({ id }: Workflow): string {
  return `workflow:${id}`;
}

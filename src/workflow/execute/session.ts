import pLimit from "p-limit";
import { overlaid, resolveLimits } from "../../core/limits.ts";
import type { Core, Outcome, RunOptions } from "../../core/types.ts";
import { Workbench } from "../../core/workbench.ts";
import type { Decision } from "../../gate/types.ts";
import { type Model, resolveModel } from "../../model/index.ts";
import type { Prompt } from "../../protocol/job.ts";
import type { Limits } from "../../protocol/limits.ts";
import { type Refusal, Refusals } from "../../protocol/refusals.ts";
import { StepFailure } from "../failure.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { denial, type Judgement } from "../policy/permissions.ts";
import type { Workflow } from "../validate/types.ts";
import { Budget } from "./budget.ts";
import { Stamps } from "./stamps.ts";
import type { Trail } from "./trail.ts";

const QUOTED_CHARACTERS = 2000;

/** What a call into the core is made under. */
export interface Grant {
  approved: Prompt[];
  signal: AbortSignal;
}

interface Reply extends Decision {
  /** False if nobody is there, or if the time ran out. */
  isAnswered: boolean;
}

/** One run of a workflow, with all that it calls. It is the steps' only way to the core. */
export class Session {
  readonly actor: string;
  readonly model: Model | undefined;
  readonly env: Record<string, string>;
  readonly budget: Budget;
  readonly stamps = new Stamps();
  readonly refusals = new Refusals();
  /** Runs an operation once there is room for it. */
  readonly inTurn = pLimit(WORKFLOW_LIMITS.parallel);
  readonly #core: Core;
  readonly #limits: Limits;
  readonly #workbench: Workbench;
  readonly #onePrompt = pLimit(1);

  constructor(core: Core, workflow: Workflow, options: RunOptions) {
    this.actor = options.actor ?? actorOf(workflow);
    this.model = options.model === undefined ? undefined : resolveModel(options.model);
    this.env = options.env ?? {};
    this.#core = core;
    const chosen = overlaid(core.chosenLimits, options.limits);
    this.#limits = resolveLimits(chosen);
    this.#workbench = new Workbench(core, { actor: this.actor, title: workflow.title });
    // The default `timeoutMs` is sized for one script. One that the host chose bounds the whole workflow.
    this.budget = new Budget(this.#limits, chosen.timeoutMs ?? WORKFLOW_LIMITS.totalMs, options.signal);
  }

  async sandbox(
    name: string,
    input: unknown,
    grant: Grant = { approved: [], signal: this.budget.signal },
  ): Promise<Outcome> {
    const outcome = await this.#core.execute({
      actor: this.actor,
      program: { kind: "shipped", name },
      workbench: this.#workbench,
      limits: this.#limits,
      input,
      ...grant,
    });
    const { error, refusals, stderr } = outcome;
    if (!error) {
      for (const refusal of refusals) this.refusals.add(refusal);
      return outcome;
    }
    if (refusals.length > 0) throw this.#refused(refusals);
    const said = `${error.message} ${stderr.slice(-QUOTED_CHARACTERS)}`.trim();
    throw new StepFailure(error.code === "TIMEOUT" ? "E002" : "E107", said);
  }

  async call(name: string, input: unknown, { approved, signal }: Grant, trail: Trail): Promise<unknown> {
    const { answer, effect, refusal } = await this.#core.call({ actor: this.actor, name, input, approved, signal });
    if (refusal) throw this.#refused([refusal]);
    if (!answer.ok) throw new StepFailure(answer.code === "TIMEOUT" ? "E002" : "E107", answer.message);
    if (effect) {
      this.budget.hold(input, "The request");
      trail.effects.push({ effect, approved });
      trail.changes++;
    }
    return answer.value === undefined ? null : JSON.parse(answer.value);
  }

  print(trail: Trail, stream: "stdout" | "stderr", text: string): void {
    this.budget.print(text);
    trail[stream] += text;
  }

  /** Puts one question at a time. A step's own `timeout_ms` bounds the wait, from when the question is put. */
  ask(question: Judgement, detail: string, signal: AbortSignal, timeoutMs = Infinity): Promise<Reply> {
    return this.#onePrompt(async () => {
      signal.throwIfAborted();
      const { approver, limits } = this.#core;
      // Set first, so that it rings before the approver's own timer of `waitMs`.
      const late = AbortSignal.timeout(Math.ceil(Math.min(timeoutMs, this.#limits.waitMs, limits.waitMs)));
      const until = AbortSignal.any([signal, late]);
      const asking = { ...question, actor: this.actor, resource: question.resource ?? "", detail, signal: until };
      const decision = await this.budget.offTheClock(() => approver.ask(asking));
      signal.throwIfAborted();
      return { ...decision, isAnswered: approver.present && (decision.verdict === "allow" || !late.aborted) };
    });
  }

  /** Records what the runner itself turned down. The core records its own refusals. */
  refuse(denied: Judgement[]): StepFailure {
    const refusals = denied.map(({ rule, action, resource = "", reason }) => ({
      rule,
      action,
      resource,
      reason,
      count: 1,
    }));
    for (const refusal of refusals)
      this.#core.ledger.audit({ kind: "refusal", actor: this.actor, ...refusal }, this.#core.gate);
    return this.#refused(refusals);
  }

  /** The one plan. Until this is called, nothing of the run exists outside this object. */
  publish({ effects }: Trail): ReturnType<Workbench["publish"]> {
    for (const { effect, approved } of effects) this.#workbench.add({ effects: [effect], approved });
    return this.#workbench.publish();
  }

  /** The workbench keeps them, so that a plan whose fallback got round a refusal is left to a person. */
  #refused(refusals: Refusal[]): StepFailure {
    for (const refusal of refusals) this.refusals.add(refusal);
    this.#workbench.add({ refusals });
    return denial(refusals[0] as Refusal);
  }
}

export function actorOf({ id }: Workflow): string {
  return `workflow:${id}`;
}

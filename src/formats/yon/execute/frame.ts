import type { Failure } from "../../../protocol/errors.ts";
import { StepFailure } from "../failure.ts";
import type { ScheduleItem } from "../plan/index.ts";
import { boundValue, evaluate, evaluateAll, type Scope } from "../resolve/evaluate.ts";
import { type Call, type Guard, leavesOf, type NamedSource, type StepNode, sourcesOf } from "../resolve/types.ts";
import { asPlain } from "../values.ts";
import type { Cleared } from "./clearance.ts";
import { perform, type StepCall, type Surroundings } from "./perform.ts";
import { bindInputs, collectOutputs } from "./ports.ts";
import { isCaught, withRetries } from "./recovery.ts";
import type { WorkflowRun } from "./run.ts";
import { StepOutput } from "./step-output.ts";

export interface StepReport {
  rid: string;
  n: number;
  /** A skipped step counts as a success. */
  success: boolean;
  skipped?: true;
  error?: Failure;
  durationMs: number;
}

/** What a step runs under. A loop's body and a fallback have their owner's. */
interface Setting {
  variables: Scope["variables"];
  output: StepOutput;
  signal: AbortSignal;
}

/** Phase 5: one execution of one schedule. Each item starts as soon as those that it waits for are done. */
export class Frame {
  readonly reports = new Map<StepNode, StepReport>();
  readonly #workflowRun: WorkflowRun;
  readonly #cleared: Cleared;
  readonly #results = new Map<StepNode, unknown>();
  readonly #choices = new Map<StepNode, StepNode | undefined>();
  /** Items past this one, a `control.return` or a failed check, are skipped. */
  #stop: { at: number; reason: string; exit?: StepNode } | undefined;

  constructor(workflowRun: WorkflowRun, cleared: Cleared) {
    this.#workflowRun = workflowRun;
    this.#cleared = cleared;
  }

  /** Gives the outputs. The first failure stops every other step, and is thrown once they have stopped. */
  async run({ variables, output, signal: outer }: Setting): Promise<unknown> {
    const failed = new AbortController();
    const signal = AbortSignal.any([outer, failed.signal]);
    const stepOutputs: StepOutput[] = [];
    const done = new Map<ScheduleItem, Promise<void>>();
    for (const [index, item] of this.#cleared.schedule.items.entries()) {
      const setting = { variables, output: new StepOutput(), signal };
      const finished = Promise.all(item.after.map((earlier) => done.get(earlier)))
        .then(() => (signal.aborted ? undefined : this.#runItem(item, index, setting)))
        .catch((error: unknown) => failed.abort(error));
      stepOutputs.push(setting.output);
      done.set(item, finished);
    }
    await Promise.all(done.values());
    for (const own of stepOutputs) output.append(own);
    signal.throwIfAborted();
    const exit = this.#stop?.exit;
    if (exit?.step.outputs.length === 0) return this.#results.get(exit);
    return collectOutputs(this.#cleared.schedule.graph, { variables, results: this.#results }, this.#workflowRun);
  }

  async #runItem({ node, guard }: ScheduleItem, index: number, setting: Setting): Promise<void> {
    if (this.#stop && index > this.#stop.at) {
      if (node) this.#skip(node, this.#stop.reason);
    } else if (guard) {
      if (!this.#passes(guard, setting)) this.#stop = { at: index, reason: `the check ${guard.check.rid} failed` };
    } else if (node) {
      const ran = (await this.#runStep(node, setting)) !== undefined;
      if (!ran || !node.operation.exits) return;
      this.#stop = { at: index, reason: `${node.step.rid} returned`, exit: node };
    }
  }

  /** The step's result, or undefined if it is skipped. */
  async #runStep(node: StepNode, setting: Setting): Promise<unknown> {
    const { budget } = this.#workflowRun;
    const { rid, n, op } = node.step;
    const reason = this.#reasonToSkip(node, setting);
    if (reason) return this.#skip(node, reason);

    this.#workflowRun.stamp("step:start", rid, { op });
    const started = performance.now();
    try {
      const result = await this.#attempt(node, setting).catch((error) => this.#recover(node, error, setting));
      const durationMs = performance.now() - started;
      this.#results.set(node, result);
      // Once a loop is done, what its body binds is all its results, not the last.
      if (node.body) this.#results.set(node.body, result);
      this.reports.set(node, { rid, n, success: true, durationMs });
      this.#workflowRun.stamp("step:complete", rid, { durationMs });
      for (const { source, progress } of node.yields) {
        const value = evaluate(source, { ...setting, results: this.#results });
        budget.hold(value, "What the step yields");
        this.#workflowRun.stamp("yield", rid, { value: asPlain(value), progress });
      }
      return result;
    } catch (error) {
      if (!(error instanceof StepFailure) || setting.signal.aborted) throw error;
      const { code, message } = error;
      this.reports.set(node, {
        rid,
        n,
        success: false,
        error: { code, message },
        durationMs: performance.now() - started,
      });
      this.#workflowRun.stamp("step:failed", rid, { errorCode: code, message });
      throw error.in(rid);
    }
  }

  #attempt(node: StepNode, setting: Setting): Promise<unknown> {
    const { operation, step } = node;
    const loaded = new Map<Call, unknown>();
    const scope = { variables: setting.variables, results: this.#results, loaded };
    const stepCall: StepCall = {
      ...setting,
      step,
      workflowRun: this.#workflowRun,
      permissions: this.#cleared.permissions,
      answered: new Set(),
      surroundings: (signal) => this.#surroundings(node, scope, { ...setting, signal }),
    };
    return withRetries(stepCall, async () => {
      for (const call of node.loads)
        loaded.set(call, await perform(call.operation, evaluateAll(call.args, scope), stepCall));
      return perform(operation, evaluateAll(node.args, scope), stepCall);
    });
  }

  async #recover(node: StepNode, error: unknown, setting: Setting): Promise<unknown> {
    setting.signal.throwIfAborted();
    const { fallback } = node.catches.find(({ on }) => error instanceof StepFailure && isCaught(on, error)) ?? {};
    if (!fallback) throw error;
    const meta = { fallback: fallback.step.rid, errorCode: (error as StepFailure).code };
    this.#workflowRun.stamp("catch:triggered", node.step.rid, meta);
    const result = await this.#runStep(fallback, setting);
    if (result === undefined) throw error;
    return result;
  }

  #surroundings(node: StepNode, scope: Scope, setting: Setting): Surroundings {
    const valued = (sources: NamedSource[]): Surroundings["inputs"] =>
      sources.map(({ name, source }) => ({ name, value: evaluate(source, scope) }));
    const [inputs, uses] = [valued(node.inputs), valued(node.uses)];
    this.#workflowRun.budget.measure([inputs, uses, node.step.guidance], "The sum of the step's inputs", "memoryMb");
    return {
      inputs,
      uses,
      choose: (name) => {
        const branch = node.cited.get(name ?? "");
        this.#choices.set(node, branch);
        if (!branch) this.#workflowRun.stamp("gate:no-match", node.step.rid);
        return branch?.step.rid ?? null;
      },
      resultOf: (name) => this.#results.get(node.cited.get(name) as StepNode) ?? null,
      runBody: async (variable, item) => {
        await this.#workflowRun.budget.spendAttempt();
        const variables = new Map(setting.variables).set(variable, item);
        return this.#runStep(node.body as StepNode, { ...setting, variables });
      },
      runWorkflow: async ({ path }, given) => {
        const callee = this.#cleared.callees.get(path) as Cleared;
        const variables = await bindInputs(callee.schedule.graph.workflow, given, this.#workflowRun);
        return new Frame(this.#workflowRun, callee).run({ ...setting, variables });
      },
    };
  }

  #reasonToSkip(node: StepNode, setting: Setting): string | undefined {
    const passedOver = node.branches.find(({ chooser, branch }) => this.#choices.get(chooser) !== branch);
    if (passedOver) return `${passedOver.chooser.step.rid} chose another branch`;
    for (const source of leavesOf(sourcesOf(node))) {
      if (source.kind !== "result" || boundValue(source.binding, this.#results) !== undefined) continue;
      return `it needs the result of ${source.binding.node.step.rid}, which did not run`;
    }
    const failed = node.guards.find((guard) => !this.#passes(guard, setting));
    return failed && `the check ${failed.check.rid} failed`;
  }

  #skip(node: StepNode, reason: string): undefined {
    const { rid, n } = node.step;
    this.reports.set(node, { rid, n, success: true, skipped: true, durationMs: 0 });
    this.#workflowRun.stamp("step:skipped", rid, { reason });
  }

  /** False for a failed SKIP. A failed ABORT throws. */
  #passes({ check, test }: Guard, { variables, output }: Setting): boolean {
    const { rid, fail, message } = check;
    const holds = evaluate(test, { variables, results: this.#results });
    this.#workflowRun.stamp(holds ? "check:passed" : "check:failed", rid, holds ? undefined : { action: fail });
    if (holds || fail === "SKIP") return Boolean(holds);
    if (fail === "ABORT") throw new StepFailure("E106", `The check '${rid}' failed: ${message}`, true);
    this.#workflowRun.print(output, "stderr", `Warning: the check '${rid}' failed: ${message}\n`);
    return true;
  }
}

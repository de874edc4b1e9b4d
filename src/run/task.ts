import { hash } from "node:crypto";
import type { Decision } from "../gate/types.ts";
import type { Environment } from "../host/environment.ts";
import { overlaid, resolveLimits } from "../host/limits.ts";
import type { Asking } from "../host/prompts.ts";
import type { AuditEntry } from "../ledger/audit.ts";
import type { Effect } from "../protocol/changes.ts";
import { type Failure, statusOf } from "../protocol/errors.ts";
import type { Prompt } from "../protocol/job.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Refusal } from "../protocol/refusals.ts";
import { addRunUsage } from "../protocol/usage.ts";
import { Workbench, type WorkbenchHandle } from "../workbench/workbench.ts";
import { callFunction } from "./call.ts";
import { Consent } from "./consent.ts";
import { Totals } from "./totals.ts";
import type { Call, Caller, CallOutcome, Execution, Outcome, RunOutput, RunResult } from "./types.ts";

export interface TaskOptions<Event> {
  actor: string;
  /** Without one, the task gets a new one under `title`. */
  workbench?: WorkbenchHandle;
  title?: string;
  /** Over the runtime's own. */
  limits?: Partial<Limits>;
  signal?: AbortSignal;
  context?: unknown;
  /** The work goes on after a refusal and may be left half done, so every refusal leaves the plan to a person. */
  marksRefusals?: boolean;
  /** Takes the task's own refusals in place of the audit trail, for work that may yet be thrown away. */
  audit?(entry: AuditEntry): void;
  onEvent?(event: Event): void;
}

export interface Ending<Value> extends Partial<RunOutput> {
  exitCode?: number;
  value: Value;
  error: Failure | null;
  /** Whether there is a plan. By default there is one only without an error. */
  publishes?: boolean;
}

type Executor = (execution: Execution) => Promise<Outcome>;

/** One actor's piece of work on one workbench. Scripts, tools, agents and workflows do all that they do through this. */
export class Task<Event = never> {
  readonly actor: string;
  readonly workbench: Workbench;
  readonly signal: AbortSignal | undefined;
  /** The limits that the host or the caller set. */
  readonly chosenLimits: Partial<Limits>;
  readonly #environment: Environment;
  readonly #execute: Executor;
  readonly #options: TaskOptions<Event>;
  #totals = new Totals();

  constructor(environment: Environment, execute: Executor, options: TaskOptions<Event>) {
    const { actor, title, limits, signal } = options;
    this.actor = actor;
    // The public API lets in only the handles that it gave out.
    this.workbench = (options.workbench as Workbench | undefined) ?? new Workbench(environment, { actor, title });
    this.signal = signal;
    this.chosenLimits = overlaid(environment.chosenLimits, limits);
    this.#environment = environment;
    this.#execute = execute;
    this.#options = options;
  }

  get limits(): Limits {
    return resolveLimits(this.chosenLimits);
  }

  /** The same task for a subagent, whose changes and refusals are part of this one's. */
  as(actor: string): Task<Event> {
    const task = new Task(this.#environment, this.#execute, { ...this.#options, workbench: this.workbench, actor });
    task.#totals = this.#totals;
    return task;
  }

  /** One run. If it succeeds, its changes join the workbench. */
  async execute(run: Omit<Execution, keyof Caller | "workbench">): Promise<Outcome> {
    const { actor, workbench } = this;
    const limits = overlaid(this.chosenLimits, run.limits);
    const caller = this.#caller;
    const outcome = await this.#execute({ ...run, ...caller, workbench, limits, signal: run.signal ?? this.signal });
    addRunUsage(this.#totals.usage, outcome.usage);
    // A run that succeeded has put its refusals on the workbench already.
    this.#record(outcome.refusals, !outcome.ok);
    const { program } = run;
    const entry = {
      actor,
      resource: "path" in program ? program.path : program.name,
      outcome: outcome.error?.code ?? "ok",
    };
    const code = "source" in program ? program.source : run.code;
    const digest = code === undefined ? undefined : hash("sha256", code);
    this.#audit({ kind: "run", ...entry, run: caller.run, digest, usage: outcome.usage });
    this.#environment.logger.debug({ ...entry, refusals: outcome.refusals.length }, "run ended");
    return outcome;
  }

  /** One call to a host function, outside any run: checked, gated and audited as a guest's is. */
  async call(call: Omit<Call, keyof Caller>): Promise<CallOutcome> {
    const { actor, limits } = this;
    const consent = new Consent(this.#environment, actor, limits.waitMs, call.approved);
    const outcome = await callFunction(this.#environment, { ...call, ...this.#caller }, consent, limits);
    this.#totals.usage.hostCalls++;
    if (outcome.refusal) this.#record([outcome.refusal], true);
    return outcome;
  }

  /** Adds an effect that `call` returned to the plan. */
  propose(effect: Effect, approved: Prompt[]): void {
    this.workbench.add({ actor: this.actor, effects: [effect], approved });
  }

  /** Records a refusal that came up outside any run. */
  refuse({
    rule,
    action,
    resource = "",
    reason,
  }: Omit<Refusal, "count" | "resource"> & { resource?: string }): Refusal {
    const refusal = { rule, action, resource, reason, count: 1 };
    this.#record([refusal], true, this.#options.audit);
    return refusal;
  }

  /** Puts a prompt to a person. `isAnswered` is false if nobody is there. */
  async ask(question: Omit<Asking, "actor">): Promise<Decision & { isAnswered: boolean }> {
    const { approver } = this.#environment;
    const signal = question.signal ?? this.signal;
    const decision = await approver.ask({ ...question, actor: this.actor, signal, waitMs: this.limits.waitMs });
    return { ...decision, isAnswered: approver.present };
  }

  emit(event: Event): void {
    this.#options.onEvent?.(event);
  }

  /** Publishes the plan, and reports the refusals and the usage since the last time. A task that lasts finishes many times. */
  finish<Value>(ending: Ending<Value>): RunResult & { value: Value } {
    const {
      value,
      error,
      stdout = "",
      stdoutBytes,
      stderr = "",
      exitCode = error ? 1 : 0,
      publishes = !error,
    } = ending;
    const plan = publishes ? this.workbench.publish(this.actor) : null;
    return {
      ...statusOf(error),
      value,
      stdout,
      ...(stdoutBytes && { stdoutIsLossy: true, stdoutBytes }),
      stderr,
      exitCode,
      plan,
      ...this.#totals.take(),
    };
  }

  get #caller(): Caller {
    return { actor: this.actor, run: this.#totals.id, context: this.#options.context };
  }

  #record(refusals: Refusal[], marks: boolean, audit = (entry: AuditEntry) => this.#audit(entry)): void {
    const { actor } = this;
    for (const refusal of refusals) {
      this.#totals.refusals.add(refusal);
      audit({ kind: "refusal", actor, run: this.#totals.id, ...refusal });
    }
    if (marks && this.#options.marksRefusals) this.workbench.add({ actor, refusals });
  }

  #audit(entry: AuditEntry): void {
    this.#environment.ledger.audit(entry, this.#environment.gate);
  }
}

import type { Failure } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { type Refusal, refusedByGate } from "../../protocol/refusals.ts";
import type { SkillReply } from "../../protocol/skill-calls.ts";
import type { AuditEntry } from "../../run/agent-ledger.ts";
import type { Core } from "../../run/core.ts";
import type { Task } from "../../run/task.ts";
import type { OnOutput, RunResult } from "../../run/types.ts";
import { type Fact, FactSet } from "../../util/facts.ts";
import type { Workbench } from "../../workbench/workbench.ts";
import type { Clause } from "./declaration.ts";
import { deltaBetween } from "./deltas.ts";
import { type FunctionRun, runFunctions } from "./functions.ts";
import type { Admitted } from "./load.ts";
import type { TickResult, TraceEntry } from "./types.ts";

/** All of it goes to the isolate with each run. */
const MAX_MEMORY_MB = 4;

export interface TickOptions {
  /** For an llm agent. Naming it grants it. */
  model?: string | object;
  args?: string[];
  env?: Record<string, string>;
  signal?: AbortSignal;
  onOutput?: OnOutput;
  context?: unknown;
  /** Set by a loop. Its tick yields to a hold, and `onSave` is part of the transaction that saves it. */
  inLoop?: { onSave(): void };
}

/** Ends one skill, or the proposal, and never the tick. */
export class SkillFailure extends Error {
  readonly decision: TraceEntry["decision"];
  override readonly cause: Failure;

  constructor(decision: TraceEntry["decision"], cause: Failure) {
    super(cause.message);
    this.decision = decision;
    this.cause = cause;
  }
}

export function refused(refusal: Refusal): SkillFailure {
  return new SkillFailure("refused", refusedByGate(refusal));
}

/** One attempt at a tick: a draft of the memory, and what has happened so far. */
export class Tick {
  readonly core: Core;
  readonly agent: Admitted;
  readonly options: TickOptions;
  readonly task: Task<TraceEntry>;
  /** For the audit trail, if the tick is saved. Those made inside a run get there by themselves. */
  readonly decisions: AuditEntry[] = [];
  readonly #trace: TraceEntry[] = [];
  readonly #known: Fact[];
  memory: FactSet;
  stdout = "";
  stderr = "";
  /** The first failure or, if there is none, the first refusal. */
  failure: SkillFailure | undefined;

  constructor(core: Core, agent: Admitted, workbench: Workbench | undefined, facts: Fact[], options: TickOptions) {
    this.core = core;
    this.agent = agent;
    this.options = options;
    this.task = core.startTask({
      actor: agent.actor,
      workbench,
      limits: agent.limits,
      signal: options.signal,
      context: options.context,
      audit: (entry) => this.decisions.push(entry),
      onEvent: (entry) => this.#trace.push(entry),
    });
    this.#known = facts;
    this.memory = new FactSet(facts);
  }

  /** Traces one skill, whatever becomes of it. */
  async take(skill: string, work: () => Promise<Pick<TraceEntry, "verified" | "why">>): Promise<void> {
    try {
      const { verified, why } = await work();
      this.task.emit({ skill, decision: verified ? "ran" : "skipped", verified, why });
    } catch (thrown) {
      if (!(thrown instanceof SkillFailure)) throw thrown;
      this.task.emit({ skill, decision: thrown.decision, verified: false, why: thrown.message });
      if (!this.failure || (this.failure.decision === "refused" && thrown.decision !== "refused"))
        this.failure = thrown;
    }
  }

  /** The text that a condition yields, or undefined if it does not hold. A function here can change nothing. */
  async ask(clause: Clause, memory = this.memory): Promise<string | undefined> {
    if (clause.verb !== "function") return answer(clause, memory);
    // If the condition holds, what it read joins the plan's read set. If not, no change depends on those files.
    const keep = (reply: SkillReply): boolean => Boolean(reply.answer);
    const reply = await this.run({ job: { facts: memory.facts(), asks: clause.name }, readOnly: true, keep });
    return reply.answer || undefined;
  }

  async run(run: Pick<FunctionRun, "job" | "keep" | "readOnly">): Promise<SkillReply> {
    const { module } = this.agent;
    const { args: argv, env, onOutput } = this.options;
    if (!module) throw new Error("An admitted agent that names a function has a module.");
    // No other run shares the workbench, so while it is empty a worker need not know of it.
    const setting = { module, argv, env, onOutput, disposable: this.task.workbench.isEmpty };
    const { reply = {}, error, stdout, stderr } = await runFunctions(this.task, { ...run, ...setting });
    this.stdout += stdout;
    this.stderr += stderr;
    if (error) throw new SkillFailure("failed", error);
    return reply;
  }

  /** The skills that succeeded leave a plan, whatever became of the others. */
  finish(publishes: boolean): RunResult & { value: number } {
    const { stdout, stderr } = this;
    const value = this.#trace.filter(({ verified }) => verified).length;
    return this.task.finish({ value, error: this.failure?.cause ?? null, stdout, stderr, publishes });
  }

  result(finished: ReturnType<Tick["finish"]>, changed: boolean): TickResult {
    const { agent } = this;
    const memory = this.memory.facts();
    return {
      ...finished,
      agent: agent.declaration.name,
      actor: agent.actor,
      trace: this.#trace,
      memory,
      learned: changed ? deltaBetween(this.#known, memory).learned : [],
      changed,
    };
  }
}

/** What a condition other than a function yields: the object that it found, or "" if it holds and has none. */
export function answer(clause: Clause, memory: FactSet): string | undefined {
  if (clause.verb === "recall") return memory.recall(...clause.terms)[0];
  if (clause.verb === "fact") return memory.has(...clause.terms) ? clause.terms[2] : undefined;
  return clause.verb === "no-fact" && memory.has(...clause.terms) ? undefined : "";
}

export function overflow(facts: Fact[]): SkillFailure | undefined {
  if (JSON.stringify(facts).length <= MAX_MEMORY_MB * MB) return undefined;
  const message = `The agent's memory would exceed the limit of ${MAX_MEMORY_MB} MB. Forget old facts, or use a file.`;
  return new SkillFailure("failed", { code: "QUOTA_EXCEEDED", message });
}

export function spell(clause: Clause): string {
  if (clause.verb === "function") return `js:${clause.name}`;
  return [clause.verb, ...("terms" in clause ? clause.terms : [])].join(" ");
}

import type { Core } from "../../core/types.ts";
import type { PlanSummary, Workbench } from "../../core/workbench.ts";
import type { Decision } from "../../gate/types.ts";
import { type Fact, FactSet, type SkillReply } from "../../protocol/agent-memory.ts";
import type { Failure } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { type Refusal, Refusals } from "../../protocol/refusals.ts";
import type { Clause } from "./declaration.ts";
import { type FunctionRun, runFunctions } from "./functions.ts";
import { lessonBetween } from "./lessons.ts";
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
  /** Set by a loop. Its tick yields to a hold, and `onSave` is part of the transaction that saves it. */
  inLoop?: { onSave(): void };
}

/** Ends one skill, or the proposal, and never the tick. */
export class Setback extends Error {
  readonly decision: TraceEntry["decision"];
  readonly failure: Failure;

  constructor(decision: TraceEntry["decision"], failure: Failure) {
    super(failure.message);
    this.decision = decision;
    this.failure = failure;
  }
}

/** One attempt at a tick: a draft of the memory, and what has happened so far. */
export class Turn {
  readonly core: Core;
  readonly agent: Admitted;
  readonly options: TickOptions;
  readonly trace: TraceEntry[] = [];
  readonly refusals = new Refusals();
  /** For the audit trail. Those made inside a run get there by themselves. */
  readonly decisions: (Decision & { action: string; resource: string })[] = [];
  readonly #workbench: Workbench;
  readonly #known: Fact[];
  memory: FactSet;
  stdout = "";
  stderr = "";
  /** The first. A failure comes before a refusal. */
  setback: Setback | undefined;

  constructor(core: Core, agent: Admitted, workbench: Workbench, facts: Fact[], options: TickOptions) {
    this.core = core;
    this.agent = agent;
    this.options = options;
    this.#workbench = workbench;
    this.#known = facts;
    this.memory = new FactSet(facts);
  }

  /** Traces one skill, whatever becomes of it. */
  async take(skill: string, work: () => Promise<Pick<TraceEntry, "verified" | "why">>): Promise<void> {
    try {
      const { verified, why } = await work();
      this.trace.push({ skill, decision: verified ? "ran" : "skipped", verified, why });
    } catch (thrown) {
      if (!(thrown instanceof Setback)) throw thrown;
      this.trace.push({ skill, decision: thrown.decision, verified: false, why: thrown.message });
      if (!this.setback || (this.setback.decision === "refused" && thrown.decision !== "refused"))
        this.setback = thrown;
    }
  }

  refuse(refusal: Omit<Refusal, "count">): never {
    const { rule, action, resource, reason } = refusal;
    this.decisions.push({ verdict: "deny", rule, action, resource, reason });
    this.refusals.add(refusal);
    throw new Setback("refused", { code: "REFUSED_BY_GATE", message: `[${rule}] ${reason}` });
  }

  /** The text that a condition yields, or undefined if it does not hold. A function here can change nothing. */
  async ask(clause: Clause, memory = this.memory): Promise<string | undefined> {
    if (clause.verb !== "function") return answer(clause, memory);
    // What a yes was based on is an input of the plan. A no leads to nothing that could go stale.
    const keep = (reply: SkillReply): boolean => Boolean(reply.answer);
    const reply = await this.run({ job: { facts: memory.facts(), asks: clause.name }, readOnly: true, keep });
    return reply.answer || undefined;
  }

  async run(run: Pick<FunctionRun, "job" | "keep" | "readOnly">): Promise<SkillReply> {
    const { actor, module, limits } = this.agent;
    const { args: argv, env, signal } = this.options;
    if (!module) throw new Error("An admitted agent that names a function has a module.");
    const workbench = this.#workbench;
    // No other run shares the workbench, so while it is empty a worker need not know of it.
    const setting = { actor, module, limits, argv, env, signal, workbench, disposable: workbench.isEmpty };
    const { reply = {}, error, stdout, stderr, refusals } = await runFunctions(this.core, { ...run, ...setting });
    this.stdout += stdout;
    this.stderr += stderr;
    for (const refusal of refusals) this.refusals.add(refusal);
    if (error) throw new Setback("failed", error);
    return reply;
  }

  result(plan: PlanSummary | null, changed: boolean): TickResult {
    const { agent, trace, stdout, stderr } = this;
    const error = this.setback?.failure ?? null;
    const memory = this.memory.facts();
    return {
      ok: !error,
      value: trace.filter(({ verified }) => verified).length,
      stdout,
      stderr,
      exitCode: error ? 1 : 0,
      error,
      refusals: this.refusals.list(),
      plan,
      agent: agent.declaration.name,
      actor: agent.actor,
      trace,
      memory,
      learned: changed ? lessonBetween(this.#known, memory).learned : [],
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

export function overflow(facts: Fact[]): Setback | undefined {
  if (JSON.stringify(facts).length <= MAX_MEMORY_MB * MB) return undefined;
  const message = `The agent's memory would exceed the limit of ${MAX_MEMORY_MB} MB. Forget old facts, or use a file.`;
  return new Setback("failed", { code: "QUOTA_EXCEEDED", message });
}

export function spell(clause: Clause): string {
  if (clause.verb === "function") return `js:${clause.name}`;
  return [clause.verb, ...("terms" in clause ? clause.terms : [])].join(" ");
}

import type { Environment } from "../host/environment.ts";
import type { AuditEntry } from "../ledger/audit.ts";
import type { Memory } from "../ledger/memory.ts";
import type { PlanDecision, PlanRecord } from "../ledger/plans.ts";
import { Workbench } from "../workbench/workbench.ts";

export type { AuditEntry, PlanDecision };

/** What an agent that outlives its process may use of the ledger: its memory, and the fate of its own plans. */
export interface AgentLedger {
  readonly memory: Pick<Memory, "get" | "put" | "delete">;
  transaction<T>(work: () => T): T;
  audit(entry: AuditEntry): void;
  plan(id: string): Pick<PlanRecord, "workbench" | "createdAt"> | undefined;
  /** The workbench that published `plan`, unless the ledger has forgotten it. */
  resume(plan: string): Workbench | undefined;
  /** Why a plan no longer fits the workspace. Unlike `revalidate`, this does not count as a person's look at it. */
  staleness(plan: string): Promise<string | undefined>;
  waitingPlan(workbench: string): string | undefined;
  withdrawPlans(workbench: string): void;
  decisions(workbench: string, since: number): PlanDecision[];
  isBeingCommitted(workbench: string): boolean;
}

export function agentLedger(environment: Environment): AgentLedger {
  const { ledger, gate } = environment;
  return {
    memory: ledger.memory,
    transaction: (work) => ledger.transaction(work),
    audit: (entry) => ledger.audit(entry, gate),
    plan: (id) => ledger.plans.get(id),
    resume: (plan) => Workbench.resume(environment, plan),
    async staleness(plan) {
      const [{ staleness }, { inspectPlan }] = [await import("../plans/stale.ts"), await import("../plans/inputs.ts")];
      const record = ledger.plans.get(plan);
      if (!record) return "The ledger no longer has the plan.";
      return staleness(await inspectPlan(environment, ledger.plans.contents(record)))?.message;
    },
    waitingPlan: (workbench) => ledger.plans.pending(workbench)?.id,
    withdrawPlans: (workbench) => ledger.plans.supersede(workbench),
    decisions: (workbench, since) => ledger.plans.decisions(workbench, since),
    isBeingCommitted: (workbench) =>
      ledger.commits.hasJournal() &&
      ledger.commits.journals().some(({ plan }) => ledger.plans.get(plan)?.workbench === workbench),
  };
}

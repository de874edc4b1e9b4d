import { randomUUID } from "node:crypto";
import type { Gate } from "../gate/types.ts";
import type { Contents, Draft } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import type { PlanDecision, PlanRecord } from "../ledger/plans.ts";
import { afterDecision, withLaterReads } from "./adopt.ts";
import { BasePlan } from "./base-plan.ts";
import type { Events } from "./events.ts";
import type { NewBodies } from "./merge/files.ts";
import { type OperationSummary, operationsOf, summarize } from "./operations.ts";
import { Publisher } from "./publisher.ts";
import type { Sightings } from "./sightings.ts";
import type { ReadBytes } from "./texts.ts";
import type { UnsavedBodies } from "./unsaved-bodies.ts";

export interface PlanSummary {
  id: string;
  readonly operations: OperationSummary[];
}

/** The workbench, as its lineage needs it. */
interface Pending {
  sightings: Sightings;
  events: Events;
  draft(): Draft;
  read: ReadBytes;
  /** `commit` is the plan that has put the difference on the disk. */
  replace(contents: Contents | undefined, commit?: string): void;
}

/** One workbench's series of plans. It publishes them, and has the workbench adopt what is decided about them. */
export class Lineage {
  readonly #ledger: Ledger;
  readonly #pending: Pending;
  readonly #publisher: Publisher;
  readonly #base: BasePlan;
  /** Whom its plans name: the last to publish one. */
  #actor: string;
  /** Names it in the ledger, where it may outlive this instance. */
  #key: string;
  /** Where the ledger's plans under that name had got to, when it last published or resumed one. */
  #lastSeq = 0;
  /** The newest plan, and whether it still holds all that the workbench does. */
  #published: { summary: PlanSummary; isCurrent: boolean } | undefined;
  /** The last decision adopted. There can be none before the first plan. */
  #decided: number | undefined;

  constructor(
    { ledger, gate }: { ledger: Ledger; gate: Gate },
    { actor, title, key }: { actor: string; title: string; key: string },
    pending: Pending,
  ) {
    this.#ledger = ledger;
    this.#pending = pending;
    this.#publisher = new Publisher(ledger, gate, { workbench: key, title });
    this.#base = new BasePlan(ledger.leases);
    this.#actor = actor;
    this.#key = key;
  }

  get actor(): string {
    return this.#actor;
  }

  get bodies(): UnsavedBodies {
    return this.#publisher.bodies;
  }

  /** For a workbench that holds what `record` does, under that plan's own name. */
  goOnFrom(record: PlanRecord): void {
    const summary = summaryOf(record.id, this.#pending.draft());
    this.#published = { summary, isCurrent: record.status !== "superseded" };
    this.#decided = record.decided;
    this.#lastSeq = this.#ledger.plans.lastSeq(this.#key);
    this.#publisher.follow(record);
    this.#base.set(this.#key, record.id);
  }

  /** The same under a new name, so that its plans supersede none of the first one's. */
  branchFrom(record: PlanRecord): void {
    this.#base.set(this.#key, record.id);
  }

  /** From here on, the ledger keeps the plan that has the workbench's bytes. */
  keepBase(): void {
    this.#base.keep();
  }

  /** For a step that the workbench has taken. One that only read or looked needs no new plan. */
  noteStep(step: Contents, needsPlan: boolean): void {
    this.#publisher.note(step, this.#pending.draft());
    if (this.#published && needsPlan) this.#published.isCurrent = false;
  }

  /** For a workbench whose contents were replaced whole. */
  noteReplacement(): void {
    this.#publisher.startOver();
    if (this.#published) this.#published.isCurrent = false;
  }

  saveAhead(): Promise<void> {
    return this.#publisher.saveAhead(this.#pending.draft);
  }

  publish(actor = this.#actor): PlanSummary | null {
    if (!this.#published?.isCurrent) this.#actor = actor;
    const save = (): PlanSummary | null => {
      this.#adoptDecisions();
      return this.#save();
    };
    // A decision that came between the two would be brought back by the new plan.
    return this.#published?.isCurrent === false ? this.#ledger.transaction(save) : save();
  }

  refresh(): void {
    const isAllPublished = this.#published?.isCurrent;
    if (this.#adoptDecisions()) this.#save(isAllPublished);
  }

  /** Empties the workbench, and withdraws the plan that is waiting. */
  reset(): void {
    if (this.#othersPlans().length > 0) this.#branch();
    this.#pending.replace(undefined);
    this.#save();
    // Under the same name, it would take back a withdrawn plan that someone then commits. An agent sees to that itself.
    if (this.#pending.sightings.areKept && this.#decided !== undefined) this.#branch();
  }

  #save(isCarried = false): PlanSummary | null {
    const draft = this.#pending.draft();
    if (draft.isEmpty) {
      if (this.#published) this.#ledger.plans.supersede(this.#key);
      this.#published = undefined;
      this.bodies.release();
      this.#pending.sightings.releaseBases();
      this.#base.set(this.#key, undefined);
      return null;
    }
    if (!this.#published?.isCurrent) {
      this.#decided ??= 0;
      const id = this.#publisher.publish(draft, this.#decided, this.#actor, isCarried);
      this.#lastSeq = this.#ledger.plans.lastSeq(this.#key);
      this.#published = { summary: summaryOf(id, draft), isCurrent: true };
    }
    this.#base.set(this.#key, this.#published.summary.id);
    return this.#published.summary;
  }

  /** Says whether there were any. */
  #adoptDecisions(): boolean {
    if (this.#decided === undefined) return false;
    const { plans } = this.#ledger;
    const all = plans.decisions(this.#key, this.#decided);
    const forgotten = all.filter(({ plan, status }) => status !== "undone" && !plans.get(plan)).map(({ plan }) => plan);
    // A decision on its own work would have ended the lease.
    const isUntouched = all.length > 0 && this.#base.isKept;
    if (all.length > 0 && !isUntouched && this.#skipToWaitingPlan(all)) return true;
    const others = [...this.#othersPlans(), ...(isUntouched ? forgotten : [])];
    const decisions = all.filter(({ plan }) => !others.includes(plan));
    for (const decision of decisions) {
      this.#adopt(decision);
      this.#decided = decision.seq;
      this.#pending.events.add({ plan: decision.plan, status: decision.status });
    }
    if (others.length > 0) this.#branch();
    return decisions.length > 0;
  }

  #adopt(decision: PlanDecision): void {
    const { plan, status, successor } = decision;
    const { plans } = this.#ledger;
    const { draft, sightings, read, replace } = this.#pending;
    if (status === "undone") {
      const record = sightings.areKept ? plans.get(plan) : undefined;
      sightings.noteUndo(plan, record ? plans.contents(record).changes : []);
      return;
    }
    const isCurrent = this.#published?.isCurrent === true && this.#published.summary.id === plan;
    const pending = draft().contents();
    const bodies: NewBodies = new Map();
    const isStored = (digest: string): boolean => this.bodies.has(digest);
    const rest = afterDecision(pending, decision, isCurrent, { plans, isStored, read, bodies });
    if (rest === pending) return;
    this.bodies.addAll(bodies);
    if (rest && status === "rebased") sightings.noteEdits(draft(), rest);
    replace(rest, status === "committed" ? plan : undefined);
    if (isCurrent && successor) this.#published = { summary: summaryOf(successor, draft()), isCurrent };
  }

  /**
   * Decisions cannot be adopted one by one once their plans are pruned. The plan that waits has been carried past them
   * all, so the workbench takes that. False if there is no need, or if it has unpublished work that this would lose.
   */
  #skipToWaitingPlan(decisions: PlanDecision[]): boolean {
    const { plans } = this.#ledger;
    const { draft, sightings, events, replace } = this.#pending;
    if (!this.#published?.isCurrent) return false;
    const own = this.#published.summary.id;
    const needed = [own, ...decisions.flatMap(({ plan, successor }) => [plan, successor ?? plan])];
    const waiting = plans.pending(this.#key);
    if (waiting?.id === own || needed.every((id) => plans.get(id))) return false;
    const rest = waiting && withLaterReads(plans.contents(waiting), draft().contents());
    if (rest) sightings.noteEdits(draft(), rest);
    replace(rest);
    if (waiting) this.goOnFrom(waiting);
    for (const { seq, plan, status } of decisions) {
      this.#decided = Math.max(seq, waiting?.decided ?? 0);
      events.add({ plan, status });
    }
    return true;
  }

  /** A plan may be resumed twice, or while its workbench lives. These are the plans of the one that went on first. */
  #othersPlans(): string[] {
    return this.#decided === undefined ? [] : this.#ledger.plans.fromNewWork(this.#key, this.#lastSeq);
  }

  /** Takes a new name, and leaves the plans under the old one alone. */
  #branch(): void {
    this.#key = randomUUID();
    this.#publisher.branch(this.#key);
    this.#base.set(this.#key, this.#published?.summary.id);
    this.#published = undefined;
    this.#decided = undefined;
  }
}

/** Most callers want only the id, and working out the operations takes as long as the plan is. */
function summaryOf(id: string, draft: Draft): PlanSummary {
  let source: ReturnType<Draft["snapshot"]> | OperationSummary[] = draft.snapshot();
  const summary = {
    id,
    get operations(): OperationSummary[] {
      if (typeof source === "function") source = operationsOf(source()).map(summarize);
      return source;
    },
  };
  return Object.defineProperty(summary, Symbol.for("nodejs.util.inspect.custom"), { value: () => ({ ...summary }) });
}

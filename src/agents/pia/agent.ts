import { setTimeout as sleep } from "node:timers/promises";
import { staleness } from "../../core/plans/clearance.ts";
import { inspectPlan } from "../../core/plans/inputs.ts";
import { takeTurn } from "../../core/runs/conflicts.ts";
import type { Core } from "../../core/types.ts";
import { Workbench } from "../../core/workbench.ts";
import { ABORTED, type Failure } from "../../protocol/errors.ts";
import { areCurrent, believe, currentBeliefs, waitingPlan, withdraw } from "./beliefs.ts";
import { type Beliefs, Dossier } from "./dossier.ts";
import type { Admitted } from "./load.ts";
import { propose } from "./propose.ts";
import { takeSkills } from "./skills.ts";
import { Setback, type TickOptions, Turn } from "./turn.ts";
import type { TickResult } from "./types.ts";

const CONTENTION = { attempts: 100, pauseMs: 20 };
const BUSY: Failure = { code: "BUSY", message: "A commit, or another process, keeps changing this agent's state." };
/** In a loop, comparing a large plan with the disk may take this share of the time. A commit always compares it. */
const REVALIDATION = { share: 0.05, freeMs: 50 };

const agents = new WeakMap<Core, Map<string, Agent>>();

/** A workbench, and the beliefs that go with it. */
interface Desk {
  workbench: Workbench;
  beliefs: Beliefs;
}

/** One actor's ticks, one at a time. Its file may change between them, and its memory and workbench stay. */
export class Agent {
  readonly dossier: Dossier;
  readonly #core: Core;
  #desk: Desk | undefined;
  #revalidateAt = 0;
  #audited = "";

  static of(core: Core, actor: string): Agent {
    const known = agents.get(core) ?? new Map<string, Agent>();
    const agent = known.get(actor) ?? new Agent(core, actor);
    agents.set(core, known.set(actor, agent));
    return agent;
  }

  private constructor(core: Core, actor: string) {
    this.#core = core;
    this.dossier = new Dossier(core.ledger, actor);
  }

  /** A tick changes nothing until it is saved, so one that another process overtakes is simply taken again. */
  async tick(admitted: Admitted, options: TickOptions): Promise<TickResult> {
    const endTurn = await takeTurn(this);
    try {
      let failure = BUSY;
      for (let attempt = 1; attempt <= CONTENTION.attempts; attempt++) {
        const desk = await this.#open(admitted, options);
        if (options.signal?.aborted || (options.inLoop && this.dossier.get("hold"))) {
          failure = ABORTED;
          break;
        }
        const result = desk && (await this.#attempt(admitted, desk, options));
        if (result) return result;
        // A killed committer leaves its journal behind, and nobody else may be there to clear it.
        await this.#core.plans.recover();
        await sleep(Math.random() * CONTENTION.pauseMs);
      }
      const workbench = new Workbench(this.#core, { actor: admitted.actor });
      const turn = new Turn(this.#core, admitted, workbench, currentBeliefs(this.dossier).facts, options);
      turn.setback = new Setback("failed", failure);
      return turn.result(null, false);
    } finally {
      endTurn();
    }
  }

  /** The agent's state as the ledger and the disk now have it, or undefined if that is in flux. */
  async #open(admitted: Admitted, { inLoop }: TickOptions): Promise<Desk | undefined> {
    const kept = this.#desk;
    // Only a tick that is saved hands its workbench on.
    this.#desk = undefined;
    const beliefs = currentBeliefs(this.dossier, admitted.declaration.memory);
    const isIntact = kept?.beliefs.revision === beliefs.revision;
    const desk = isIntact ? kept : this.#ifCurrent(beliefs, () => this.#reopen(admitted, beliefs));
    const plan = desk && waitingPlan(desk.beliefs);
    const reason = plan && (await this.#staleness(plan, isIntact && inLoop !== undefined));
    if (!desk || !plan || !reason) return desk;
    return this.#ifCurrent(desk.beliefs, () => {
      desk.workbench.reset();
      this.#core.ledger.audit({ kind: "withdrawal", actor: admitted.actor, plan, reason }, this.#core.gate);
      return { workbench: desk.workbench, beliefs: withdraw(this.dossier, desk.beliefs, plan) };
    });
  }

  #reopen({ actor, declaration }: Admitted, beliefs: Beliefs): Desk {
    const waiting = waitingPlan(beliefs);
    const last = waiting ?? beliefs.bench?.plan;
    const workbench = last && Workbench.resume(this.#core, last);
    if (!workbench) {
      const fresh = new Workbench(this.#core, { actor, title: declaration.name });
      return { workbench: fresh, beliefs: waiting ? withdraw(this.dossier, beliefs, waiting) : beliefs };
    }
    // If an earlier plan was committed, what is left of the waiting one becomes a new plan.
    workbench.refresh();
    if (!waiting) workbench.reset();
    return { workbench, beliefs: believe(this.dossier, beliefs, beliefs.facts, workbench.publish()?.id) };
  }

  async #staleness(plan: string, mayWait: boolean): Promise<string | undefined> {
    const start = performance.now();
    if (mayWait && start < this.#revalidateAt) return undefined;
    // `plans.revalidate` would count as a person's look at the plan, and push out the ones that people did look at.
    const { plans } = this.#core.ledger;
    const record = plans.get(plan);
    if (!record) return "The ledger no longer has the plan.";
    const error = staleness(await inspectPlan(this.#core, plans.contents(record)));
    const cost = performance.now() - start;
    this.#revalidateAt = cost < REVALIDATION.freeMs ? 0 : start + cost / REVALIDATION.share;
    return error?.message;
  }

  async #attempt(admitted: Admitted, desk: Desk, options: TickOptions): Promise<TickResult | undefined> {
    const turn = new Turn(this.#core, admitted, desk.workbench, desk.beliefs.facts, options);
    const { proposes } = admitted.declaration;
    await (proposes ? propose(turn, this.dossier, proposes) : takeSkills(turn));
    // Half a tick is not saved, so that taking it again repeats nothing.
    if (options.signal?.aborted) return undefined;

    // The plan and the facts that were learned with it are written together, or not at all.
    const saved = this.#ifCurrent(desk.beliefs, () => {
      const plan = desk.workbench.publish();
      options.inLoop?.onSave();
      return { plan, beliefs: believe(this.dossier, desk.beliefs, turn.memory.facts(), plan?.id) };
    });
    if (!saved) return undefined;
    this.#desk = { workbench: desk.workbench, beliefs: saved.beliefs };
    // What the tick only read must not make a later plan stale.
    if (desk.workbench.isEmpty) desk.workbench.reset();
    const changed = saved.beliefs !== desk.beliefs;
    this.#audit(turn, changed);
    return turn.result(saved.plan, changed);
  }

  #ifCurrent<T>(beliefs: Beliefs, work: () => T): T | undefined {
    return this.#core.ledger.transaction(() => (areCurrent(this.dossier, beliefs) ? work() : undefined));
  }

  /** A tick that repeats the last one's decisions and changes nothing adds no line. */
  #audit({ decisions }: Turn, changed: boolean): void {
    const { ledger, gate } = this.#core;
    const summary = JSON.stringify(decisions);
    if (!changed && summary === this.#audited) return;
    this.#audited = summary;
    for (const { verdict, ...decided } of decisions) {
      ledger.audit({ ...decided, kind: verdict === "allow" ? "decision" : "refusal", actor: this.dossier.actor }, gate);
    }
  }
}

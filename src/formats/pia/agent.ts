import { setTimeout as sleep } from "node:timers/promises";
import { ABORTED, type Failure } from "../../protocol/errors.ts";
import { takeTurn } from "../../run/conflicts.ts";
import type { Core } from "../../run/core.ts";
import type { Workbench } from "../../workbench/workbench.ts";
import { areCurrent, believe, currentBeliefs, waitingPlan, withdraw } from "./beliefs.ts";
import type { Admitted } from "./load.ts";
import { propose } from "./propose.ts";
import { takeSkills } from "./skills.ts";
import { AgentStore, type Beliefs } from "./store.ts";
import { SkillFailure, Tick, type TickOptions } from "./tick.ts";
import type { TickResult } from "./types.ts";

const CONTENTION = { attempts: 100, pauseMs: 20 };
const BUSY: Failure = { code: "BUSY", message: "A commit, or another process, keeps changing this agent's state." };
/** In a loop, comparing a large plan with the disk may take this share of the time. A commit always compares it. */
const REVALIDATION = { share: 0.05, freeMs: 50 };

const agents = new WeakMap<Core, Map<string, Agent>>();

/** A workbench, and the beliefs that go with it. */
interface AgentState {
  workbench: Workbench;
  beliefs: Beliefs;
}

/** One actor's ticks, one at a time. Its file may change between them, and its memory and workbench stay. */
export class Agent {
  readonly store: AgentStore;
  readonly #core: Core;
  #state: AgentState | undefined;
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
    this.store = new AgentStore(core.agents, actor);
  }

  /** A tick changes nothing until it is saved, so one that another process overtakes is simply taken again. */
  async tick(admitted: Admitted, options: TickOptions): Promise<TickResult> {
    const endTurn = await takeTurn(this);
    try {
      let failure = BUSY;
      for (let attempt = 1; attempt <= CONTENTION.attempts; attempt++) {
        const state = await this.#open(admitted, options);
        if (options.signal?.aborted || (options.inLoop && this.store.get("hold"))) {
          failure = ABORTED;
          break;
        }
        const result = state && (await this.#attempt(admitted, state, options));
        if (result) return result;
        // A killed committer leaves its journal behind, and nobody else may be there to clear it.
        await this.#core.plans.recover();
        await sleep(Math.random() * CONTENTION.pauseMs);
      }
      const tick = new Tick(this.#core, admitted, undefined, currentBeliefs(this.store).facts, options);
      tick.failure = new SkillFailure("failed", failure);
      return tick.result(tick.finish(false), false);
    } finally {
      endTurn();
    }
  }

  /** The agent's state as the ledger and the disk now have it, or undefined if that is in flux. */
  async #open(admitted: Admitted, { inLoop }: TickOptions): Promise<AgentState | undefined> {
    const kept = this.#state;
    // Set again once this tick is saved, so that an abandoned tick's workbench is not reused.
    this.#state = undefined;
    const beliefs = currentBeliefs(this.store, admitted.declaration.memory);
    const isIntact = kept?.beliefs.revision === beliefs.revision;
    const state = isIntact ? kept : this.#ifCurrent(beliefs, () => this.#reopen(admitted, beliefs));
    const plan = state && waitingPlan(state.beliefs);
    const reason = plan && (await this.#staleness(plan, isIntact && inLoop !== undefined));
    if (!state || !plan || !reason) return state;
    return this.#ifCurrent(state.beliefs, () => {
      state.workbench.reset();
      this.#core.agents.audit({ kind: "withdrawal", actor: admitted.actor, plan, reason });
      return { workbench: state.workbench, beliefs: withdraw(this.store, state.beliefs, plan) };
    });
  }

  #reopen({ actor, declaration }: Admitted, beliefs: Beliefs): AgentState {
    const waiting = waitingPlan(beliefs);
    const last = waiting ?? beliefs.bench?.plan;
    const workbench = last && this.#core.agents.resume(last);
    if (!workbench) {
      const fresh = this.#core.startTask({ actor, title: declaration.name }).workbench;
      return { workbench: fresh, beliefs: waiting ? withdraw(this.store, beliefs, waiting) : beliefs };
    }
    // If an earlier plan was committed, what is left of the waiting one becomes a new plan.
    workbench.refresh();
    if (!waiting) workbench.reset();
    return { workbench, beliefs: believe(this.store, beliefs, beliefs.facts, workbench.publish()?.id) };
  }

  async #staleness(plan: string, mayWait: boolean): Promise<string | undefined> {
    const start = performance.now();
    if (mayWait && start < this.#revalidateAt) return undefined;
    const reason = await this.#core.agents.staleness(plan);
    const cost = performance.now() - start;
    this.#revalidateAt = cost < REVALIDATION.freeMs ? 0 : start + cost / REVALIDATION.share;
    return reason;
  }

  async #attempt(admitted: Admitted, state: AgentState, options: TickOptions): Promise<TickResult | undefined> {
    const tick = new Tick(this.#core, admitted, state.workbench, state.beliefs.facts, options);
    const { proposes } = admitted.declaration;
    await (proposes ? propose(tick, this.store, proposes) : takeSkills(tick));
    // Half a tick is not saved, so that taking it again repeats nothing.
    if (options.signal?.aborted) return undefined;

    // The plan and the facts that were learned with it are written together, or not at all.
    const saved = this.#ifCurrent(state.beliefs, () => {
      const finished = tick.finish(true);
      options.inLoop?.onSave();
      return { finished, beliefs: believe(this.store, state.beliefs, tick.memory.facts(), finished.plan?.id) };
    });
    if (!saved) return undefined;
    this.#state = { workbench: state.workbench, beliefs: saved.beliefs };
    // What the tick only read must not make a later plan stale.
    if (state.workbench.isEmpty) state.workbench.reset();
    const changed = saved.beliefs !== state.beliefs;
    this.#audit(tick, changed);
    return tick.result(saved.finished, changed);
  }

  #ifCurrent<T>(beliefs: Beliefs, work: () => T): T | undefined {
    return this.#core.agents.transaction(() => (areCurrent(this.store, beliefs) ? work() : undefined));
  }

  /** A tick that repeats the last one's decisions and changes nothing adds no line. */
  #audit({ decisions }: Tick, changed: boolean): void {
    const summary = JSON.stringify(decisions);
    if (!changed && summary === this.#audited) return;
    this.#audited = summary;
    for (const entry of decisions) this.#core.agents.audit(entry);
  }
}

import { messageOf } from "../../../protocol/errors.ts";
import type { Core } from "../../../run/core.ts";
import { Agent } from "../agent.ts";
import { currentBeliefs, holdOn } from "../beliefs.ts";
import type { Admitted } from "../load.ts";
import type { AgentStore } from "../store.ts";
import type { TickResult } from "../types.ts";
import { emitted } from "./orders.ts";
import type { AgentStatus, LoopOptions } from "./types.ts";
import { commitUnattended } from "./unattended.ts";

const QUARANTINE_AFTER = 5;
const BACKOFF_MS = { least: 50, most: 60_000 };

/** An agent's place in a loop: when it is due, and how it has fared. */
export class ScheduledAgent {
  readonly store: AgentStore;
  readonly #core: Core;
  readonly #options: LoopOptions;
  readonly #counts = { ticks: 0, failures: 0, refusals: 0, commits: 0 };
  #admitted: Admitted;
  #isRemoved = false;
  #failuresInARow = 0;
  #reason: string | null = null;
  /** The last plan that was offered to the committer, and why it was not taken. */
  #offered: { plan: string; objection: string | undefined } | undefined;
  /** On the clock of `performance.now()`. Undefined until the first tick, which is due at once. */
  #dueAt: number | undefined;

  constructor(core: Core, admitted: Admitted, options: LoopOptions) {
    this.#core = core;
    this.#options = options;
    this.#admitted = admitted;
    this.store = Agent.of(core, admitted.actor).store;
    this.mount(admitted);
  }

  /** The agent as its file now has it, or undefined if it was removed. */
  get admitted(): Admitted | undefined {
    return this.#isRemoved ? undefined : this.#admitted;
  }

  /** An edit or a restart is a fresh chance, so it lifts a quarantine. It never lifts a pause. */
  mount(admitted: Admitted): void {
    const { memory, schedule } = admitted.declaration;
    this.#admitted = admitted;
    this.#isRemoved = false;
    this.#failuresInARow = 0;
    this.#reason = null;
    this.#dueAt = undefined;
    this.#core.agents.transaction(() => {
      currentBeliefs(this.store, memory);
      if (this.store.get("hold")?.state === "quarantined") this.store.delete("hold");
      if ("event" in schedule && this.store.get(`heard/${schedule.event}`) === undefined) {
        this.store.put(`heard/${schedule.event}`, emitted(this.#core.agents, schedule.event));
      }
    });
  }

  remove(): void {
    this.#isRemoved = true;
  }

  /** Is there anything to tick for, whatever the time? */
  get isReady(): boolean {
    return (
      !this.#isRemoved && ("timer" in this.#admitted.declaration.schedule || this.hasEvents) && !holdOn(this.store)
    );
  }

  listensTo(channel: string): boolean {
    const { schedule } = this.#admitted.declaration;
    return "event" in schedule && schedule.event === channel.trim().toLowerCase();
  }

  get hasEvents(): boolean {
    const { schedule } = this.#admitted.declaration;
    return "event" in schedule && this.#heard(schedule.event) < emitted(this.#core.agents, schedule.event);
  }

  get waitMs(): number {
    return (this.#dueAt ?? 0) - performance.now();
  }

  /** One tick and what follows from it. Says whether it changed anything. It never rejects for the agent's sake. */
  async tick(signal: AbortSignal): Promise<boolean> {
    const admitted = this.#admitted;
    const { schedule } = admitted.declaration;
    const lateMs = this.#advance("timer" in schedule ? schedule.timer : 0);
    const { model, env, onTick } = this.#options;
    const onSave = (): void => {
      if ("event" in schedule) this.store.put(`heard/${schedule.event}`, this.#heard(schedule.event) + 1);
    };
    let result: TickResult;
    let committed: boolean;
    try {
      result = await Agent.of(this.#core, admitted.actor).tick(admitted, { model, env, signal, inLoop: { onSave } });
      // It was given up before anything was saved.
      if (result.trace.length === 0) return false;
      committed = await this.#offer(admitted, result);
    } catch (error) {
      this.#fail(admitted, messageOf(error));
      return false;
    }
    this.#count(admitted, result, committed);
    onTick?.({ ...result, lateMs, committed });
    return result.changed;
  }

  status(): AgentStatus {
    const { actor, file, declaration } = this.#admitted;
    const { name, kind, coverage, reversibility, schedule } = declaration;
    const { bench } = currentBeliefs(this.store);
    const plan = (bench && this.#core.agents.waitingPlan(bench.id)) ?? null;
    const hold = this.store.get("hold");
    const running = this.#failuresInARow > 0 ? "backing-off" : "active";
    const state = this.#isRemoved ? "removed" : (hold?.state ?? running);
    const reason =
      hold?.reason ?? this.#reason ?? (this.#offered?.plan === plan ? this.#offered.objection : null) ?? null;
    return { name, actor, file, kind, coverage, reversibility, schedule, state, reason, ...this.#counts, plan };
  }

  #heard(channel: string): number {
    return this.store.get(`heard/${channel}`) ?? 0;
  }

  /** Sets when the next tick is due, and gives this one's lateness. Timers that were missed collapse into it. */
  #advance(intervalMs: number): number {
    const now = performance.now();
    const due = intervalMs > 0 ? Math.min(this.#dueAt ?? now, now) : now;
    this.#dueAt = due + intervalMs > now ? due + intervalMs : now + intervalMs;
    return now - due;
  }

  /** Time spent paused, or waiting for an event, is not lateness. */
  clearDueTime(): void {
    this.#dueAt = undefined;
  }

  async #offer(admitted: Admitted, { plan }: TickResult): Promise<boolean> {
    if (!plan || !this.#core.gate.unattended || plan.id === this.#offered?.plan || holdOn(this.store)) return false;
    const objection = await commitUnattended(this.#core, admitted, plan, this.#options.committer ?? "host");
    this.#offered = { plan: plan.id, objection };
    return objection === undefined;
  }

  #count(admitted: Admitted, { trace, refusals, error }: TickResult, committed: boolean): void {
    this.#counts.ticks++;
    this.#counts.commits += Number(committed);
    for (const { count } of refusals) this.#counts.refusals += count;
    this.#reason = error?.message ?? refusals[0]?.reason ?? null;
    // A refusal is the gate at work, and no failure.
    const failed = trace.find(({ decision, verified }) => decision === "failed" || (decision === "ran" && !verified));
    // A full queue says nothing about the agent.
    if (error?.code === "BUSY") return;
    if (failed) this.#fail(admitted, `${failed.skill}: ${failed.why}`);
    else this.#failuresInARow = 0;
  }

  #fail(admitted: Admitted, why: string): void {
    this.#counts.failures++;
    // The file was edited during the tick, perhaps to mend this.
    if (admitted !== this.#admitted) return;
    this.#reason = why;
    if (++this.#failuresInARow < QUARANTINE_AFTER) {
      const { schedule } = admitted.declaration;
      const base = Math.max("timer" in schedule ? schedule.timer : 0, BACKOFF_MS.least);
      this.#dueAt = performance.now() + Math.max(base, Math.min(base * 2 ** this.#failuresInARow, BACKOFF_MS.most));
      return;
    }
    this.#failuresInARow = 0;
    const reason = `It failed ${QUARANTINE_AFTER} ticks in a row. ${why}`;
    if (!holdOn(this.store)) this.store.put("hold", { state: "quarantined", reason });
    this.#core.agents.audit({ kind: "quarantine", actor: admitted.actor, reason });
  }
}

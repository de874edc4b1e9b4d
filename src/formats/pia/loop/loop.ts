import * as z from "zod";
import { checkArgument, optionsOf, SIGNAL } from "../../../host/options.ts";
import { messageOf, misuse, SafeworldError } from "../../../protocol/errors.ts";
import type { Core } from "../../../run/core.ts";
import type { Fact } from "../../../util/facts.ts";
import { currentBeliefs } from "../beliefs.ts";
import { AgentFolder } from "./folder.ts";
import { emit, news, steer } from "./orders.ts";
import { ScheduledAgent } from "./scheduled-agent.ts";
import { MAX_DELAY_MS, Scheduler } from "./scheduler.ts";
import type { AgentStatus, FolderFinding, Loop, LoopOptions, Order, Rescan, Until } from "./types.ts";

const UNTIL = optionsOf<Until>({
  forMs: z.number(`must be from 0 to ${MAX_DELAY_MS} milliseconds`).min(0).max(MAX_DELAY_MS),
  signal: SIGNAL,
});
const MAX_PASSES = 200;
/** How often the folder and the ledger are polled. Scans of the folder take at most `share` of the time. */
const POLL = { everyMs: 200, share: 0.02 };

export class AgentLoop implements Loop {
  readonly #core: Core;
  readonly #options: LoopOptions;
  readonly #folder: AgentFolder;
  readonly #agents = new Map<string, ScheduledAgent>();
  #scanning: Promise<unknown> = Promise.resolve();
  #running: { scheduler: Scheduler; onSchedule: boolean; closed: Promise<unknown> } | undefined;

  constructor(core: Core, folder: string, options: LoopOptions) {
    this.#core = core;
    this.#options = options;
    this.#folder = new AgentFolder(core, folder);
  }

  run(until: Until = {}): Promise<void> {
    return this.#during(true, until, async (scheduler) => {
      await Promise.all([this.#followNews(scheduler), this.#followFolder(scheduler)]);
    });
  }

  runUntilQuiet(until: Until = {}): Promise<{ passes: number; quiet: boolean }> {
    return this.#during(false, until, async (scheduler) => {
      for (let passes = 1; ; passes++) {
        const agents = [...this.#agents.values()];
        const outcomes = await Promise.all(agents.map((agent) => scheduler.tick(agent)));
        const quiet = !outcomes.includes("changed") && !agents.some((agent) => agent.hasEvents && agent.isReady);
        if (scheduler.ended.aborted) return { passes, quiet: false };
        if (quiet || passes >= MAX_PASSES) return { passes, quiet };
      }
    });
  }

  async stop(): Promise<void> {
    this.#running?.scheduler.end();
    await this.#running?.closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  rescan(signal?: AbortSignal): Promise<Rescan> {
    const scan = this.#scanning.then(() => this.#scan(signal));
    this.#scanning = Promise.allSettled([scan]);
    return scan;
  }

  agents(): AgentStatus[] {
    return Array.from(this.#agents.values(), (agent) => agent.status());
  }

  findings(): FolderFinding[] {
    return this.#folder.findings;
  }

  memory(name: string): Fact[] {
    return currentBeliefs(this.#agent(name).store).facts;
  }

  emit(channel: string): void {
    emit(this.#core.agents, channel);
    this.#wakeIdle(this.#agents.values().filter((agent) => agent.listensTo(channel)));
  }

  pause(name: string): void {
    this.#steer(name, "pause");
  }

  resume(name: string): void {
    this.#steer(name, "resume");
  }

  retire(name: string): void {
    this.#steer(name, "retire");
  }

  #steer(name: string, order: Order): void {
    const agent = this.#agent(name);
    steer(this.#core, agent.store.actor, order);
    this.#wakeIdle([agent]);
  }

  #agent(name: string): ScheduledAgent {
    const spelled = name.trim().toLowerCase();
    const agent = this.#agents.get(spelled) ?? this.#agents.values().find(({ store }) => store.actor === spelled);
    if (!agent) throw new SafeworldError("NOT_FOUND", `The loop has no agent '${name}'.`);
    return agent;
  }

  async #during<T>(onSchedule: boolean, until: Until, work: (scheduler: Scheduler) => Promise<T>): Promise<T> {
    checkArgument(onSchedule ? "run" : "runUntilQuiet", "until", UNTIL, until);
    const { forMs, signal } = until;
    if (this.#running) misuse("The loop is running already. Stop it first.");
    const scheduler = new Scheduler();
    const { promise: closed, resolve } = Promise.withResolvers<void>();
    const forget = this.#core.onClose(() => this.stop());
    this.#running = { scheduler, onSchedule, closed };
    const deadline = forMs === undefined ? undefined : setTimeout(() => scheduler.end(), forMs);
    if (signal?.aborted) scheduler.end();
    signal?.addEventListener("abort", () => scheduler.end(), { signal: scheduler.ended });
    try {
      return await work(scheduler);
    } finally {
      clearTimeout(deadline);
      await scheduler.close().finally(() => {
        this.#running = undefined;
        forget();
        resolve();
      });
    }
  }

  #wakeIdle(agents: Iterable<ScheduledAgent>): void {
    if (!this.#running?.onSchedule) return;
    const { scheduler } = this.#running;
    for (const agent of agents) if (scheduler.isIdle(agent)) scheduler.wake(agent);
  }

  async #followNews(scheduler: Scheduler): Promise<void> {
    let seen: number | undefined;
    do {
      const latest = news(this.#core.agents);
      if (latest !== seen) this.#wakeIdle(this.#agents.values());
      seen = latest;
    } while (await scheduler.lasts(POLL.everyMs));
  }

  /** A folder that cannot be read for a while leaves the agents as they are. */
  async #followFolder(scheduler: Scheduler): Promise<void> {
    while (await scheduler.lasts(Math.max(POLL.everyMs, this.#folder.costMs / POLL.share))) {
      await this.rescan(scheduler.ended).catch((error: unknown) => {
        this.#core.logger.warn({ error: messageOf(error) }, "the agents' folder was not read");
      });
    }
  }

  async #scan(signal: AbortSignal | undefined): Promise<Rescan> {
    const { limits, env } = this.#options;
    const found = await this.#folder.scan({ limits, env, signal });
    const rescan: Rescan = { added: [], changed: [], removed: [] };
    for (const [name, agent] of this.#agents) {
      if (!agent.admitted || found.get(name)?.actor === agent.admitted.actor) continue;
      agent.remove();
      rescan.removed.push(name);
    }
    for (const [name, admitted] of found) {
      let agent = this.#agents.get(name);
      if (agent?.admitted === admitted) continue;
      rescan[agent?.admitted ? "changed" : "added"].push(name);
      if (agent?.store.actor === admitted.actor) agent.mount(admitted);
      else agent = new ScheduledAgent(this.#core, admitted, this.#options);
      this.#agents.set(name, agent);
      if (this.#running?.onSchedule) this.#running.scheduler.wake(agent);
    }
    return rescan;
  }
}

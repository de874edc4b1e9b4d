import pLimit from "p-limit";
import * as z from "zod";
import { checkArgument, optionsOf, SIGNAL } from "../../core/options.ts";
import type { Core } from "../../core/types.ts";
import type { Fact } from "../../protocol/agent-memory.ts";
import { messageOf, SafeworldError } from "../../protocol/errors.ts";
import { currentBeliefs } from "../pia/beliefs.ts";
import { AgentFolder } from "./folder.ts";
import { emit, news, steer } from "./orders.ts";
import { Post } from "./post.ts";
import { MAX_DELAY_MS, Shift } from "./shift.ts";
import type { AgentStatus, FolderFinding, Loop, LoopOptions, Order, Rescan, Until } from "./types.ts";

const UNTIL = optionsOf<Until>({
  forMs: z.number(`must be from 0 to ${MAX_DELAY_MS} milliseconds`).min(0).max(MAX_DELAY_MS),
  signal: SIGNAL,
});
/** Enough to keep the pool busy while some ticks wait for a model, and few enough never to fill its queue. */
const PARALLEL_TICKS = 64;
const PARALLEL_LOADS = 16;
const MAX_PASSES = 200;
/** The folder, and what other processes ask, are looked at this often, or less if that would take over this share. */
const POLL = { everyMs: 200, share: 0.02 };

export class AgentLoop implements Loop {
  readonly #core: Core;
  readonly #options: LoopOptions;
  readonly #folder: AgentFolder;
  readonly #posts = new Map<string, Post>();
  #scanning: Promise<unknown> = Promise.resolve();
  #running: { shift: Shift; onSchedule: boolean; closed: Promise<unknown> } | undefined;

  constructor(core: Core, folder: string, options: LoopOptions) {
    this.#core = core;
    this.#options = options;
    this.#folder = new AgentFolder(core, folder, pLimit(PARALLEL_LOADS));
  }

  run(until: Until = {}): Promise<void> {
    return this.#during(true, until, async (shift) => {
      await Promise.all([this.#followNews(shift), this.#followFolder(shift)]);
    });
  }

  runUntilQuiet(until: Until = {}): Promise<{ passes: number; quiet: boolean }> {
    return this.#during(false, until, async (shift) => {
      for (let passes = 1; ; passes++) {
        const posts = [...this.#posts.values()];
        const outcomes = await Promise.all(posts.map((post) => shift.tick(post)));
        const quiet = !outcomes.includes("changed") && !posts.some((post) => post.hasEvents && post.isReady);
        if (shift.ended.aborted) return { passes, quiet: false };
        if (quiet || passes >= MAX_PASSES) return { passes, quiet };
      }
    });
  }

  async stop(): Promise<void> {
    this.#running?.shift.end();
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
    return Array.from(this.#posts.values(), (post) => post.status());
  }

  findings(): FolderFinding[] {
    return this.#folder.findings;
  }

  memory(name: string): Fact[] {
    return currentBeliefs(this.#post(name).dossier).facts;
  }

  emit(channel: string): void {
    emit(this.#core.ledger, channel);
    this.#wakeIdle(this.#posts.values().filter((post) => post.listensTo(channel)));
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
    const post = this.#post(name);
    steer(this.#core, post.dossier.actor, order);
    this.#wakeIdle([post]);
  }

  #post(name: string): Post {
    const spelled = name.trim().toLowerCase();
    const post = this.#posts.get(spelled) ?? this.#posts.values().find(({ dossier }) => dossier.actor === spelled);
    if (!post) throw new SafeworldError("NOT_FOUND", `The loop has no agent '${name}'.`);
    return post;
  }

  async #during<T>(onSchedule: boolean, until: Until, work: (shift: Shift) => Promise<T>): Promise<T> {
    checkArgument(onSchedule ? "run" : "runUntilQuiet", "until", UNTIL, until);
    const { forMs, signal } = until;
    if (this.#running) throw new SafeworldError("BAD_USAGE", "The loop is running already. Stop it first.");
    const shift = new Shift(pLimit(PARALLEL_TICKS));
    const { promise: closed, resolve } = Promise.withResolvers<void>();
    const forget = this.#core.onClose(() => this.stop());
    this.#running = { shift, onSchedule, closed };
    const deadline = forMs === undefined ? undefined : setTimeout(() => shift.end(), forMs);
    if (signal?.aborted) shift.end();
    signal?.addEventListener("abort", () => shift.end(), { signal: shift.ended });
    try {
      return await work(shift);
    } finally {
      clearTimeout(deadline);
      await shift.close().finally(() => {
        this.#running = undefined;
        forget();
        resolve();
      });
    }
  }

  #wakeIdle(posts: Iterable<Post>): void {
    if (!this.#running?.onSchedule) return;
    const { shift } = this.#running;
    for (const post of posts) if (shift.isIdle(post)) shift.wake(post);
  }

  async #followNews(shift: Shift): Promise<void> {
    let seen: number | undefined;
    do {
      const latest = news(this.#core.ledger);
      if (latest !== seen) this.#wakeIdle(this.#posts.values());
      seen = latest;
    } while (await shift.lasts(POLL.everyMs));
  }

  /** A folder that cannot be read for a while leaves the agents as they are. */
  async #followFolder(shift: Shift): Promise<void> {
    while (await shift.lasts(Math.max(POLL.everyMs, this.#folder.costMs / POLL.share))) {
      await this.rescan(shift.ended).catch((error: unknown) => {
        this.#core.logger.warn({ error: messageOf(error) }, "the agents' folder was not read");
      });
    }
  }

  async #scan(signal: AbortSignal | undefined): Promise<Rescan> {
    const { limits, env } = this.#options;
    const found = await this.#folder.scan({ limits, env, signal });
    const rescan: Rescan = { added: [], changed: [], removed: [] };
    for (const [name, post] of this.#posts) {
      if (!post.admitted || found.get(name)?.actor === post.admitted.actor) continue;
      post.remove();
      rescan.removed.push(name);
    }
    for (const [name, admitted] of found) {
      let post = this.#posts.get(name);
      if (post?.admitted === admitted) continue;
      rescan[post?.admitted ? "changed" : "added"].push(name);
      if (post?.dossier.actor === admitted.actor) post.mount(admitted);
      else post = new Post(this.#core, admitted, this.#options);
      this.#posts.set(name, post);
      if (this.#running?.onSchedule) this.#running.shift.wake(post);
    }
    return rescan;
  }
}

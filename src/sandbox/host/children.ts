import fs from "node:fs";
import type { SandboxOptions } from "../types.ts";
import { Child } from "./child.ts";
import { findBubblewrap } from "./launch.ts";
import { isSameRegion, type Region, regionOf } from "./region.ts";

/** How long a process, other than the shared one, is kept with none in it. */
const LINGER_MS = 5000;
/** With this many of them idle, a new one takes the place of the oldest. */
const MAX_IDLE = 4;

function endWhenIdle(child: Child): NodeJS.Timeout {
  const linger: NodeJS.Timeout = setTimeout(() => (child.load > 0 ? linger.refresh() : child.kill()), LINGER_MS);
  return linger.unref();
}

/** The sandbox processes: one that runs share, and others that hold one run each. Each starts when it is needed. */
export class Children {
  readonly #root: string;
  readonly #threads: number;
  readonly #required: boolean;
  readonly #all = new Map<Child, { jailed: boolean; region: Region; linger?: NodeJS.Timeout; isRetired?: boolean }>();
  /** That of the shared process. */
  readonly #region = regionOf({}, process.env.TZ);
  #bubblewrap: string | undefined;
  #bubblewrapWorks = false;
  #shared: Child | undefined;
  /** Which folder stood at the workspace's path when the processes that take runs were started. */
  #folder: string | undefined;
  /** Why processes start without bubblewrap, if they do. */
  unjailedBecause: string;

  constructor(root: string, threads: number, bubblewrap: SandboxOptions["bubblewrap"]) {
    this.#root = root;
    this.#threads = threads;
    this.#required = bubblewrap === "required";
    this.#bubblewrap = bubblewrap === "off" ? undefined : findBubblewrap();
    this.unjailedBecause = bubblewrap === "off" ? "It is turned off." : "There is no bwrap on PATH.";
  }

  get jailed(): boolean {
    return this.#bubblewrap !== undefined;
  }

  /** Whether the shared process has the time zone and the locale that these variables ask for. */
  canShare(env: Record<string, string>): boolean {
    return isSameRegion(regionOf(env, this.#region.timeZone), this.#region);
  }

  shared(): Child {
    this.#followRoot();
    if (!this.#shared?.alive) this.#shared = this.#start(this.#threads, this.#region);
    return this.#shared;
  }

  solitary(env: Record<string, string>): Child {
    this.#followRoot();
    const region = regionOf(env, this.#region.timeZone);
    const idle = [...this.#all].filter(([child, { linger }]) => linger && child.alive && child.load === 0);
    for (const [child, kept] of idle) {
      if (kept.isRetired || !isSameRegion(kept.region, region)) continue;
      kept.linger?.refresh();
      return child;
    }
    if (idle.length >= MAX_IDLE) idle[0]?.[0].kill();
    const child = this.#start(1, region);
    this.#all.set(child, { jailed: this.jailed, region, linger: endWhenIdle(child) });
    return child;
  }

  /**
   * Told that a process never started, says whether the next one would be started differently. Bubblewrap is given up
   * only if it has never worked, so no guest can bring that about.
   */
  fallBack(child: Child, detail: string): boolean {
    const worked = this.#bubblewrapWorks || [...this.#all].some(([other, { jailed }]) => jailed && other.started);
    if (this.#required || worked || !this.#all.get(child)?.jailed) return false;
    this.#bubblewrap = undefined;
    this.unjailedBecause = `It does not work here: ${detail}`;
    return true;
  }

  async close(): Promise<void> {
    const children = [...this.#all.keys()];
    for (const child of children) child.kill();
    await Promise.all(children.map((child) => child.ended));
  }

  /** Bubblewrap mounts a folder, not a path. Once another folder has the path, the processes only finish their runs. */
  #followRoot(): void {
    const stats = fs.statSync(this.#root, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) throw new Error("The workspace's folder has been moved or deleted.");
    const folder = `${stats.dev}:${stats.ino}:${stats.birthtimeMs}`;
    if (folder === this.#folder) return;
    this.#folder = folder;
    this.#shared = undefined;
    for (const [child, state] of this.#all) {
      state.isRetired = true;
      if (child.load === 0) child.kill();
      else state.linger ??= endWhenIdle(child);
    }
  }

  #start(threads: number, region: Region): Child {
    const { jailed } = this;
    const child = new Child({ root: this.#root, threads, bubblewrap: this.#bubblewrap, ...region });
    this.#all.set(child, { jailed, region });
    void child.ended.then(() => {
      this.#bubblewrapWorks ||= jailed && child.started;
      clearTimeout(this.#all.get(child)?.linger);
      this.#all.delete(child);
    });
    return child;
  }
}

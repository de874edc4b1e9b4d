import type { View } from "../types.ts";
import { Child } from "./child.ts";
import { identityOf } from "./folders.ts";
import type { Jail } from "./jail.ts";
import type { MemoryBound } from "./memory-bound.ts";
import { isSameRegion, type Region, regionOf } from "./region.ts";

/** How long a process, other than the shared one, is kept with no run in it. */
const LINGER_MS = 5000;
/** With this many of them idle, a new one takes the place of the oldest. */
const MAX_IDLE = 4;

/** What a pool's processes have in common. */
export interface Commons {
  threads: number;
  jail: Jail;
  bound: MemoryBound;
}

/** The processes with one view: one that runs share, and others that hold one run each. Each starts when needed. */
export class Children {
  /** How long the shared process is kept with no run in it. */
  idleMs: number;
  readonly #view: View;
  readonly #commons: Commons;
  readonly #all = new Map<Child, { isJailed: boolean; region: Region; isRetired?: boolean }>();
  /** That of the shared process. */
  readonly #region = regionOf({}, process.env.TZ);
  readonly #shared = new Map<"runs" | "interpreters", Child>();
  /** Which folders stood at the view's paths when the processes that take runs were started. */
  #folders: string | undefined;

  constructor(view: View, commons: Commons, idleMs: number) {
    this.#view = view;
    this.#commons = commons;
    this.idleMs = idleMs;
  }

  /** Whether the shared process has the time zone and the locale that these variables ask for. */
  canShare(env: Record<string, string>): boolean {
    return isSameRegion(regionOf(env, this.#region.timeZone), this.#region);
  }

  /** Where runtimes share processes, interpreters have one apart, so that a stranger's script cannot end them. */
  shared(isLasting = false): Child {
    this.#followFolders();
    const use = isLasting && this.#view.root === undefined ? "interpreters" : "runs";
    let child = this.#shared.get(use);
    if (!child?.alive) {
      child = this.#start(this.#region, false);
      this.#shared.set(use, child);
    }
    return child.keepFor(this.idleMs);
  }

  solitary(env: Record<string, string>): Child {
    this.#followFolders();
    const region = regionOf(env, this.#region.timeZone);
    const idle = [...this.#all].filter(([child]) => child.isSolitary && child.alive && child.load === 0);
    const [kept] = idle.find(([, state]) => !state.isRetired && isSameRegion(state.region, region)) ?? [];
    if (!kept && idle.length >= MAX_IDLE) idle[0]?.[0].kill();
    return (kept ?? this.#start(region, true)).keepFor(Math.min(LINGER_MS, this.idleMs));
  }

  /** Told that a process never started, says whether the next one would be started differently. */
  fallBack(child: Child, detail: string): boolean {
    return this.#all.get(child)?.isJailed === true && this.#commons.jail.giveUp(detail);
  }

  /** Has every process drop what it keeps for a runtime. */
  forget(runtime: string): void {
    for (const child of this.#all.keys()) child.forget(runtime);
  }

  async close(): Promise<void> {
    const children = [...this.#all.keys()];
    for (const child of children) child.kill();
    await Promise.all(children.map((child) => child.ended));
  }

  /** Bubblewrap mounts a folder, not a path. Once another folder has the path, the processes only finish their runs. */
  #followFolders(): void {
    const { root, folders } = this.#view;
    const identities = folders.map(identityOf);
    if (root !== undefined) {
      identities.push(identityOf(root));
      if (!identities.at(-1)) throw new Error("The workspace's folder has been moved or deleted.");
    }
    if (identities.join() === this.#folders) return;
    this.#folders = identities.join();
    this.#shared.clear();
    for (const [child, state] of this.#all) {
      state.isRetired = true;
      if (child.load === 0) child.kill();
      else child.keepFor(LINGER_MS);
    }
  }

  #start(region: Region, isSolitary: boolean): Child {
    const { jail, bound } = this.#commons;
    const { bubblewrap } = jail;
    const threads = isSolitary ? 1 : this.#commons.threads;
    const how = { ...this.#view, ...region, threads, boundMb: bound.memoryMb, bubblewrap };
    const child = new Child(how, isSolitary, () => bound.balance());
    this.#all.set(child, { isJailed: bubblewrap !== undefined, region });
    bound.add(child);
    void child.confinement.then(() => {
      jail.hasWorked ||= bubblewrap !== undefined && child.started;
    });
    void child.ended.then(() => this.#all.delete(child));
    return child;
  }
}

import type { SandboxOptions } from "../types.ts";
import { Child } from "./child.ts";
import { findBubblewrap } from "./launch.ts";

/** How long a process for solitary runs is kept with none in it. */
const LINGER_MS = 5000;

/** The sandbox processes: one that runs share, and others that hold one run each. Each starts when it is needed. */
export class Children {
  readonly #root: string;
  readonly #threads: number;
  readonly #required: boolean;
  readonly #all = new Map<Child, { jailed: boolean; linger?: NodeJS.Timeout }>();
  #bubblewrap: string | undefined;
  #bubblewrapWorks = false;
  #shared: Child | undefined;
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

  shared(): Child {
    if (!this.#shared?.alive) this.#shared = this.#start(this.#threads);
    return this.#shared;
  }

  solitary(): Child {
    for (const [child, { linger }] of this.#all) {
      if (!linger || !child.alive || child.load > 0) continue;
      linger.refresh();
      return child;
    }
    const child = this.#start(1);
    const linger: NodeJS.Timeout = setTimeout(
      () => (child.load > 0 ? linger.refresh() : child.kill()),
      LINGER_MS,
    ).unref();
    this.#all.set(child, { jailed: this.jailed, linger });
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

  #start(threads: number): Child {
    const { jailed } = this;
    const child = new Child({ root: this.#root, threads, bubblewrap: this.#bubblewrap });
    this.#all.set(child, { jailed });
    void child.ended.then(() => {
      this.#bubblewrapWorks ||= jailed && child.started;
      clearTimeout(this.#all.get(child)?.linger);
      this.#all.delete(child);
    });
    return child;
  }
}

import { ABORTED } from "../protocol/errors.ts";
import { failedReply } from "../protocol/job.ts";
import { DEFAULT_MAX_QUEUE, unavailable } from "./failures.ts";
import { Children, type Commons } from "./host/children.ts";
import { Jail } from "./host/jail.ts";
import { defaultBoundMb, defaultThreads } from "./host/launch.ts";
import { MemoryBound } from "./host/memory-bound.ts";
import { Ticket } from "./host/ticket.ts";
import { Supervisor } from "./supervisor.ts";
import type { PoolSetting, Sandbox, View } from "./types.ts";

/** How long a process is kept with no run in it: one runtime's, and one that several have shared. */
const IDLE_MS = 10_000;
export const SHARED_IDLE_MS = 600_000;
const NO_FOLDER = unavailable("This worker has no root, and the run's workspace is a folder.");

/** The processes of one view, and the sandboxes that use them. */
interface Group {
  supervisor: Supervisor;
  users: number;
  /** Ends a group that several may share, once none does. */
  expiry?: NodeJS.Timeout;
}

export interface PooledSandbox extends Sandbox {
  /** Starts the process ahead of the first run, if there is room for it. */
  warm(): void;
}

/**
 * Sandbox processes under one memory bound. Runtimes share a process only if it can read the same folders for each, and
 * none of those is a workspace: what an escaped guest can read on the disk is then what it was given anyway.
 */
export class SandboxPool {
  isClosed = false;
  readonly #setting: PoolSetting;
  readonly #commons: Commons;
  /** By the folders of a view that may be shared, or by the view itself. */
  readonly #groups = new Map<string | View, Group>();
  readonly #sandboxes = new Set<Sandbox>();

  constructor(setting: PoolSetting) {
    const { threads = defaultThreads(), memoryMb = defaultBoundMb() } = setting;
    this.#setting = setting;
    this.#commons = { threads, jail: new Jail(setting.bubblewrap), bound: new MemoryBound(memoryMb) };
  }

  get memoryMb(): number {
    return this.#commons.bound.memoryMb;
  }

  open(view: View): PooledSandbox {
    const isShareable = view.root === undefined && !this.#setting.processPerRuntime;
    const key = isShareable ? view.folders.toSorted().join("\0") : view;
    const group = this.#join(key, view);
    const { supervisor } = group;
    const tickets = new Set<Ticket>();
    let runtime: string | undefined;
    let closed: Promise<void> | undefined;
    const close = async (): Promise<void> => {
      const replies = Array.from(tickets, ({ reply }) => reply);
      // Last first, so that the end of one does not start another.
      for (const ticket of [...tickets].reverse()) ticket.cancel();
      await Promise.all([this.#leave(key, group), ...replies]);
      if (runtime !== undefined) supervisor.children.forget(runtime);
      this.#sandboxes.delete(sandbox);
    };
    const sandbox: PooledSandbox = {
      run: (job, link) => {
        if (closed || link.signal?.aborted) return Promise.resolve(failedReply(ABORTED));
        if (view.root === undefined && !job.workspace.inMemory) return Promise.resolve(failedReply(NO_FOLDER));
        const ticket = new Ticket(job, link);
        runtime = ticket.runtime;
        tickets.add(ticket);
        supervisor.submit(ticket);
        void ticket.reply.then(() => tickets.delete(ticket));
        return ticket.reply;
      },
      warm: () => {
        if (!this.#commons.bound.isCrowded) supervisor.children.shared();
      },
      diagnose: async () =>
        (await import("./host/diagnose.ts")).diagnose(sandbox, supervisor.children, this.#commons.jail),
      close: () => (closed ??= close()),
    };
    this.#sandboxes.add(sandbox);
    return sandbox;
  }

  /** Ends every run with `ABORTED`, and every process. */
  async close(): Promise<void> {
    this.isClosed = true;
    const closing = Array.from(this.#sandboxes, (sandbox) => sandbox.close());
    await Promise.all([...closing, ...Array.from(this.#groups, ([key, group]) => this.#end(key, group))]);
  }

  #join(key: string | View, view: View): Group {
    const { idleMs, maxQueue = DEFAULT_MAX_QUEUE } = this.#setting;
    let group = this.#groups.get(key);
    if (group) group.supervisor.children.idleMs = idleMs ?? SHARED_IDLE_MS;
    else {
      const children = new Children(view, this.#commons, idleMs ?? IDLE_MS);
      group = { supervisor: new Supervisor(children, this.#commons, maxQueue), users: 0 };
      this.#groups.set(key, group);
    }
    clearTimeout(group.expiry);
    group.users++;
    return group;
  }

  async #leave(key: string | View, group: Group): Promise<void> {
    if (--group.users > 0) return;
    if (typeof key !== "string") return this.#end(key, group);
    group.expiry = setTimeout(() => this.#end(key, group), group.supervisor.children.idleMs).unref();
  }

  #end(key: string | View, group: Group): Promise<void> {
    clearTimeout(group.expiry);
    this.#groups.delete(key);
    return group.supervisor.children.close();
  }
}

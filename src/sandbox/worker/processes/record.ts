import { GUEST_ROOT } from "../../../protocol/changes.ts";
import type { Job } from "../../../protocol/job.ts";
import type { Condition, ExitStatus } from "../../../protocol/process-calls.ts";
import type { GuestProcess } from "../process.ts";
import type { Endpoint } from "./endpoints.ts";
import type { Pipe } from "./pipe.ts";

const MAX_DESCRIPTORS = 2048;
/** Above any number that a guest is likely to hold for a file. */
const FIRST_OWN_DESCRIPTOR = 2 ** 30;

/** What an operating system would know of a process. It has no isolate until its first turn. */
export class ProcessRecord {
  readonly pid: number;
  readonly parent: ProcessRecord | undefined;
  job: Job;
  readonly descriptors = new Map<number, Endpoint>();
  /** The children that have ended, until each is reaped. */
  readonly ended = new Map<number, ExitStatus>();
  readonly handledSignals = new Set<number>();
  readonly pendingSignals = new Set<number>();
  /** The level of each advisory lock that it holds, by inode number. */
  readonly locks = new Map<number, number>();
  /** It is a child, and ended with a status other than 0. */
  hasFailed = false;
  /** It is a shell that has set a trap on a signal or on its exit. */
  hasTrap = false;
  group: number;
  place = { cwd: GUEST_ROOT, umask: 0o022 };
  guest: GuestProcess | undefined;
  /** A process is `stuck` once a task of its was cut short. It stays, as if still busy, until a signal ends it. */
  state: "running" | "stopped" | "stuck" | "ended" = "running";
  /** Its code is on the thread's stack, perhaps under another's. */
  isEntered = false;
  /** When its event loop next has work, by the board's clock. */
  wakeAt = 0;
  /** Set while it has said that it waits on nothing but intervals: the longest of their periods. */
  periodMs: number | undefined;
  /** When the task that it is in must be cut short. */
  cutAt = Number.POSITIVE_INFINITY;
  timeout: { at: number; signal: number } | undefined;
  timedOut = false;
  /** It gets no turn while this pipe, which it wrote to, is full. */
  heldBy: Pipe | undefined;
  /** What it is charged against the run's memory. */
  bytes = 0;
  readonly #watches = new Map<string, { id: number; condition: Condition }>();
  #nextDescriptor = FIRST_OWN_DESCRIPTOR;

  constructor(pid: number, parent: ProcessRecord | undefined, job: Job, descriptors: Endpoint[]) {
    this.pid = pid;
    this.parent = parent;
    this.job = job;
    this.group = parent?.group ?? pid;
    for (const [fd, endpoint] of descriptors.entries()) this.descriptors.set(fd, endpoint);
  }

  endpoint(fd: unknown): Endpoint {
    const endpoint = this.descriptors.get(fd as number);
    if (!endpoint) throw Object.assign(new Error("EBADF: bad file descriptor"), { code: "EBADF" });
    return endpoint;
  }

  open(endpoint: Endpoint): number {
    if (this.descriptors.size >= MAX_DESCRIPTORS) {
      const message = `EMFILE: too many open files. A process may hold ${MAX_DESCRIPTORS} ends of pipes at once.`;
      throw Object.assign(new Error(message), { code: "EMFILE" });
    }
    this.descriptors.set(this.#nextDescriptor, endpoint);
    return this.#nextDescriptor++;
  }

  close(fd: number): void {
    const endpoint = this.descriptors.get(fd);
    this.descriptors.delete(fd);
    if (endpoint && --endpoint.holders === 0) endpoint.close?.();
  }

  get watchCount(): number {
    return this.#watches.size;
  }

  watch(id: number, condition: Condition): void {
    const pipe = condition[0] === "read" ? this.descriptors.get(condition[1])?.incoming : undefined;
    if (pipe) pipe.isWanted = true;
    this.#watches.set(`${condition}`, { id, condition });
  }

  holds([kind, target]: Condition): boolean {
    if (kind === "exit") return this.ended.has(target);
    if (kind === "signal") return this.pendingSignals.size > 0;
    const { incoming, outgoing } = this.descriptors.get(target) ?? {};
    if (!incoming || !outgoing) return true;
    if (kind === "read") return incoming.size > 0 || !incoming.hasWriter;
    return !outgoing.hasReader || (kind === "write" ? !outgoing.isFull : outgoing.isWanted);
  }

  /** When it can next take a turn. */
  readyAt(): number {
    if (this.state !== "running" || this.isEntered || this.heldBy?.isFull) return Number.POSITIVE_INFINITY;
    for (const [key, { id, condition }] of this.#watches) {
      if (!this.holds(condition)) continue;
      this.#watches.delete(key);
      this.guest?.answer(id, { ok: true });
    }
    return this.guest?.events.length ? 0 : this.wakeAt;
  }

  /** Itself, its parent, and so on up. */
  *lineage(): Generator<ProcessRecord> {
    for (let each: ProcessRecord | undefined = this; each; each = each.parent) yield each;
  }
}

import os from "node:os";
import { ABORTED, type Failure, messageOf, SafeworldError } from "../protocol/errors.ts";
import { failedReply, type Job } from "../protocol/job.ts";
import { outOfMemory, timedOut } from "../protocol/limits.ts";
import { DEFAULT_MAX_QUEUE, queuedTooLong, queueFull, unavailable } from "./failures.ts";
import type { Child, Death } from "./host/child.ts";
import { Children } from "./host/children.ts";
import { Lane, type Seat } from "./host/lane.ts";
import { Transcript } from "./host/transcript.ts";
import type { Diagnosis, Link, Sandbox, SandboxOptions } from "./types.ts";

/** All actors together may queue this many times what one may. */
const QUEUE_SHARES = 5;
/** An actor that ends a process twice in this time runs apart from the others, until it has gone as long without. */
const PROBATION_MS = 30_000;

/** A run, from when it is asked for until it has its reply. */
interface Ticket {
  job: Job;
  link: Link;
  /** Attempts that lost their process. */
  losses: number;
  cancelled: boolean;
  /** What the latest attempt printed. */
  output?: Transcript;
  /** Takes the run out of the queue, or out of its process. */
  cancel(): void;
  settle(untrustedReply: unknown): void;
}

/**
 * The embedded sandbox. Runs share one process. When it dies, the run that plainly caused that fails, and each of the
 * others is tried once more in a process of its own, where the blame can only be its own.
 */
export class Supervisor implements Sandbox {
  readonly #children: Children;
  readonly #shared: Lane;
  readonly #solitary = new Lane({ executing: 4, executingPerActor: 2, held: 8, heldPerActor: 6 });
  readonly #maxQueue: number;
  readonly #tickets = new Set<Ticket>();
  readonly #offenders = new Map<string, { offences: number; timer: NodeJS.Timeout }>();
  #closed = false;

  constructor(root: string, options: SandboxOptions = {}) {
    // More threads than cores, so that guests that spin slow the others down but do not stop them.
    const { threads = Math.min(os.availableParallelism() + 2, 16), maxQueue = DEFAULT_MAX_QUEUE, bubblewrap } = options;
    this.#children = new Children(root, threads, bubblewrap);
    if (bubblewrap === "required" && !this.#children.jailed) {
      throw new SafeworldError("SANDBOX_UNAVAILABLE", "Bubblewrap is required, but there is no bwrap on PATH.");
    }
    this.#maxQueue = maxQueue;
    this.#shared = new Lane({
      executing: threads,
      executingPerActor: Math.max(1, threads - 1),
      held: 1024,
      heldPerActor: 512,
    });
  }

  /** Starts the process ahead of the first run. */
  warm(): void {
    this.#children.shared();
  }

  run(job: Job, link: Link): Promise<unknown> {
    const refusal = this.#closed || link.signal?.aborted ? ABORTED : this.#busy(job.actor);
    if (refusal) return Promise.resolve(failedReply(refusal));
    return new Promise((resolve) => {
      const abort = (): void => {
        ticket.cancelled = true;
        ticket.cancel();
      };
      const settle = (reply: unknown): void => {
        link.signal?.removeEventListener("abort", abort);
        this.#tickets.delete(ticket);
        resolve(Object.assign(ticket.cancelled ? failedReply(ABORTED) : Object(reply), ticket.output?.texts));
      };
      const ticket: Ticket = { job, link, losses: 0, cancelled: false, cancel: () => {}, settle };
      link.signal?.addEventListener("abort", abort);
      this.#tickets.add(ticket);
      this.#enqueue(ticket);
    });
  }

  async diagnose(): Promise<Diagnosis> {
    return (await import("./host/diagnose.ts")).diagnose(this, this.#children);
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const ticket of this.#tickets) {
      ticket.cancelled = true;
      ticket.cancel();
    }
    await this.#children.close();
  }

  #busy(actor: string): Failure | undefined {
    const [shared, solitary] = [this.#shared.queue, this.#solitary.queue];
    const own = shared.waiting(actor) + solitary.waiting(actor);
    if (own < this.#maxQueue && shared.size + solitary.size < QUEUE_SHARES * this.#maxQueue) return undefined;
    return queueFull(this.#maxQueue);
  }

  #enqueue(ticket: Ticket): void {
    const { actor, limits, env } = ticket.job;
    const alone = ticket.losses > 0 || (this.#offenders.get(actor)?.offences ?? 0) > 1 || !this.#children.canShare(env);
    let timer: NodeJS.Timeout | undefined;
    const withdraw = (alone ? this.#solitary : this.#shared).join(actor, (seat) => {
      clearTimeout(timer);
      this.#attempt(ticket, seat, alone);
    });
    if (!withdraw) return;
    ticket.cancel = () => {
      clearTimeout(timer);
      withdraw();
      ticket.settle(failedReply(queuedTooLong(limits)));
    };
    timer = setTimeout(ticket.cancel, limits.waitMs);
  }

  #attempt(ticket: Ticket, seat: Seat, alone: boolean): void {
    const onReply = (untrustedReply: unknown): void => {
      ticket.settle(untrustedReply);
      seat.leave();
    };
    try {
      const child = alone ? this.#children.solitary(ticket.job.env) : this.#children.shared();
      const output = new Transcript(ticket.job.limits);
      ticket.output = output;
      const onDeath = (death: Death): void => {
        this.#mourn(ticket, child, death);
        seat.leave();
      };
      ticket.cancel = child.start({
        job: ticket.job,
        answer: ticket.link.attempt(),
        onParked: seat.park,
        onOutput: (untrustedWrites) => output.add(untrustedWrites),
        onReply,
        onDeath,
      });
    } catch (error) {
      queueMicrotask(() => onReply(failedReply(unavailable(messageOf(error)))));
    }
  }

  #mourn(ticket: Ticket, child: Child, death: Death): void {
    const { cause, detail } = death;
    if (cause === "SANDBOX_UNAVAILABLE") {
      if (!ticket.cancelled && this.#children.fallBack(child, detail)) this.#enqueue(ticket);
      else ticket.settle(failedReply(unavailable(`Its process did not start: ${detail}`)));
      return;
    }
    const guilty = death.guilty || ++ticket.losses > 1;
    if (guilty) this.#recordOffence(ticket.job.actor);
    if (guilty || ticket.cancelled) ticket.settle(failedReply(failureOf(death, ticket.job)));
    else this.#enqueue(ticket);
  }

  #recordOffence(actor: string): void {
    const record = this.#offenders.get(actor) ?? {
      offences: 0,
      timer: setTimeout(() => this.#offenders.delete(actor), PROBATION_MS).unref(),
    };
    record.offences++;
    record.timer.refresh();
    this.#offenders.set(actor, record);
  }
}

/** What the process printed stays out of the message: it holds host paths, and the message may reach a model. */
function failureOf({ cause }: Death, { limits }: Job): Failure {
  if (cause === "TIMEOUT") return timedOut(limits);
  if (cause === "MEMORY_LIMIT") return outOfMemory(limits);
  return { code: "SANDBOX_CRASHED", message: "The sandbox process ended twice during this run." };
}

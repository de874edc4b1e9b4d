import { ABORTED, type Failure, messageOf } from "../protocol/errors.ts";
import { failedReply, type Job, type Reply } from "../protocol/job.ts";
import { MB, outOfMemory, timedOut } from "../protocol/limits.ts";
import { lostToBound, pastBound, queuedTooLong, queueFull, unavailable } from "./failures.ts";
import type { Death, Footprint } from "./host/attempt.ts";
import type { Child } from "./host/child.ts";
import type { Children, Commons } from "./host/children.ts";
import { type Applicant, Lane, type Seat } from "./host/lane.ts";
import type { MemoryBound } from "./host/memory-bound.ts";
import { Offenders } from "./host/offenders.ts";
import type { Ticket } from "./host/ticket.ts";
import { EXTRA_THREADS } from "./process/setting.ts";

/** A runtime's actors together may queue this many times what one may. */
const QUEUE_SHARES = 5;
/** A run on a trial seat that takes longer than this goes again, in its turn. */
const TRIAL_MS = 250;
const LEAST_RESERVATION = 8 * MB;
const SOLITARY = { executing: 4, executingPerActor: 2, extra: 0, held: 8, heldPerRuntime: 8, heldPerActor: 6 };

/**
 * Takes runs through the processes of one view. Runs share one process. When it dies, the run that plainly caused that
 * fails, and the others go again in the next. With no plain culprit, or at a second loss, each goes to a process of its
 * own, where the blame can only be its own.
 */
export class Supervisor {
  readonly children: Children;
  readonly #bound: MemoryBound;
  readonly #shared: Lane;
  readonly #solitary: Lane;
  readonly #maxQueue: number;
  readonly #offenders = new Offenders();

  constructor(children: Children, { threads, bound }: Commons, maxQueue: number) {
    this.children = children;
    this.#bound = bound;
    this.#maxQueue = maxQueue;
    const executing = { executing: threads, executingPerActor: Math.max(1, threads - 1) };
    const held = { held: Number.POSITIVE_INFINITY, heldPerRuntime: 1024, heldPerActor: 512 };
    this.#shared = new Lane({ ...executing, ...held, extra: EXTRA_THREADS * threads }, bound);
    this.#solitary = new Lane(SOLITARY, bound);
  }

  submit(ticket: Ticket): void {
    const [shared, solitary] = [this.#shared.queue.waiting(ticket), this.#solitary.queue.waiting(ticket)];
    const isFull =
      shared.ofOwner + solitary.ofOwner >= this.#maxQueue ||
      shared.ofRuntime + solitary.ofRuntime >= QUEUE_SHARES * this.#maxQueue;
    if (isFull) ticket.settle(failedReply(queueFull(this.#maxQueue)));
    else this.#enqueue(ticket);
  }

  #enqueue(ticket: Ticket): void {
    const { runtime, owner, job, reservation } = ticket;
    const isAlone =
      ticket.losses > 0 ||
      ticket.isOversized ||
      this.#offenders.isOnProbation(owner) ||
      !this.children.canShare(job.env);
    const lane = isAlone ? this.#solitary : this.#shared;
    let hasStarted = false;
    let timer: NodeJS.Timeout | undefined;
    const start = (seat: Seat): void => {
      hasStarted = true;
      clearTimeout(timer);
      this.#attempt(ticket, seat, isAlone);
    };
    const applicant: Applicant = { runtime, owner, mayHaveTrial: !ticket.hasHadTrial, start };
    ticket.withdraw = () => {
      clearTimeout(timer);
      lane.queue.delete(applicant);
      ticket.settle(failedReply(queuedTooLong(job.limits)));
    };
    ticket.releaseReservation();
    if (reservation === 0) lane.join(applicant);
    else ticket.releaseReservation = this.#bound.reserve(ticket, reservation, () => lane.join(applicant));
    if (!hasStarted) timer = setTimeout(ticket.withdraw, job.limits.waitMs);
  }

  #attempt(ticket: Ticket, seat: Seat, isAlone: boolean): void {
    const { job, link } = ticket;
    const isTrial = seat.isTrial && !job.lasting && job.limits.timeoutMs > TRIAL_MS;
    ticket.hasHadTrial ||= isTrial;
    const leave = (): void => {
      seat.leave();
      this.#bound.balance();
    };
    try {
      const child = isAlone ? this.children.solitary(job.env) : this.children.shared(job.lasting);
      ticket.withdraw = child.start({
        job: isTrial ? { ...job, isTrial, limits: { ...job.limits, timeoutMs: TRIAL_MS } } : job,
        reserved: ticket.reservation,
        answer: link.attempt(),
        onSlow: seat.slow,
        onParked: job.lasting ? seat.leave : seat.park,
        onOutput: (untrustedWrites) => link.onOutput?.(untrustedWrites),
        onUnheard: () => ticket.settle(failedReply(ABORTED)),
        onReply: (untrustedReply, footprint) => {
          const code = (untrustedReply as Partial<Reply> | undefined)?.error?.code;
          if (footprint.isGivingWay && code === "ABORTED") this.#giveWay(ticket, footprint);
          else if (isTrial && code === "TIMEOUT" && ticket.mayGoAgain) this.#enqueue(ticket);
          else ticket.settle(untrustedReply);
          leave();
        },
        onDeath: (death, footprint) => {
          if (death.cause === "GAVE_WAY") this.#giveWay(ticket, footprint);
          else
            this.#onDeath(ticket, child, { ...death, guilty: death.guilty && !(isTrial && death.cause === "TIMEOUT") });
          leave();
        },
      });
    } catch (error) {
      ticket.settle(failedReply(unavailable(messageOf(error))));
      queueMicrotask(leave);
    }
  }

  /** Each time, the run asks for twice as much, up to its limit. */
  #giveWay(ticket: Ticket, { grown }: Footprint): void {
    const most = ticket.job.limits.memoryMb * MB;
    ticket.isOversized = ticket.reservation >= most;
    ticket.reservation = Math.min(most, Math.ceil(Math.max(LEAST_RESERVATION, 2 * grown, 2 * ticket.reservation)));
    if (ticket.mayGoAgain) this.#enqueue(ticket);
    else ticket.settle(failedReply(lostToBound(this.#bound.memoryMb)));
  }

  #onDeath(ticket: Ticket, child: Child, death: Death): void {
    const { cause, detail } = death;
    if (cause === "SANDBOX_UNAVAILABLE") {
      if (!ticket.isCancelled && this.children.fallBack(child, detail)) this.#enqueue(ticket);
      else ticket.settle(failedReply(unavailable(`Its process did not start: ${detail}`)));
      return;
    }
    if (death.innocent && !ticket.hasBeenBystander) ticket.hasBeenBystander = true;
    else ticket.losses++;
    if (death.guilty || ticket.losses > 1) {
      this.#offenders.record(ticket.owner);
      ticket.settle(
        failedReply(cause === "PAST_BOUND" ? pastBound(this.#bound.memoryMb) : failureOf(death, ticket.job)),
      );
    } else if (ticket.mayGoAgain) this.#enqueue(ticket);
    else ticket.settle(failedReply({ code: "SANDBOX_CRASHED", message: "The sandbox process ended." }));
  }
}

/** What the process printed stays out of the message: it holds host paths, and the message may reach a model. */
function failureOf({ cause }: Death, { limits }: Job): Failure {
  if (cause === "TIMEOUT") return timedOut(limits);
  if (cause === "MEMORY_LIMIT") return outOfMemory(limits);
  return { code: "SANDBOX_CRASHED", message: "The sandbox process ended twice during this run." };
}

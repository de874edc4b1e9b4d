import { ActorCounts } from "../actor-counts.ts";
import type { MemoryBound } from "./memory-bound.ts";
import { type Party, WaitingRoom } from "./waiting-room.ts";

export interface Capacity {
  /** Runs that may execute at once. One that has parked no longer counts. */
  executing: number;
  executingPerActor: number;
  /** How many more may execute while all of those are slow, for actors with nothing executing. */
  extra: number;
  /** Runs that may be under way, parked or not. */
  held: number;
  heldPerRuntime: number;
  heldPerActor: number;
}

/** A run's place in a lane. Its calls may be repeated. */
export interface Seat {
  /** The seat is lent for a moment only, in case that is all that the run needs. */
  readonly isTrial: boolean;
  /** The run has executed for a while, and may go on to its deadline. */
  slow(): void;
  park(): void;
  leave(): void;
}

export interface Applicant extends Party {
  mayHaveTrial: boolean;
  start(seat: Seat): void;
}

const TRIAL_SEATS = 2;

/** Runs, counted by their actor and by their runtime. */
class SeatCounts {
  readonly owners = new ActorCounts();
  readonly runtimes = new ActorCounts();

  count({ owner, runtime }: Party): () => void {
    const uncounts = [this.owners.count(owner), this.runtimes.count(runtime)];
    return () => {
      for (const uncount of uncounts) uncount();
    };
  }
}

/** Starts runs as room comes free. No actor can take all of it, and those that wait take turns. */
export class Lane {
  readonly queue = new WaitingRoom<Applicant>();
  readonly #capacity: Capacity;
  readonly #bound: MemoryBound;
  readonly #executing = new SeatCounts();
  readonly #held = new SeatCounts();
  readonly #slow = new Set<Seat>();
  readonly #trials = new Set<Seat>();

  constructor(capacity: Capacity, bound: MemoryBound) {
    this.#capacity = capacity;
    this.#bound = bound;
  }

  /** The run starts now, or else waits in `queue`. */
  join(applicant: Applicant): void {
    const offer = this.queue.isEmpty && this.#admits() && this.#offer(applicant);
    if (offer) this.#seat(applicant, offer === "trial");
    else {
      this.queue.add(applicant);
      this.#fill();
    }
  }

  readonly #fill = (): void => {
    while (!this.queue.isEmpty && this.#admits()) {
      const next = this.queue.take((applicant) => this.#offer(applicant) !== undefined);
      if (!next) return;
      this.#seat(next, this.#offer(next) === "trial");
    }
  };

  #admits(): boolean {
    const { executing, extra, held } = this.#capacity;
    const seats = this.#slow.size < executing ? executing : executing + extra;
    return this.#executing.owners.total < seats && this.#held.owners.total < held && this.#bound.admits(this.#fill);
  }

  /**
   * Those that hold several threads cannot keep another waiting. But a deadline is in wall time, so each further run
   * that executes shortens them all: once as many actors execute as there are threads, a newcomer gets only a trial.
   */
  #offer({ owner, runtime, mayHaveTrial }: Applicant): "seat" | "trial" | undefined {
    const { executing, executingPerActor, heldPerActor, heldPerRuntime } = this.#capacity;
    const { owners, runtimes } = this.#executing;
    if (this.#held.owners.of(owner) >= heldPerActor || this.#held.runtimes.of(runtime) >= heldPerRuntime) return;
    if (owners.total < executing) return owners.of(owner) < executingPerActor ? "seat" : undefined;
    if (owners.of(owner) > 0) return;
    if ((runtimes.of(runtime) > 0 ? owners : runtimes).size < executing) return "seat";
    return mayHaveTrial && this.#trials.size < TRIAL_SEATS ? "trial" : undefined;
  }

  #seat(applicant: Applicant, isTrial: boolean): void {
    const stopExecuting = this.#executing.count(applicant);
    const stopHolding = this.#held.count(applicant);
    let isExecuting = true;
    const seat: Seat = {
      isTrial,
      slow: () => {
        if (isExecuting) this.#slow.add(seat);
        this.#fill();
      },
      park: () => {
        isExecuting = false;
        stopExecuting();
        this.#slow.delete(seat);
        this.#trials.delete(seat);
        this.#fill();
      },
      leave: () => {
        stopHolding();
        seat.park();
      },
    };
    if (isTrial) this.#trials.add(seat);
    applicant.start(seat);
  }
}

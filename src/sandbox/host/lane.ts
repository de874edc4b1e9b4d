import { ActorCounts } from "../actor-counts.ts";
import { FairQueue } from "../fair-queue.ts";

export interface Capacity {
  /** Runs that may execute at once. One that has parked no longer counts. */
  executing: number;
  executingPerActor: number;
  /** Runs that may be under way, parked or not. */
  held: number;
  heldPerActor: number;
}

/** A run's place in a lane. Both calls may be repeated. */
export interface Seat {
  park(): void;
  leave(): void;
}

export type Starter = (seat: Seat) => void;

/** Starts runs as room comes free. No actor can take all of it, and those that wait take turns. */
export class Lane {
  readonly queue = new FairQueue<{ actor: string; start: Starter }>();
  readonly #capacity: Capacity;
  readonly #executing = new ActorCounts();
  readonly #held = new ActorCounts();

  constructor(capacity: Capacity) {
    this.#capacity = capacity;
  }

  /** Starts the run now, or else queues it and returns a way to take it out again. */
  join(actor: string, start: Starter): (() => void) | undefined {
    if (this.#hasRoom() && this.#mayGo(actor)) return void this.#seat(actor, start);
    const waiting = { actor, start };
    this.queue.add(actor, waiting);
    return () => this.queue.delete(actor, waiting);
  }

  #hasRoom(): boolean {
    return this.#executing.total < this.#capacity.executing && this.#held.total < this.#capacity.held;
  }

  #mayGo(actor: string): boolean {
    const { executingPerActor, heldPerActor } = this.#capacity;
    return this.#executing.of(actor) < executingPerActor && this.#held.of(actor) < heldPerActor;
  }

  #seat(actor: string, start: Starter): void {
    const stopExecuting = this.#executing.count(actor);
    const stopHolding = this.#held.count(actor);
    const park = (): void => {
      stopExecuting();
      this.#fill();
    };
    const leave = (): void => {
      stopHolding();
      park();
    };
    start({ park, leave });
  }

  #fill(): void {
    while (this.#hasRoom()) {
      const next = this.queue.take((actor) => this.#mayGo(actor));
      if (!next) return;
      this.#seat(next.actor, next.start);
    }
  }
}

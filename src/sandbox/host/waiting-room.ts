import { FairQueue } from "../fair-queue.ts";

/** Whose a run is. `owner` names the actor together with its runtime. */
export interface Party {
  runtime: string;
  owner: string;
}

/** Runtimes take turns, and a runtime's actors take turns at its turn, so more actors gain a runtime nothing. */
export class WaitingRoom<Item extends Party> {
  /** The runtime whose turn is next comes first. */
  readonly #queues = new Map<string, FairQueue<Item>>();

  get isEmpty(): boolean {
    return this.#queues.size === 0;
  }

  waiting({ runtime, owner }: Party): { ofRuntime: number; ofOwner: number } {
    const queue = this.#queues.get(runtime);
    return { ofRuntime: queue?.size ?? 0, ofOwner: queue?.waiting(owner) ?? 0 };
  }

  add(item: Item): void {
    const queue = this.#queues.get(item.runtime) ?? new FairQueue();
    this.#queues.set(item.runtime, queue);
    queue.add(item.owner, item);
  }

  delete(item: Item): void {
    const queue = this.#queues.get(item.runtime);
    queue?.delete(item.owner, item);
    if (queue?.size === 0) this.#queues.delete(item.runtime);
  }

  take(mayGo: (item: Item) => boolean): Item | undefined {
    for (const [runtime, queue] of this.#queues) {
      const item = queue.take(mayGo);
      if (!item) continue;
      this.#queues.delete(runtime);
      if (queue.size > 0) this.#queues.set(runtime, queue);
      return item;
    }
    return undefined;
  }
}

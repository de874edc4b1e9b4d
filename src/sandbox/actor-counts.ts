export class ActorCounts {
  readonly #byActor = new Map<string, number>();
  total = 0;

  /** How many actors have a count. */
  get size(): number {
    return this.#byActor.size;
  }

  of(actor: string): number {
    return this.#byActor.get(actor) ?? 0;
  }

  /** Returns a way to take it back, once. */
  count(actor: string): () => void {
    let counted = true;
    this.#add(actor, 1);
    return () => {
      if (counted) this.#add(actor, -1);
      counted = false;
    };
  }

  #add(actor: string, amount: number): void {
    const count = this.of(actor) + amount;
    this.total += amount;
    if (count === 0) this.#byActor.delete(actor);
    else this.#byActor.set(actor, count);
  }
}

/** Waiting items, from which actors take turns. */
export class FairQueue<Item> {
  /** The actor whose turn is next comes first. */
  readonly #lines = new Map<string, Set<Item>>();
  size = 0;

  waiting(actor: string): number {
    return this.#lines.get(actor)?.size ?? 0;
  }

  add(actor: string, item: Item): void {
    this.#lines.set(actor, (this.#lines.get(actor) ?? new Set<Item>()).add(item));
    this.size++;
  }

  delete(actor: string, item: Item): void {
    const line = this.#lines.get(actor);
    if (!line?.delete(item)) return;
    this.size--;
    if (line.size === 0) this.#lines.delete(actor);
  }

  /** The first of the actors' oldest items that may go. Its actor moves to the back. */
  take(mayGo: (item: Item) => boolean): Item | undefined {
    for (const [actor, line] of this.#lines) {
      const item = line.values().next().value as Item;
      if (!mayGo(item)) continue;
      this.#lines.delete(actor);
      this.#lines.set(actor, line);
      this.delete(actor, item);
      return item;
    }
    return undefined;
  }
}

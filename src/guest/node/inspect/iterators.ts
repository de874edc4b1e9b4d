import { sourceOf } from "../../kernel.ts";

export interface Preview {
  /** What the iterator has yet to give. */
  items: unknown[];
  areEntries: boolean;
}

/**
 * Looks into a Map's or a Set's iterator, if its collection is known. That uses it up, so it is then led on by a new
 * iterator from the same place, which sees later changes to the collection as it would have.
 */
export function preview(iterator: Iterator<unknown>): Preview | undefined {
  const source = sourceOf(iterator);
  if (!source) return undefined;
  const [collection, method] = source;
  const items = [...(iterator as IterableIterator<unknown>)];
  // In Node, too, to print an iterator that has nothing left finishes it.
  if (items.length > 0) {
    const { prototype } = collection instanceof Map ? Map : Set;
    const successor = (prototype as Set<unknown>)[method].call(collection);
    for (let given = Reflect.get(prototype, "size", collection) - items.length; given > 0; given--) successor.next();
    Object.defineProperty(iterator, "next", { value: () => successor.next(), configurable: true, writable: true });
  }
  return { items, areEntries: method === "entries" };
}

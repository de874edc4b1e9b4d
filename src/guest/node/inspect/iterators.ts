import type { Collection, IteratorSource } from "../../kernel/insides.ts";
import { hooks, load, sourceOf } from "../../kernel.ts";

/**
 * Printing a Map's or a Set's iterator uses it up, so its `next` is replaced by that of a new iterator at the same place.
 * A loop that was already reading it still calls V8's `next`, and would end early. To detect that, V8's iterator is left
 * one step short of `done`. If it is later found done, such a loop took that step, and the run fails.
 */

export interface Preview {
  /** What the iterator has yet to give. */
  items: unknown[];
  areEntries: boolean;
}

type Items = IterableIterator<unknown>;

const END = Symbol();
/** How many unstarted iterators wait to be checked. Each keeps its collection alive, and few are ever read. */
const MAX_UNSTARTED = 100;
const CUT_SHORT =
  "Printing an iterator of a Map or a Set took its items from a loop that was reading it. Print the collection, or copy the iterator to an array first.";

const successors = new WeakMap<object, Items>();
/** The iterators that were printed, by whether they had given an item by then. */
const started: Items[] = [];
const unstarted: Items[] = [];

/** Looks into an iterator, if its collection is known. */
export function preview(iterator: object): Preview | undefined {
  const source = sourceOf(iterator);
  if (!source) return undefined;
  const [collection, method] = source;
  const earlier = successors.get(iterator);
  const items = earlier ? [...earlier] : (readToEnd(iterator as Items) ?? []);
  // In Node, too, to print an iterator that has nothing left finishes it.
  if (items.length === 0 && !earlier) stepOf(iterator as Items);
  if (items.length > 0) {
    const given = Reflect.get(prototypeOf(collection), "size", collection) - items.length;
    const successor = prototypeOf(collection)[method].call(collection);
    for (let left = given; left > 0; left--) successor.next();
    successors.set(iterator, successor);
    if (!earlier) takeOver(iterator as Items, given > 0);
  }
  return { items, areEntries: method === "entries" };
}

/** Reads with V8's `next` up to a temporary last item, so it never reaches `done`. Undefined if the iterator had finished. */
function readToEnd(iterator: Items): unknown[] | undefined {
  const [collection, method] = sourceOf(iterator) as IteratorSource;
  const items: unknown[] = [];
  Reflect.apply(collection instanceof Map ? Map.prototype.set : Set.prototype.add, collection, [END, END]);
  try {
    for (let step = stepOf(iterator); !step.done; step = stepOf(iterator)) {
      if ((method === "entries" ? (step.value as unknown[])[0] : step.value) === END) return items;
      items.push(step.value);
    }
    return undefined;
  } finally {
    prototypeOf(collection).delete.call(collection, END);
  }
}

function takeOver(iterator: Items, hasStarted: boolean): void {
  const next = (): unknown => successors.get(iterator)?.next();
  Object.defineProperty(iterator, "next", { value: next, configurable: true, writable: true });
  (hasStarted ? started : unstarted).push(iterator);
  if (unstarted.length > MAX_UNSTARTED) failIfCutShort(unstarted.splice(0, 1));
  // It is `process` that runs the hook.
  load("node/process");
  hooks.beforeEnd = () => failIfCutShort(started.splice(0).concat(unstarted.splice(0)));
}

function failIfCutShort(iterators: Items[]): void {
  if (!iterators.every(readToEnd)) load("kernel/crash").report(new Error(CUT_SHORT), 1);
}

function stepOf(iterator: Items): IteratorResult<unknown> {
  return Object.getPrototypeOf(iterator).next.call(iterator);
}

function prototypeOf(collection: Collection): Set<unknown> {
  return (collection instanceof Map ? Map : Set).prototype as Set<unknown>;
}

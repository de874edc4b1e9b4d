/**
 * To print an iterator or a proxy without disturbing it, one must know what it stands for. JavaScript cannot ask, so
 * that is recorded as they are made.
 */

export type Collection = Map<unknown, unknown> | Set<unknown>;
export type IteratorSource = [collection: Collection, method: "keys" | "values" | "entries"];

/** A subclass's private fields go on the object that is given, where no script can see them. */
class Given {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: it is what puts the fields on that object
    return object;
  }
}

class Marked extends Given {
  readonly #collection: Collection;
  readonly #method: IteratorSource[1];

  constructor(iterator: object, collection: Collection, method: IteratorSource[1]) {
    super(iterator);
    this.#collection = collection;
    this.#method = method;
  }

  static sourceOf(iterator: object): IteratorSource | undefined {
    return #collection in iterator ? [iterator.#collection, iterator.#method] : undefined;
  }
}

export const { sourceOf } = Marked;

export const proxied = new WeakMap<object, [target: object, handler: object]>();

export function recordInsides(): void {
  markIterators();
  globalThis.Proxy = new Proxy(Proxy, {
    construct(Original, [target, handler]): object {
      const proxy = new Original(target, handler);
      proxied.set(proxy, [target, handler]);
      return proxy;
    },
  });
}

/** `Symbol.iterator` is left alone: to replace it would cost every `for…of` and spread V8's fast path. */
function markIterators(): void {
  for (const { prototype } of [Map, Set]) {
    const { keys, values, entries } = prototype as Map<unknown, unknown>;
    const marking = {
      keys(this: Collection): object {
        return new Marked(keys.call(this), this, "keys");
      },
      values(this: Collection): object {
        return new Marked(values.call(this), this, "values");
      },
      entries(this: Collection): object {
        return new Marked(entries.call(this), this, "entries");
      },
    };
    Object.assign(prototype, marking, keys === values && { keys: marking.values });
  }
}

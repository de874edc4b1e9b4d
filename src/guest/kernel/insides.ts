import { Extensible } from "./extensible.ts";
import { disguise } from "./natives.ts";

/**
 * To print an iterator or a proxy without disturbing it, one must know what it stands for. JavaScript cannot ask, so
 * that is recorded as they are made.
 */

export type Collection = Map<unknown, unknown> | Set<unknown>;
export type IteratorSource = [collection: Collection, method: "keys" | "values" | "entries"];

class Marked extends Extensible {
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

/** Both are `null` once a proxy is revoked. */
export const proxied = new WeakMap<object, [target: object | null, handler: object | null]>();

export function recordInsides(): void {
  markIterators();
  const { revocable } = Proxy;
  const recording: Pick<ProxyConstructor, "revocable"> = {
    revocable(target, handler) {
      const { proxy, revoke } = revocable(target, handler);
      proxied.set(proxy, [target, handler]);
      return {
        proxy,
        revoke(): void {
          proxied.set(proxy, [null, null]);
          revoke();
        },
      };
    },
  };
  Proxy.revocable = disguise(recording.revocable, revocable);
  const construct = (Original: ProxyConstructor, [target, handler]: [object, object]): object => {
    const proxy = new Original(target, handler);
    proxied.set(proxy, [target, handler]);
    return proxy;
  };
  globalThis.Proxy = disguise(new Proxy(Proxy, { construct }), Proxy);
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
    disguise(marking.keys, keys);
    disguise(marking.values, values);
    disguise(marking.entries, entries);
    Object.assign(prototype, marking, keys === values && { keys: marking.values });
  }
}

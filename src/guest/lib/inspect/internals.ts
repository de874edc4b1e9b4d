import { nonIndexKeys } from "../../node/shared/keys.ts";

/** What Node's inspector asks of V8. The build puts these in place of node-inspect-extracted's blanks. */

const ONLY_ENUMERABLE = 2;

export function getOwnNonIndexProperties(list: ArrayLike<unknown>, filter: number): PropertyKey[] {
  return nonIndexKeys(list).filter(
    (key) => filter !== ONLY_ENUMERABLE || Object.prototype.propertyIsEnumerable.call(list, key),
  );
}

/** JavaScript cannot look into an iterator without using it up, so this leaves it with the same items to give. */
export function previewEntries(source: object, tellPairs?: boolean): unknown[] {
  if (source instanceof WeakMap || source instanceof WeakSet) return [];
  const items = [...(source as Iterable<unknown>)];
  const replay = items.values();
  Object.defineProperty(source, "next", { value: () => replay.next(), configurable: true, writable: true });
  const arePairs = items.length > 0 && items.every((item) => Array.isArray(item) && item.length === 2);
  const entries = arePairs ? items.flat() : items.slice();
  return tellPairs ? [entries, arePairs] : entries;
}

/** Finding an array's other keys means listing every index, so a longer one is taken to have none. */
const MOST_LISTED = 100_000;
const MOST_ITEMS = 2 ** 32 - 1;

export const isIndex = (key: PropertyKey): boolean => typeof key === "string" && /^(0|[1-9]\d*)$/.test(key);

export function nonIndexKeys(list: ArrayLike<unknown>): PropertyKey[] {
  if (list.length > MOST_LISTED) return [];
  const keys = Reflect.ownKeys(list);
  return keys.slice(keys.findLastIndex((key) => isIndex(key) && Number(key) < MOST_ITEMS) + 1);
}

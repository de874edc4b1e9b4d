/** Finding a list's other keys means making a string of every index, which takes some 70 MB for this many. */
export const MOST_LISTED = 1_000_000;
const MOST_ITEMS = 2 ** 32 - 1;
const SAMPLES = 100;

export const isIndex = (key: PropertyKey): boolean => typeof key === "string" && /^(0|[1-9]\d*)$/.test(key);

/** Holes cost nothing to list, so a long array is sampled for them. */
function isTooLong(list: ArrayLike<unknown>): boolean {
  if (list.length <= MOST_LISTED) return false;
  const step = list.length / SAMPLES;
  const samples = Array.from({ length: SAMPLES }, (_, at) => Math.floor((at + 0.5) * step));
  return Math.round(samples.filter((index) => index in list).length * step) > MOST_LISTED;
}

/** Undefined if the list has too many items to find them. */
export function nonIndexKeys(list: ArrayLike<unknown>): PropertyKey[] | undefined {
  if (isTooLong(list)) return undefined;
  const keys = Reflect.ownKeys(list);
  return keys.slice(keys.findLastIndex((key) => isIndex(key) && Number(key) < MOST_ITEMS) + 1);
}

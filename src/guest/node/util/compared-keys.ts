import types from "node:util/types";
import { host } from "../../kernel.ts";
import { MOST_LISTED, nonIndexKeys } from "../shared/keys.ts";

const MB = 2 ** 20;
/** A list of a typed array's values takes up to eight times its bytes, and may take half of `memoryMb`. */
const MEMORY_SHARE = 1 / 16;
/** V8 makes no list of twice as many items. */
const MOST_COUNTED_MB = 64;

let mostMb: number | undefined;
let hasWarned = false;

/** An object's own keys, without the indices of a list. Those that are not enumerable may be left out. */
export function comparedKeys(owner: object): PropertyKey[] {
  const isTyped = types.isTypedArray(owner);
  if (!isTyped && !Array.isArray(owner)) return Reflect.ownKeys(owner);
  if (isTyped && !hasNamedProperties(owner)) return Object.getOwnPropertySymbols(owner);
  const keys = nonIndexKeys(owner);
  if (keys) return keys;
  throw new RangeError(
    `An array of over ${MOST_LISTED} items cannot be compared in the sandbox, as its named properties take too much memory to find. Compare it in slices.`,
  );
}

/** `Object.values` makes no string of an index, so it is ten times as fast as any way to list the keys. */
function hasNamedProperties(list: NodeJS.TypedArray): boolean {
  mostMb ??= Math.min(host("run", "setting").memoryMb * MEMORY_SHARE, MOST_COUNTED_MB);
  if (list.byteLength <= mostMb * MB) return Object.values(list).length !== list.length;
  // So large an array hardly ever has named properties, and throwing would fail valid comparisons.
  if (!hasWarned) {
    const notice = `Typed arrays of over ${mostMb} MB are compared without their named properties, which take too much memory to find in the sandbox.\n`;
    host("run", "write", 2, notice);
  }
  hasWarned = true;
  return false;
}

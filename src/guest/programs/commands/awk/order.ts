import { compareBytes, fromText, refuse } from "../../system.ts";
import { NumericText, settled, type Table, toNumber, UNSET, type Value } from "./values.ts";

const BUCKET_COUNTS = [13, 127, 1021, 8191, 131_071, 1_048_573, 8_388_593];
const isIndex = (key: string): boolean => /^(0|[1-9]\d{0,9})$/.test(key) && Number(key) < 2 ** 31;

/**
 * The order in which gawk's `for (key in table)` goes, which many one-liners print in. An array whose first key is a
 * whole number holds those apart, in rising order. Other keys are in a hash table, each chain newest first.
 */
function gawkOrder(table: Table): string[] {
  const keys = [...table.keys()];
  if (!isIndex(keys[0] ?? "")) return hashOrder(keys);
  const indexes = keys.filter(isIndex).sort((a, b) => Number(a) - Number(b));
  return hashOrder(keys.filter((key) => !isIndex(key))).concat(indexes);
}

function hashOrder(keys: string[]): string[] {
  let entries = keys.map((key) => ({ key, hash: sdbm(fromText(key)) }));
  for (const count of BUCKET_COUNTS) {
    const held = entries.slice(0, 3 * count - 1).reverse();
    entries = held.sort((a, b) => (a.hash % count) - (b.hash % count)).concat(entries.slice(held.length));
    if (held.length === entries.length) break;
  }
  return entries.map(({ key }) => key);
}

function sdbm(bytes: string): number {
  let hash = 0;
  for (let at = 0; at < bytes.length; at++)
    hash = (Math.imul(hash, 65_599) + ((bytes.charCodeAt(at) << 24) >> 24)) >>> 0;
  return hash;
}

/** By one of the orders of `PROCINFO["sorted_in"]`, such as "@val_num_desc". */
export function sortedKeys(table: Table, order: string, text: (value: Value) => string): string[] {
  if (order === "" || order === "@unsorted") return gawkOrder(table);
  const [, part, manner, direction] =
    /^@(ind|val)_(str|num|type)_(asc|desc)$/.exec(order) ?? refuse(`awk: the order "${fromText(order)}"`);
  const entries = Array.from(table, ([key, held]) => {
    const value = part === "ind" ? key : manner === "type" ? settled(held) : held;
    if (value instanceof Map) return { key, rank: 2, number: 0, text: "" };
    const isNumber = typeof value === "number" || (value instanceof NumericText && value !== UNSET);
    const number = manner === "num" || (manner === "type" && isNumber) ? toNumber(value) : 0;
    // `text` would turn a loop's integer key into a string, which a numeric sort does not.
    const tieBreak = manner === "num" && value instanceof NumericText ? value.text : text(value);
    return { key, rank: manner === "type" && !isNumber ? 1 : 0, number, text: tieBreak };
  });
  entries.sort(
    (a, b) => a.rank - b.rank || a.number - b.number || compareBytes(a.text, b.text) || compareBytes(a.key, b.key),
  );
  return (direction === "desc" ? entries.reverse() : entries).map(({ key }) => key);
}

import {
  examine,
  FieldText,
  IntegerKey,
  NumericText,
  originsOf,
  settled,
  type Table,
  toNumber,
  UNSET,
  type Value,
} from "./values.ts";

/**
 * In gawk 5.2, whether a key of `for (key in table)` compares as a number depends on its history:
 *
 * - An integer in an array whose first key was one is a number, until it is compared or taken as a string.
 * - Input that made an element before anything had examined it is still that input.
 * - Any other key is a string.
 *
 * Tracking this slows every field and subscript, so it is on only where key-uses.ts finds that it could change a result.
 */

const INTEGER = /^(?:0|-?[1-9]\d*)$/;

const isSmallInteger = (key: string): boolean => INTEGER.test(key) && Number(key) === (Number(key) | 0);

export type Use = "read" | "write" | "in" | "delete";

/** Gives the key for `subscript`, and records what this use does to its type and to the array's. */
export function noteKey(table: Table, subscript: Value, use: Use, text: (value: Value) => string): string {
  const key = subscript instanceof NumericText ? subscript.text : text(subscript);
  const creates = use === "read" || use === "write";
  if (subscript instanceof IntegerKey && (use === "read" || use === "delete") && !table.has(key)) settled(subscript);
  if (table.size === 0 && !creates) return key;
  let origins = table.size > 0 ? originsOf.get(table) : undefined;
  if (!origins) {
    const [first = key] = table.keys();
    origins = { isOfIntegers: isSmallInteger(first), hasOthers: false, inputs: new Map() };
    originsOf.set(table, origins);
  }
  const isAsString = !origins.isOfIntegers || (use === "in" && origins.hasOthers && !table.has(key));
  if (subscript instanceof IntegerKey && isAsString) settled(subscript);
  if (subscript instanceof NumericText && (origins.isOfIntegers || table.size === 0) && INTEGER.test(key))
    examine(subscript);
  if (!creates || table.has(key)) return key;
  origins.hasOthers ||= !isSmallInteger(key);
  if (isFreshInput(subscript)) origins.inputs.set(key, kept(subscript));
  else origins.inputs.delete(key);
  return key;
}

/** The value that an assignment stores: a field is copied, so that a later use of the field does not examine it. */
export function kept<Given extends Value>(value: Given): Given | NumericText {
  if (!(value instanceof FieldText)) return value;
  const copy = new NumericText(value.text, value.number);
  return value.isExamined ? examine(copy) : copy;
}

function isFreshInput(value: Value): value is NumericText {
  return value instanceof NumericText && value !== UNSET && !value.isExamined;
}

/** `keys` are those of `table`, in `order`. To sort them as strings makes them strings. */
export function typedKeys(table: Table, keys: string[], order: string): Value[] {
  const [first = ""] = table.keys();
  const { isOfIntegers = isSmallInteger(first), inputs = undefined } = originsOf.get(table) ?? {};
  const hasIntegers = isOfIntegers && !/^@ind_(?:str|type)/.test(order);
  // gawk keeps negative and non-integer keys in a second array, whose own first key decides their type.
  const firstApart = table.keys().find((key) => key.startsWith("-") || !isSmallInteger(key)) ?? "";
  const hasNegatives = first.startsWith("-") || isSmallInteger(firstApart);
  const isByNumber = order.startsWith("@ind_num");
  // Keys of the same number are sorted as strings.
  const tied = new Set(isByNumber ? keys.filter((key) => !isSmallInteger(key)).map(toNumber) : []);
  return keys.map((key) => {
    const input = inputs?.get(key);
    if (input) return isByNumber ? examine(input) : input;
    const isNumber = hasIntegers && isSmallInteger(key) && (hasNegatives || !key.startsWith("-"));
    return isNumber && !tied.has(Number(key)) ? new IntegerKey(key, Number(key)) : key;
  });
}

/** The two sides of a comparison. A key counts as a number only beside what is already one. */
export function comparable(left: Value, right: Value): [Value, Value] {
  if (left === right && isFreshInput(left)) return [left.number, left.number];
  const areNumbers = isNumber(left) && isNumber(right);
  const sides: [Value, Value] = [settled(left), settled(right)];
  return areNumbers ? [left, right] : sides;
}

function isNumber(value: Value): boolean {
  if (value instanceof IntegerKey) return !value.isString;
  return typeof value === "number" || (value instanceof NumericText && value !== UNSET && value.isExamined);
}

import { bytesOf } from "../shared/bytes.ts";
import { errors } from "../shared/checks.ts";
import { bytesAt, c, lending, textAt } from "./engine.ts";

const [INTEGER, FLOAT, TEXT, BLOB] = [1, 2, 3, 4];
/** SQLite makes its own copy. */
const TRANSIENT = -1;

/** A column of a statement's row, or an argument of a function. */
export function readValue(kind: "column" | "value", place: number[], readBigInts: boolean): unknown {
  const from = READERS[kind];
  switch (from.type(...place)) {
    case INTEGER:
      return integer(from.int64(...place), readBigInts);
    case FLOAT:
      return from.double(...place);
    case TEXT:
      return textAt(from.text(...place), from.bytes(...place));
    case BLOB:
      return bytesAt(from.blob(...place), from.bytes(...place));
    default:
      return null;
  }
}

const readerOf = (kind: "column" | "value") => ({
  type: c[`${kind}_type`],
  int64: c[`${kind}_int64`],
  double: c[`${kind}_double`],
  text: c[`${kind}_text`],
  blob: c[`${kind}_blob`],
  bytes: c[`${kind}_bytes`],
});
const READERS = { column: readerOf("column"), value: readerOf("value") };

function integer(value: bigint, readBigInts: boolean): number | bigint {
  if (readBigInts) return value;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  const message = `Value is too large to be represented as a JavaScript number: ${value}`;
  throw errors().coded(RangeError, "ERR_OUT_OF_RANGE", message);
}

/** Binds a parameter, or gives a function's result. Gives SQLite's code, or false for a value of another type. */
export function writeValue(kind: "bind" | "result", place: number[], value: unknown): number | false {
  if (value === null) return c[`${kind}_null`](...place);
  if (typeof value === "number") return c[`${kind}_double`](...place, value);
  if (typeof value === "string")
    return lending(value, (at, length) => c[`${kind}_text`](...place, at, length, TRANSIENT));
  if (ArrayBuffer.isView(value)) {
    const bytes = bytesOf(value);
    return lending(bytes, (at, length) => c[`${kind}_blob`](...place, at, length, TRANSIENT));
  }
  if (typeof value !== "bigint") return false;
  if (BigInt.asIntN(64, value) === value) return c[`${kind}_int64`](...place, value);
  throw errors().coded(TypeError, "ERR_INVALID_ARG_VALUE", "BigInt value is too large to bind.");
}

/** V8's wire format for structured clones, as far as Node's `v8.serialize` uses it. Each tag is one character. */

export const HEADER = [0xff, 15];

export const TAG = {
  padding: "\0",
  undefined: "_",
  null: "0",
  true: "T",
  false: "F",
  int32: "I",
  uint32: "U",
  double: "N",
  bigint: "Z",
  latin1: '"',
  utf16: "c",
  utf8: "S",
  reference: "^",
  object: "o",
  objectEnd: "{",
  denseArray: "A",
  denseArrayEnd: "$",
  hole: "-",
  sparseArray: "a",
  sparseArrayEnd: "@",
  date: "D",
  boxedTrue: "y",
  boxedFalse: "x",
  boxedNumber: "n",
  boxedBigint: "z",
  boxedString: "s",
  regExp: "R",
  map: ";",
  mapEnd: ":",
  set: "'",
  setEnd: ",",
  arrayBuffer: "B",
  view: "\\",
  error: "r",
} as const;

/** The tags inside an error. */
export const ERROR_TAG = { message: "m", stack: "s", cause: "c", end: "." } as const;
export const ERROR_KINDS: Record<string, ErrorConstructor> = {
  E: EvalError,
  R: RangeError,
  F: ReferenceError,
  S: SyntaxError,
  T: TypeError,
  U: URIError,
};

/** By their bits. */
export const REGEXP_FLAGS = "gimyusldv";

/** By the number that Node gives each. */
export const VIEWS = `Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array Float32Array
  Float64Array DataView Buffer BigInt64Array BigUint64Array Float16Array`.split(/\s+/);

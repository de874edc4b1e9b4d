import { bytesOf, isBytes } from "../shared/bytes.ts";
import { checkInteger, checkNonNegative, checkString, errors } from "../shared/checks.ts";
import type { Inspect } from "../shared/show.ts";
import { INSPECT } from "../shared/symbols.ts";
import { Bytes, checkBytes, compare, outOfBounds } from "./create.ts";
import { decode, encode, encodeInto, encodingOf, findEncoding } from "./encodings.ts";

const plain = Uint8Array.prototype;
let shownBytes = 50;
export const settings = {
  get INSPECT_MAX_BYTES(): number {
    return shownBytes;
  },
  set INSPECT_MAX_BYTES(count: number) {
    shownBytes = checkNonNegative(count, "INSPECT_MAX_BYTES");
  },
};

function indexIn(length: number, index: unknown): number {
  const whole = Math.trunc(Number(index)) || 0;
  return whole < 0 ? Math.max(length + whole, 0) : Math.min(whole, length);
}

function subarray(this: Uint8Array, start?: number, end: number = this.length): Bytes {
  const from = indexIn(this.length, start);
  return new Bytes(this.buffer as ArrayBuffer, this.byteOffset + from, Math.max(indexIn(this.length, end) - from, 0));
}

function search(bytes: Uint8Array, step: 1 | -1, value: unknown, offset: unknown, encoding: unknown): number {
  if (typeof offset === "string") return search(bytes, step, value, undefined, offset);
  const find = step === 1 ? plain.indexOf : plain.lastIndexOf;
  let at = Math.trunc(Number(offset));
  if (Number.isNaN(at)) at = step === 1 ? 0 : bytes.length;
  if (typeof value === "number") return find.call(bytes, value & 255, at);
  if (typeof value !== "string" && !isBytes(value)) {
    throw errors().wrongType("value", "one of type number or string or an instance of Buffer or Uint8Array", value);
  }
  let needle = typeof value === "string" ? encode(value, encodingOf(encoding)) : value;
  if (needle.length === 0) return indexIn(bytes.length, at);
  // UTF-16 is searched in whole code units.
  const unit = findEncoding(encoding) === "utf16le" ? 2 : 1;
  if (unit === 2) {
    if (needle.length < 2) return -1;
    needle = needle.subarray(0, needle.length - (needle.length % 2));
    if (at > 0 && at < bytes.length) at -= at % 2;
  }
  const first = needle[0] as number;
  for (at = find.call(bytes, first, at); at !== -1; at = at + step < 0 ? -1 : find.call(bytes, first, at + step)) {
    let matched = 1;
    while (matched < needle.length && bytes[at + matched] === needle[matched]) matched++;
    if (matched === needle.length && at % unit === 0) return at;
  }
  return -1;
}

function swap(bytes: Uint8Array, size: number): Uint8Array {
  if (bytes.length % size !== 0) {
    throw errors().coded(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${size * 8}-bits`);
  }
  for (let at = 0; at < bytes.length; at += size) bytes.subarray(at, at + size).reverse();
  return bytes;
}

function position(value: unknown, name: string): number {
  const whole = Math.floor(Number(value)) || 0;
  if (whole < 0) throw errors().outOfRange(name, ">= 0", whole);
  return whole;
}

function toText(this: Uint8Array, encoding?: unknown, start = 0, end: number = this.length): string {
  const whole = start === 0 && end === this.length;
  const bytes = whole ? this : subarray.call(this, Math.max(start, 0), Math.max(end, 0));
  return bytes.length === 0 ? "" : decode(bytes, encodingOf(encoding));
}

export const methods: ThisType<Buffer> & Record<PropertyKey, unknown> = {
  subarray,
  slice: subarray,
  toString: toText,
  toLocaleString: toText,
  toJSON(): object {
    return { type: "Buffer", data: Array.from(this) };
  },
  write(text: unknown, offset: unknown = 0, length?: unknown, encoding?: unknown): number {
    if (typeof text !== "string") throw errors().coded(TypeError, "ERR_INVALID_ARG_TYPE", "argument must be a string");
    if (typeof offset === "string" && length === undefined) return this.write(text, 0, this.length, offset as "utf8");
    if (typeof length === "string") return this.write(text, offset as number, this.length, length as "utf8");
    const start = checkInteger(offset, "offset", 0, this.length);
    const size = checkInteger(length ?? this.length, "length", 0, this.length);
    return encodeInto(text, encodingOf(encoding || "utf8"), subarray.call(this, start, start + size));
  },
  fill(this: Buffer, value: unknown, offset: unknown = 0, end: unknown = this.length, encoding?: unknown): Uint8Array {
    if (typeof value === "string" && typeof offset === "string")
      return this.fill(value, 0, this.length, offset as "utf8");
    if (typeof value === "string" && typeof end === "string") {
      return this.fill(value, offset as number, this.length, end as "utf8");
    }
    const target = subarray.call(this, checkInteger(offset, "offset"), checkInteger(end, "end", 0, this.length));
    if ((typeof value !== "string" || value === "") && !ArrayBuffer.isView(value)) {
      plain.fill.call(target, Number(value));
      return this;
    }
    if (typeof value === "string" && encoding !== undefined && encoding !== null) checkString(encoding, "encoding");
    const pattern = typeof value === "string" ? encode(value, encodingOf(encoding ?? "utf8")) : bytesOf(value);
    if (pattern.length === 0 && target.length > 0) throw errors().wrongValue("value", value);
    target.set(pattern.subarray(0, target.length));
    for (let filled = pattern.length; filled < target.length; filled *= 2) target.copyWithin(filled, 0, filled);
    return this;
  },
  copy(this: Buffer, target: ArrayBufferView, targetStart = 0, sourceStart = 0, sourceEnd = this.length): number {
    const into = ArrayBuffer.isView(target) ? bytesOf(target) : checkBytes(target, "target");
    const to = position(targetStart, "targetStart");
    const from = checkInteger(Math.floor(sourceStart) || 0, "sourceStart", 0, this.length);
    const size = Math.min(position(sourceEnd, "sourceEnd") - from, this.length - from, into.length - to);
    if (size <= 0) return 0;
    into.set(subarray.call(this, from, from + size), to);
    return size;
  },
  equals(other: unknown): boolean {
    return checkBytes(other, "otherBuffer").length === this.length && compare(this, other as Uint8Array) === 0;
  },
  compare(
    this: Buffer,
    target: Uint8Array,
    targetStart = 0,
    targetEnd?: number,
    sourceStart = 0,
    sourceEnd = this.length,
  ): number {
    const { length } = checkBytes(target, "target");
    const theirs = target.subarray(
      checkInteger(targetStart, "targetStart"),
      checkInteger(targetEnd === undefined ? length : targetEnd, "targetEnd", 0, length),
    );
    const start = checkInteger(sourceStart, "sourceStart");
    return compare(subarray.call(this, start, checkInteger(sourceEnd, "sourceEnd", 0, this.length)), theirs);
  },
  indexOf(value: unknown, offset?: unknown, encoding?: unknown): number {
    return search(this, 1, value, offset, encoding);
  },
  lastIndexOf(value: unknown, offset?: unknown, encoding?: unknown): number {
    return search(this, -1, value, offset, encoding);
  },
  includes(value: unknown, offset?: unknown, encoding?: unknown): boolean {
    return search(this, 1, value, offset, encoding) !== -1;
  },
  swap16(): Uint8Array {
    return swap(this, 2);
  },
  swap32(): Uint8Array {
    return swap(this, 4);
  },
  swap64(): Uint8Array {
    return swap(this, 8);
  },
  [INSPECT](_depth?: number, options?: object, inspect?: Inspect): string {
    const more = this.length - settings.INSPECT_MAX_BYTES;
    const parts = [toText.call(this, "hex", 0, settings.INSPECT_MAX_BYTES).replace(/(..)(?!$)/g, "$1 ")];
    if (more > 0) parts[0] += ` ... ${more} more byte${more > 1 ? "s" : ""}`;
    // Listing the keys of a large buffer would list every index.
    const extras = inspect && more < 1000 ? Object.entries(this).slice(this.length) : [];
    for (const [name, value] of extras) parts.push(`${name}: ${inspect?.(value, { ...options })}`);
    return `<${this.constructor.name} ${parts.filter(Boolean).join(", ")}>`;
  },
};
methods.inspect = methods[INSPECT];

// Undocumented, but packages call them for speed.
for (const name of ["utf8", "ucs2", "latin1", "ascii", "hex", "base64", "base64url"] as const) {
  methods[`${name}Slice`] = function (this: Buffer, start?: number, end?: number): string {
    return toText.call(this, name, start, end);
  };
  methods[`${name}Write`] = function (this: Buffer, text: string, offset = 0, length = this.length - offset): number {
    if (offset < 0 || offset > this.length) throw outOfBounds("offset");
    const mustFit = name === "utf8" || name === "latin1" || name === "ascii";
    if (length < 0 || (mustFit && length > this.length - offset)) throw outOfBounds("length");
    return this.write(text, offset, Math.min(length, this.length), name);
  };
}

import { bytesOf, isBinary, isBytes } from "../shared/bytes.ts";
import { checkArray, checkInteger, checkNumber, errors } from "../shared/checks.ts";
import { byteLength, encode, encodingOf, findEncoding } from "./encodings.ts";

/** A real subclass is many times cheaper to make than an array whose prototype is then swapped. */
export class Bytes extends Uint8Array {}

const SOURCES = "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";

export function checkBytes(value: unknown, name: string): Uint8Array {
  if (isBytes(value)) return value;
  throw errors().wrongType(name, "an instance of Buffer or Uint8Array", value);
}

function allocUnsafe(size: unknown): Bytes {
  checkNumber(size, "size");
  if (!(size >= 0 && size <= Number.MAX_SAFE_INTEGER)) {
    throw errors().outOfRange("size", `>= 0 && <= ${Number.MAX_SAFE_INTEGER}`, size);
  }
  return new Bytes(size);
}

export function outOfBounds(name?: string): Error {
  const message = name ? `"${name}" is outside of buffer bounds` : "Attempt to access memory outside buffer bounds";
  return errors().coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", message);
}

function viewOf(buffer: ArrayBuffer, offset: unknown, length: unknown): Bytes {
  const start = Number(offset) || 0;
  if (start > buffer.byteLength) throw outOfBounds("offset");
  const size = length === undefined ? undefined : Math.max(Number(length) || 0, 0);
  if (size !== undefined && start + size > buffer.byteLength) throw outOfBounds("length");
  return new Bytes(buffer, start, size);
}

function isMemory(value: unknown): value is ArrayBuffer {
  if (ArrayBuffer.isView(value) || !isBinary(value)) return false;
  try {
    return value.byteLength >= 0;
  } catch {
    // It only inherits from ArrayBuffer.
    return false;
  }
}

export function from(value: unknown, encodingOrOffset?: unknown, length?: unknown): Bytes {
  if (typeof value === "string") {
    const bytes = encode(value, encodingOf((typeof encodingOrOffset === "string" && encodingOrOffset) || "utf8"));
    return new Bytes(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length);
  }
  if (isMemory(value)) return viewOf(value, encodingOrOffset, length);
  if (typeof value === "object" && value !== null) {
    const source = value as {
      length?: unknown;
      buffer?: unknown;
      type?: unknown;
      data?: unknown;
      [Symbol.toPrimitive]?(h: string): unknown;
    };
    const inner: unknown = source.valueOf?.();
    if (inner && inner !== value && (typeof inner === "string" || typeof inner === "object")) {
      return from(inner, encodingOrOffset, length);
    }
    if (ArrayBuffer.isView(value) || Array.isArray(value)) return new Bytes(value as number[]);
    if (source.length !== undefined || isBinary(source.buffer))
      return new Bytes(typeof source.length === "number" ? (value as number[]) : []);
    if (source.type === "Buffer" && Array.isArray(source.data)) return new Bytes(source.data);
    const primitive = source[Symbol.toPrimitive]?.("string");
    if (typeof primitive === "string") return from(primitive, encodingOrOffset);
  }
  throw errors().wrongType("first argument", SOURCES, value);
}

/** How far two long runs of bytes agree, four at a step. */
function sameWords(a: Uint8Array, b: Uint8Array, length: number): number {
  const mine = new DataView(a.buffer, a.byteOffset);
  const theirs = new DataView(b.buffer, b.byteOffset);
  let at = 0;
  while (at + 4 <= length && mine.getInt32(at, true) === theirs.getInt32(at, true)) at += 4;
  return at;
}

export function compare(a: Uint8Array, b: Uint8Array): number {
  const shared = Math.min(a.length, b.length);
  let at = shared > 256 ? sameWords(a, b, shared) : 0;
  while (at < shared && a[at] === b[at]) at++;
  return Math.sign(at < shared ? (a[at] as number) - (b[at] as number) : a.length - b.length);
}

export const statics = {
  poolSize: 8192,
  from,
  of: (...items: number[]): Bytes => new Bytes(items),
  allocUnsafe,
  allocUnsafeSlow: allocUnsafe,
  alloc(size: unknown, fill?: string, encoding?: BufferEncoding): Bytes {
    const bytes = allocUnsafe(size) as Buffer<ArrayBuffer>;
    return fill === undefined || bytes.length === 0 ? bytes : bytes.fill(fill, 0, bytes.length, encoding);
  },
  copyBytesFrom(view: Uint8Array, offset = 0, length = view?.length): Bytes {
    if (!ArrayBuffer.isView(view)) throw errors().wrongType("view", "an instance of TypedArray", view);
    return new Bytes(bytesOf(view.subarray(checkInteger(offset, "offset"), offset + checkInteger(length, "length"))));
  },
  isBuffer: (value: unknown): boolean => value instanceof Bytes,
  isEncoding: (name: unknown): boolean => findEncoding(name) !== undefined,
  compare: (a: unknown, b: unknown): number => compare(checkBytes(a, "buf1"), checkBytes(b, "buf2")),
  byteLength(value: unknown, encoding?: unknown): number {
    if (typeof value === "string") return byteLength(value, findEncoding(encoding) ?? "utf8");
    if (isBinary(value)) return value.byteLength;
    throw errors().wrongType("string", "of type string or an instance of Buffer or ArrayBuffer", value);
  },
  concat(list: Uint8Array[], length?: number): Bytes {
    checkArray(list, "list");
    if (list.length === 0) return new Bytes(0);
    let total = 0;
    for (const [index, part] of list.entries()) {
      total += (part instanceof Uint8Array ? part : checkBytes(part, `list[${index}]`)).length;
    }
    const whole = new Bytes(length === undefined ? total : checkInteger(length, "length"));
    let at = 0;
    for (const part of list) {
      const fitting = at + part.length > whole.length ? part.subarray(0, whole.length - at) : part;
      whole.set(fitting, at);
      at += fitting.length;
    }
    return whole;
  },
};

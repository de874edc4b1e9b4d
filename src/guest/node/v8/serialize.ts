import { Buffer } from "node:buffer";
import types from "node:util/types";
import { bytesOf } from "../shared/bytes.ts";
import { ERROR_KINDS, ERROR_TAG, HEADER, REGEXP_FLAGS, TAG, VIEWS } from "./format.ts";

const UNCLONABLE =
  /^\[object (Weak(Map|Set|Ref)|Promise|Symbol|SharedArrayBuffer|KeyObject|(Async)?Generator|.* Iterator)\]$/;
const INDEX = /^(?:0|[1-9]\d{0,8})$/;

class Writer {
  #bytes = Buffer.alloc(256);
  #length = 0;
  readonly #ids = new Map<object, number>();

  get written(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  raw(bytes: ArrayLike<number>): void {
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  value(value: unknown): void {
    if (typeof value === "string") this.#string(value);
    else if (typeof value === "number") this.#number(value);
    else if (typeof value === "bigint") this.#bigint(TAG.bigint, value);
    else if (typeof value === "function" || typeof value === "symbol") refuse(String(value));
    else if (typeof value !== "object" || value === null)
      this.#tag(TAG[`${value}` as "undefined" | "null" | "true" | "false"]);
    else if (this.#ids.has(value)) this.#tag(TAG.reference, this.#ids.get(value) as number);
    else this.#object(value);
  }

  #reserve(more: number): void {
    if (this.#length + more > this.#bytes.length)
      this.#bytes = Buffer.concat([this.written], 2 * (this.#length + more));
  }

  #tag(tag: string, ...numbers: number[]): void {
    this.raw([tag.charCodeAt(0), ...numbers.flatMap(varint)]);
  }

  #double(tag: string, value: number): void {
    this.#tag(tag);
    this.raw(new Uint8Array(Float64Array.of(value).buffer));
  }

  #number(value: number): void {
    if (Object.is(value | 0, value)) this.#tag(TAG.int32, ((value << 1) ^ (value >> 31)) >>> 0);
    else this.#double(TAG.double, value);
  }

  #bigint(tag: string, value: bigint): void {
    const digits = value === 0n ? "" : (value < 0n ? -value : value).toString(16);
    const bytes = Buffer.from(digits.padStart(Math.ceil(digits.length / 16) * 16, "0"), "hex").reverse();
    this.#tag(tag, bytes.length * 2 + Number(value < 0n));
    this.raw(bytes);
  }

  #string(text: string): void {
    const isWide = /[\u0100-\uffff]/.test(text);
    const bytes = Buffer.from(text, isWide ? "utf16le" : "latin1");
    // Wide characters start at an even offset.
    if (isWide && (this.#length + varint(bytes.length).length) % 2 === 0) this.#tag(TAG.padding);
    this.#tag(isWide ? TAG.utf16 : TAG.latin1, bytes.length);
    this.raw(bytes);
  }

  #object(value: object): void {
    this.#ids.set(value, this.#ids.size);
    if (types.isProxy(value) || UNCLONABLE.test(Object.prototype.toString.call(value))) {
      refuse(`#<${value.constructor?.name ?? "Object"}>`);
    } else if (Array.isArray(value)) this.#array(value);
    else if (Object.getPrototypeOf(value) === Object.prototype || !this.#builtIn(value)) {
      this.#tag(TAG.object);
      this.#tag(TAG.objectEnd, this.#properties(value, Object.keys(value)));
    }
  }

  #builtIn(value: object): boolean {
    if (types.isDate(value)) this.#double(TAG.date, value.getTime());
    else if (types.isMap(value)) this.#items(TAG.map, [...value].flat(), TAG.mapEnd);
    else if (types.isSet(value)) this.#items(TAG.set, [...value], TAG.setEnd);
    else if (types.isBoxedPrimitive(value)) this.#boxed(value.valueOf());
    else if (types.isNativeError(value)) this.#error(value);
    else if (types.isRegExp(value)) {
      this.#tag(TAG.regExp);
      this.#string(value.source);
      this.raw(varint([...value.flags].reduce((bits, flag) => bits | (1 << REGEXP_FLAGS.indexOf(flag)), 0)));
    } else if (types.isArrayBuffer(value)) {
      this.#tag(TAG.arrayBuffer, value.byteLength);
      this.raw(new Uint8Array(value));
    } else if (ArrayBuffer.isView(value)) {
      const kind = Buffer.isBuffer(value) ? "Buffer" : Reflect.get(value, Symbol.toStringTag);
      this.#tag(TAG.view, VIEWS.indexOf(kind), value.byteLength);
      this.raw(bytesOf(value));
    } else return false;
    return true;
  }

  #array(array: unknown[]): void {
    const { length } = array;
    const keys = Object.keys(array);
    const isDense = length === 0 || keys[length - 1] === `${length - 1}`;
    this.#tag(isDense ? TAG.denseArray : TAG.sparseArray, length);
    if (isDense) for (let index = 0; index < length; index++) this.value(array[index]);
    const count = this.#properties(array, isDense ? keys.slice(length) : keys);
    this.#tag(isDense ? TAG.denseArrayEnd : TAG.sparseArrayEnd, count, length);
  }

  #properties(owner: object, keys: string[]): number {
    for (const key of keys) {
      this.value(INDEX.test(key) ? Number(key) : key);
      this.value(Reflect.get(owner, key));
    }
    return keys.length;
  }

  #items(start: string, items: unknown[], end: string): void {
    this.#tag(start);
    for (const item of items) this.value(item);
    this.#tag(end, items.length);
  }

  #boxed(value: unknown): void {
    if (typeof value === "number") this.#double(TAG.boxedNumber, value);
    else if (typeof value === "bigint") this.#bigint(TAG.boxedBigint, value);
    else if (typeof value === "boolean") this.#tag(value ? TAG.boxedTrue : TAG.boxedFalse);
    else {
      this.#tag(TAG.boxedString);
      this.value(value);
    }
  }

  #error(error: Error): void {
    const kind = Object.keys(ERROR_KINDS).find((tag) => ERROR_KINDS[tag]?.name === error.name);
    this.#tag(TAG.error);
    if (kind) this.#tag(kind);
    for (const part of ["message", "stack", "cause"] as const) {
      if (part === "stack" ? typeof error.stack !== "string" : !Object.hasOwn(error, part)) continue;
      this.#tag(ERROR_TAG[part]);
      this.value(part === "cause" ? error.cause : `${error[part]}`);
    }
    this.#tag(ERROR_TAG.end);
  }
}

function varint(value: number): number[] {
  return value < 128 ? [value] : [128 | (value % 128), ...varint(Math.floor(value / 128))];
}

function refuse(shown: string): never {
  throw new Error(`${shown} could not be cloned.`);
}

export function serialize(value: unknown): Buffer {
  const writer = new Writer();
  writer.raw(HEADER);
  writer.value(value);
  return writer.written;
}

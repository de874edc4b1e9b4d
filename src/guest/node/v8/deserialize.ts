import { Buffer } from "node:buffer";
import { errors } from "../shared/checks.ts";
import { ERROR_KINDS, ERROR_TAG, HEADER, REGEXP_FLAGS, TAG, VIEWS } from "./format.ts";

const FIELD = { writable: true, configurable: true };

/** It reads in the guest, so that V8's own reader never meets bytes that a guest made up. */
class Reader {
  readonly #bytes: Buffer;
  #at = HEADER.length;
  readonly #objects: unknown[] = [];

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  value(): unknown {
    const tag = this.#tag();
    switch (tag) {
      case TAG.undefined:
        return undefined;
      case TAG.null:
        return null;
      case TAG.true:
      case TAG.false:
        return tag === TAG.true;
      case TAG.int32: {
        const zigzag = this.#varint();
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
      case TAG.uint32:
        return this.#varint();
      case TAG.double:
        return this.#double();
      case TAG.bigint:
        return this.#bigint();
      case TAG.latin1:
      case TAG.utf16:
      case TAG.utf8:
        return this.#take(this.#varint()).toString(
          tag === TAG.utf8 ? "utf8" : tag === TAG.utf16 ? "utf16le" : "latin1",
        );
      case TAG.reference:
        return this.#objects[this.#varint()] ?? damaged();
      default:
        return this.#container(tag) ?? this.#keep(this.#leaf(tag));
    }
  }

  /** It is kept before its contents are read, which may refer to it. */
  #container(tag: string): object | undefined {
    if (tag === TAG.object) return this.#properties(this.#keep({}), TAG.objectEnd, 1);
    if (tag === TAG.sparseArray) return this.#properties(this.#keep(new Array(this.#varint())), TAG.sparseArrayEnd, 2);
    if (tag === TAG.denseArray) {
      const array = this.#keep<unknown[]>([]);
      for (let left = this.#varint(); left > 0; left--) {
        if (this.#isAt(TAG.hole)) array.length++;
        else array.push(this.value());
      }
      return this.#properties(array, TAG.denseArrayEnd, 2);
    }
    if (tag === TAG.error) return this.#error();
    if (tag !== TAG.map && tag !== TAG.set) return undefined;
    const collection = this.#keep(tag === TAG.map ? new Map() : new Set());
    while (!this.#isAt(tag === TAG.map ? TAG.mapEnd : TAG.setEnd)) {
      if (collection instanceof Map) collection.set(this.value(), this.value());
      else collection.add(this.value());
    }
    this.#varint();
    return collection;
  }

  #leaf(tag: string): object {
    if (tag === TAG.date) return new Date(this.#double());
    if (tag === TAG.boxedTrue || tag === TAG.boxedFalse) return Object(tag === TAG.boxedTrue);
    if (tag === TAG.boxedNumber) return Object(this.#double());
    if (tag === TAG.boxedBigint) return Object(this.#bigint());
    if (tag === TAG.boxedString) return Object(this.value());
    if (tag === TAG.arrayBuffer) return new Uint8Array(this.#take(this.#varint())).buffer;
    if (tag === TAG.regExp) {
      const [source, bits] = [this.value() as string, this.#varint()];
      return new RegExp(source, [...REGEXP_FLAGS].filter((_, bit) => bits & (1 << bit)).join(""));
    }
    const kind = (tag === TAG.view && VIEWS[this.#varint()]) || damaged();
    const { buffer } = new Uint8Array(this.#take(this.#varint()));
    return kind === "Buffer" ? Buffer.from(buffer) : Reflect.construct(Reflect.get(globalThis, kind), [buffer]);
  }

  /** `counts` is how many numbers follow the end. */
  #properties(owner: object, end: string, counts: number): object {
    while (!this.#isAt(end)) {
      Object.defineProperty(owner, this.value() as string, { value: this.value(), enumerable: true, ...FIELD });
    }
    for (let left = counts; left > 0; left--) this.#varint();
    return owner;
  }

  #error(): Error {
    const [, Kind = Error] = Object.entries(ERROR_KINDS).find(([tag]) => this.#isAt(tag)) ?? [];
    const error = this.#keep(Object.assign(new Kind(), { stack: undefined }));
    while (!this.#isAt(ERROR_TAG.end)) {
      const [part] = Object.entries(ERROR_TAG).find(([, tag]) => this.#isAt(tag)) ?? damaged();
      Object.defineProperty(error, part, { value: this.value(), ...FIELD });
    }
    return error;
  }

  #keep<Kept>(object: Kept): Kept {
    this.#objects.push(object);
    return object;
  }

  #tag(): string {
    while (this.#bytes[this.#at] === 0) this.#at++;
    return String.fromCharCode(this.#bytes[this.#at++] ?? damaged());
  }

  /** Takes the next tag, if it is this one. */
  #isAt(tag: string): boolean {
    if (this.#tag() === tag) return true;
    this.#at--;
    return false;
  }

  #take(length: number): Buffer {
    this.#at += length;
    return this.#at <= this.#bytes.length ? this.#bytes.subarray(this.#at - length, this.#at) : damaged();
  }

  #varint(): number {
    const byte = this.#bytes[this.#at++] ?? damaged();
    return byte < 128 ? byte : byte - 128 + 128 * this.#varint();
  }

  #double(): number {
    return this.#take(8).readDoubleLE();
  }

  #bigint(): bigint {
    const field = this.#varint();
    const size = BigInt(
      `0x0${Buffer.from(this.#take(field >>> 1))
        .reverse()
        .toString("hex")}`,
    );
    return field & 1 ? -size : size;
  }
}

function damaged(): never {
  throw new Error("Unable to deserialize cloned data.");
}

export function deserialize(data: ArrayBufferView): unknown {
  if (!ArrayBuffer.isView(data)) {
    throw errors().coded(TypeError, "ERR_INVALID_ARG_TYPE", "buffer must be a TypedArray or a DataView");
  }
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  if (HEADER.every((byte, at) => bytes[at] === byte)) return new Reader(bytes).value();
  throw new Error("Unable to deserialize cloned data due to invalid or unsupported version.");
}

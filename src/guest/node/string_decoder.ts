import { load } from "../kernel.ts";
import { decode, type Encoding, encodingOf, unfinishedUtf8 } from "./buffer/encodings.ts";
import { bytesOf } from "./shared/bytes.ts";
import { errors } from "./shared/checks.ts";

const HELD = Symbol("held bytes");

interface Decoder {
  encoding: Encoding;
  [HELD]: Uint8Array;
  write(data: unknown): string;
}

/** How many bytes at the end must wait for more. */
function unfinished(bytes: Uint8Array, encoding: Encoding, heldCount: number): number {
  if (encoding === "utf8") return unfinishedUtf8(bytes);
  if (encoding === "base64" || encoding === "base64url") return bytes.length % 3;
  if (encoding !== "utf16le") return 0;
  const odd = bytes.length % 2;
  const endsInHighSurrogate = ((bytes[bytes.length - odd - 1] ?? 0) & 0xfc) === 0xd8;
  // As in Node, a surrogate before an odd byte waits only if it was already waiting.
  return odd + (endsInHighSurrogate && (!odd || (bytes.length === 3 && heldCount >= 2)) ? 2 : 0);
}

/** A function and not a class, because old packages extend it with `StringDecoder.call(this)`. */
function StringDecoder(this: Decoder, encoding?: unknown): void {
  this.encoding = encodingOf(encoding || "utf8");
  this[HELD] = new Uint8Array();
}

Object.assign(StringDecoder.prototype, {
  write(this: Decoder, data: unknown): string {
    if (typeof data === "string") return data;
    if (!ArrayBuffer.isView(data)) {
      throw errors().wrongType("buf", "an instance of Buffer, TypedArray, or DataView", data);
    }
    const held = this[HELD];
    if (!held) throw errors().wrongThis("StringDecoder");
    let bytes = bytesOf(data);
    if (held.length > 0) {
      bytes = new Uint8Array(held.length + data.byteLength);
      bytes.set(held);
      bytes.set(bytesOf(data), held.length);
    }
    const end = bytes.length - unfinished(bytes, this.encoding, held.length);
    this[HELD] = bytes.slice(end);
    return decode(bytes.subarray(0, end), this.encoding);
  },
  text(this: Decoder, data: Uint8Array, offset: number): string {
    this[HELD] = new Uint8Array();
    return this.write(data.subarray(offset));
  },
  end(this: Decoder, data?: unknown): string {
    const text = (data === undefined ? "" : this.write(data)) + decode(this[HELD], this.encoding);
    this[HELD] = new Uint8Array();
    return text;
  },
});

/** The length of the character, or group of base64, that the held bytes begin. */
function heldTotal({ [HELD]: held, encoding }: Decoder): number {
  if (held.length === 0) return 0;
  if (encoding === "utf8") return Math.clz32(~((held[0] as number) << 24));
  return encoding !== "utf16le" ? 3 : held.length === 1 ? 2 : 4;
}

const legacyFields = {
  lastChar: (decoder: Decoder): Buffer =>
    load<typeof import("node:buffer")>("node/buffer").Buffer.concat([decoder[HELD]], 4),
  lastNeed: (decoder: Decoder): number => heldTotal(decoder) - decoder[HELD].length,
  lastTotal: heldTotal,
};
for (const [name, read] of Object.entries(legacyFields)) {
  Object.defineProperty(StringDecoder.prototype, name, {
    get(this: Decoder): unknown {
      return read(this);
    },
    configurable: true,
  });
}

export default { StringDecoder };

import { load } from "../kernel.ts";
import { Bytes, from, statics } from "./buffer/create.ts";
import { decode, encode, encodingOf } from "./buffer/encodings.ts";
import { methods, settings } from "./buffer/methods.ts";
import { numbers } from "./buffer/numbers.ts";
import { bytesOf } from "./shared/bytes.ts";
import { errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { keepNames } from "./shared/show.ts";

// The browser's `buffer` package converts text in JavaScript, lacks base64url and has other errors than Node's.

function Buffer(value: unknown, encodingOrOffset?: unknown, length?: unknown): Bytes {
  return typeof value === "number" ? statics.alloc(value) : from(value, encodingOrOffset, length);
}
keepNames({ Buffer });

Buffer.prototype = Object.assign(Bytes.prototype, { constructor: Buffer }, methods, numbers);
Object.assign(Buffer, statics);
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });

function invalidCharacter(message = "Invalid character"): Error {
  return new (load("web/dom-exception").DOMException)(message, "InvalidCharacterError");
}

function btoa(data: unknown): string {
  if (/[^\0-\xff]/.test(`${data}`)) throw invalidCharacter();
  return decode(encode(`${data}`, "latin1"), "base64");
}

function atob(data: unknown): string {
  const padded = `${data}`.replace(/[\t\n\f\r ]/g, "");
  const digits = padded.length % 4 === 0 ? padded.replace(/==?$/, "") : padded;
  if (/[^A-Za-z0-9+/]/.test(digits)) throw invalidCharacter();
  if (digits.length % 4 === 1) throw invalidCharacter("The string to be decoded is not correctly encoded.");
  return decode(encode(digits, "base64"), "latin1");
}

function isUtf8(data: ArrayBufferView | ArrayBuffer): boolean {
  const bytes = bytesOf(data);
  return statics.compare(bytes, encode(decode(bytes, "utf8"), "utf8")) === 0;
}

function transcode(source: Uint8Array, fromName: string, toName: string): Bytes {
  const to = encodingOf(toName);
  const text = decode(source, encodingOf(fromName));
  const lacking = to === "ascii" ? /[^\0-\x7f]/gu : to === "latin1" ? /[^\0-\xff]/gu : undefined;
  return from(lacking ? text.replace(lacking, "?") : text, to);
}

const constants = { MAX_LENGTH: Number.MAX_SAFE_INTEGER, MAX_STRING_LENGTH: 536_870_888 };
const blobs = (): Units["web/blob"] => load("web/blob");

export default withLazy(
  Object.assign(settings, {
    Buffer,
    SlowBuffer: function SlowBuffer(size: number): Bytes {
      return statics.alloc(size);
    },
    constants,
    kMaxLength: constants.MAX_LENGTH,
    kStringMaxLength: constants.MAX_STRING_LENGTH,
    atob,
    btoa,
    isUtf8,
    isAscii: (data: ArrayBufferView | ArrayBuffer): boolean => bytesOf(data).every((byte) => byte < 128),
    transcode,
    resolveObjectURL(): never {
      throw errors().unavailable("buffer.resolveObjectURL", "Pass the Blob itself.");
    },
  }),
  { Blob: () => blobs().Blob, File: () => blobs().File },
);

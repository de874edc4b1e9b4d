import { load } from "../kernel.ts";
import { Bytes, from, statics } from "./buffer/create.ts";
import { decode, encode, encodingOf } from "./buffer/encodings.ts";
import { methods, settings } from "./buffer/methods.ts";
import { numbers } from "./buffer/numbers.ts";
import { bytesOf, isBinary } from "./shared/bytes.ts";
import { errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { keepNames } from "./shared/show.ts";
import { warn } from "./shared/warnings.ts";

// The browser's `buffer` package converts text in JavaScript, lacks base64url and has other errors than Node's.

/** A look at the stack is slow, and an old package may make millions of buffers. */
let looksLeft = 100;

/** The warning is for the script's author, who cannot mend a package. */
function warnOfConstructor(): void {
  const [caller] = load<typeof import("node:util")>("node/util").getCallSites(1);
  if (/[/\\]node_modules[/\\]/.test(caller?.scriptName ?? "")) return;
  looksLeft = 0;
  const advice = "Please use the Buffer.alloc(), Buffer.allocUnsafe(), or Buffer.from() methods instead.";
  warn(`Buffer() is deprecated due to security and usability issues. ${advice}`, "DEP0005");
}

function Buffer(value: unknown, encodingOrOffset?: unknown, length?: unknown): Bytes {
  if (looksLeft-- > 0) warnOfConstructor();
  if (typeof value !== "number") return from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === "string") throw errors().wrongType("string", "of type string", value);
  return statics.alloc(value);
}
keepNames({ Buffer });

Buffer.prototype = Object.assign(Bytes.prototype, { constructor: Buffer }, methods, numbers);
Object.defineProperties(Buffer.prototype, {
  parent: { get: aliasOf("buffer"), enumerable: true },
  offset: { get: aliasOf("byteOffset"), enumerable: true },
});
Object.assign(Buffer, statics);
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });

function aliasOf(name: "buffer" | "byteOffset"): () => unknown {
  return function (this: unknown) {
    return this instanceof Bytes ? this[name] : undefined;
  };
}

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

function textBytes(data: unknown): Uint8Array {
  if (!isBinary(data)) throw errors().wrongType("input", "an instance of ArrayBuffer, Buffer, or TypedArray", data);
  if (((ArrayBuffer.isView(data) ? data.buffer : data) as ArrayBuffer).detached) {
    throw errors().coded(Error, "ERR_INVALID_STATE", "Cannot validate on a detached buffer");
  }
  return bytesOf(data);
}

function isUtf8(data: unknown): boolean {
  const bytes = textBytes(data);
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
      warn("SlowBuffer() is deprecated. Please use Buffer.allocUnsafeSlow()", "DEP0030");
      return statics.alloc(size);
    },
    constants,
    kMaxLength: constants.MAX_LENGTH,
    kStringMaxLength: constants.MAX_STRING_LENGTH,
    atob,
    btoa,
    isUtf8,
    isAscii: (data: unknown): boolean => textBytes(data).every((byte) => byte < 128),
    transcode,
    resolveObjectURL: (url: unknown): object | undefined => load("web/url").objectUrls.get(`${url}`),
  }),
  { Blob: () => blobs().Blob, File: () => blobs().File },
);

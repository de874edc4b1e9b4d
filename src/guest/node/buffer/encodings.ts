import { host } from "../../kernel.ts";
import { tight } from "../shared/bytes.ts";
import { errors } from "../shared/checks.ts";

/** Buffer's encodings. The worker converts, except for short text, where the call would cost more than the work. */

export type Encoding = "utf8" | "utf16le" | "latin1" | "ascii" | "hex" | "base64" | "base64url";

const SHORT = 128;
const HEX = "0123456789abcdef";
const NAMES: Record<string, Encoding | undefined> = Object.setPrototypeOf(
  {
    utf8: "utf8",
    "utf-8": "utf8",
    utf16le: "utf16le",
    "utf-16le": "utf16le",
    ucs2: "utf16le",
    "ucs-2": "utf16le",
    latin1: "latin1",
    binary: "latin1",
    ascii: "ascii",
    hex: "hex",
    base64: "base64",
    base64url: "base64url",
  },
  null,
);

export function findEncoding(name: unknown): Encoding | undefined {
  return typeof name === "string" ? (NAMES[name] ?? NAMES[name.toLowerCase()]) : undefined;
}

export function encodingOf(name: unknown = "utf8"): Encoding {
  const encoding = findEncoding(typeof name === "object" ? `${name}` : name);
  if (!encoding) throw errors().coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
  return encoding;
}

const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);

/** A character for each byte of short text. The language's URI functions hold a native UTF-8 coder. */
function encodeShort(text: string, encoding: Encoding): string | undefined {
  if (text.length > SHORT) return undefined;
  if (encoding === "latin1" || encoding === "ascii") return text;
  if (encoding !== "utf8") return undefined;
  return isAscii(text) ? text : unescape(encodeURIComponent(text.toWellFormed()));
}

function decodeShort(bytes: Uint8Array, encoding: Encoding): string | undefined {
  if (bytes.length > SHORT) return undefined;
  if (encoding === "hex") return bytes.reduce((text, byte) => text + HEX[byte >> 4] + HEX[byte & 15], "");
  if (encoding !== "utf8" && encoding !== "latin1" && encoding !== "ascii") return undefined;
  const text: string = Reflect.apply(String.fromCharCode, undefined, bytes);
  if (encoding === "latin1" || isAscii(text)) return text;
  try {
    return encoding === "utf8" ? decodeURIComponent(escape(text)) : undefined;
  } catch {
    // The worker replaces what is malformed.
    return undefined;
  }
}

export function encode(text: string, encoding: Encoding): Uint8Array {
  const short = encodeShort(text, encoding);
  if (short === undefined) return host("codec", "encode", text, encoding);
  const bytes = new Uint8Array(short.length);
  for (let i = 0; i < short.length; i++) bytes[i] = short.charCodeAt(i);
  return bytes;
}

export function decode(bytes: Uint8Array, encoding: Encoding): string {
  return decodeShort(bytes, encoding) ?? host("codec", "decode", tight(bytes), encoding);
}

export function byteLength(text: string, encoding: Encoding): number {
  return encodeShort(text, encoding)?.length ?? host("codec", "byteLength", text, encoding);
}

/** How many bytes at the end begin a UTF-8 character and do not finish it. */
export function unfinishedUtf8(bytes: Uint8Array): number {
  for (let count = 1; count <= Math.min(3, bytes.length); count++) {
    const leadingOnes = Math.clz32(~((bytes[bytes.length - count] as number) << 24));
    if (leadingOnes !== 1) return leadingOnes > count && leadingOnes <= 4 ? count : 0;
  }
  return 0;
}

/** Copies as many whole characters as fit, and gives the number of bytes. */
export function encodeInto(text: string, encoding: Encoding, target: Uint8Array): number {
  const bytes = encode(text, encoding);
  let size = Math.min(bytes.length, target.length);
  if (encoding === "utf8") size -= unfinishedUtf8(bytes.subarray(0, size));
  if (encoding === "utf16le") size -= size % 2;
  target.set(size === bytes.length ? bytes : bytes.subarray(0, size));
  return size;
}

import { decode, encode } from "../../node/buffer/encodings.ts";

/**
 * A string with one character, 0 to 255, for each byte. Arguments, variables, paths and streams all hold these, so
 * data in any encoding passes through unchanged. `trim`, `\s` and `toUpperCase` treat some bytes above 127 as
 * Latin-1 characters, so do not use them on bytes.
 */
export type Bytes = string;

// V8 searches for this twice as fast as for the negated class.
const NOT_ASCII = /[\x80-\uffff]/;
const MULTIBYTE =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}/;
const MULTIBYTE_OR_STRAY = new RegExp(`${MULTIBYTE.source}|[\\x80-\\xff]`, "g");
const STRAY = /[\udc80-\udcff]/u;
const STRAY_OR_RUN = /([\udc80-\udcff])|[^\udc80-\udcff]+/gu;
const STRAY_BASE = 0xdc00;

export const isAscii = (bytes: Bytes): boolean => !NOT_ASCII.test(bytes);

/** Decodes UTF-8. A byte that is not part of a character becomes a lone surrogate, which `fromText` turns back. */
export function toText(bytes: Bytes): string {
  if (isAscii(bytes)) return bytes;
  try {
    return decodeUtf8(bytes);
  } catch {
    return bytes.replace(MULTIBYTE_OR_STRAY, (sequence) =>
      sequence.length > 1 ? decodeUtf8(sequence) : String.fromCharCode(STRAY_BASE + sequence.charCodeAt(0)),
    );
  }
}

export function fromText(text: string): Bytes {
  if (isAscii(text)) return text;
  if (text.isWellFormed()) return encodeUtf8(text);
  return text.replace(STRAY_OR_RUN, (run, stray) =>
    stray ? String.fromCharCode(run.charCodeAt(0) - STRAY_BASE) : encodeUtf8(run.toWellFormed()),
  );
}

export const isUtf8 = (bytes: Bytes): boolean => !STRAY.test(toText(bytes));

/** Each UTF-8 character, or stray byte, by itself. */
export function characters(bytes: Bytes): Bytes[] {
  return isAscii(bytes) ? bytes.split("") : Array.from(toText(bytes), fromText);
}

export const fromArray = (array: Uint8Array): Bytes => decode(array, "latin1");
export const toArray = (bytes: Bytes): Uint8Array => encode(bytes, "latin1");

/** The order of the C.UTF-8 locale. */
export const compareBytes = (a: Bytes, b: Bytes): number => (a < b ? -1 : a > b ? 1 : 0);

// The language's URI functions hold a native UTF-8 coder.
const decodeUtf8 = (bytes: Bytes): string => decodeURIComponent(escape(bytes));
const encodeUtf8 = (text: string): Bytes => unescape(encodeURIComponent(text));

import { type Bytes, isAscii, toText } from "./bytes.ts";

/** How a process reads bytes as text: as UTF-8, or in the C locale each by itself. */
export interface Locale {
  bytes: boolean;
  decode(bytes: Bytes): string;
}

const apart = (byte: string): string => String.fromCharCode(0xdc00 + byte.charCodeAt(0));

const UTF8: Locale = { bytes: false, decode: toText };
const C: Locale = { bytes: true, decode: (bytes) => bytes.replace(/[\x80-\xff]/g, apart) };

export function localeOf(env: { get(name: Bytes): Bytes | undefined }): Locale {
  const name = env.get("LC_ALL") || env.get("LC_CTYPE") || env.get("LANG");
  return name === "C" || name === "POSIX" ? C : UTF8;
}

/** Changes the case of text a character at a time, as the C library does: `ß` stays as it is. */
export function changeCase(text: string, upper: boolean): string {
  const change = (part: string): string => (upper ? part.toUpperCase() : part.toLowerCase());
  if (isAscii(text)) return change(text);
  return text.replace(/./gsu, (one) => (change(one).length === one.length ? change(one) : one));
}

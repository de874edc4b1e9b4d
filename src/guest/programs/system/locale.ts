import { type Bytes, toText } from "./bytes.ts";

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

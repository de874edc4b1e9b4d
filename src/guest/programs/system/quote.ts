import { type Bytes, fromText, toText } from "./bytes.ts";

const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Cn}\u2028\u2029]+/gu;
const NAMED: Record<string, string> = { "\x07": "a", "\b": "b", "\t": "t", "\n": "n", "\v": "v", "\f": "f", "\r": "r" };

/** One byte as C writes it in a string. */
export function escapeByte(byte: string): string {
  return `\\${NAMED[byte] ?? (/["\\]/.test(byte) ? byte : byte.charCodeAt(0).toString(8).padStart(3, "0"))}`;
}

/** Writes each byte that cannot be printed as C would. */
export function escapeUnprintable(bytes: Bytes, wrap = (escapes: string): string => escapes): Bytes {
  return fromText(toText(bytes).replace(UNPRINTABLE, (run) => wrap(fromText(run).replace(/./gs, escapeByte))));
}

/** A file name in a GNU message that always quotes it: `cannot stat 'a'`. */
export function quote(name: Bytes): Bytes {
  if (name.includes("'") && !/["$`\\!]/.test(name) && escapeUnprintable(name) === name) return `"${name}"`;
  const quoted = `'${escapeUnprintable(name.replaceAll("'", "'\\''"), (escapes) => `'$'${escapes}''`)}'`;
  return escapeUnprintable(name.slice(-1)) !== name.slice(-1) && quoted.endsWith("'''") ? quoted.slice(0, -2) : quoted;
}

/** A file name that starts a GNU message, where it is quoted only if it must be: `cat: a: No such file`. */
export function quoteIfNeeded(name: Bytes): Bytes {
  const isPlain = /^[\w%+,./@\]{}\x80-\xff-][\w%+,./@\]{}#~\x80-\xff-]*$/.test(name);
  return isPlain && escapeUnprintable(name) === name ? name : quote(name);
}

/** Any other value in a GNU message, between curved quotes. */
export function quoteValue(value: Bytes): Bytes {
  return `\xe2\x80\x98${escapeUnprintable(value.replaceAll("\\", "\\\\"))}\xe2\x80\x99`;
}

import { type Bytes, escapeUnprintable, fromText } from "../../system.ts";

/** C's escapes for control characters, by their letters. */
export const C_ESCAPES: Record<string, Bytes> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const NAMED: Record<string, Bytes> = { ...C_ESCAPES, e: "\x1b", E: "\x1b" };
const COMMON = String.raw`x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|[abeEfnrtv\\]`;

/** The backslash escapes of each place that has them. They differ in octal, in quotes and in `\c`. */
const DIALECTS = {
  echo: new RegExp(String.raw`\\(${COMMON}|0[0-7]{0,3}|c.*)`, "gs"),
  argument: new RegExp(String.raw`\\(${COMMON}|0?[0-7]{1,3}|c.*)`, "gs"),
  format: new RegExp(String.raw`\\(${COMMON}|[0-7]{1,3}|['"?])`, "g"),
  dollar: new RegExp(String.raw`\\(${COMMON}|[0-7]{1,3}|['"?]|c.)`, "g"),
};

/** `stops` says that a `\c` ended the output. */
export function readEscapes(text: Bytes, dialect: keyof typeof DIALECTS): { bytes: Bytes; stops: boolean } {
  let stops = false;
  const bytes = text.replace(DIALECTS[dialect], (_, escaped: string) => {
    const [first, rest] = [escaped.charAt(0), escaped.slice(1)];
    if (first === "c" && dialect === "dollar") return String.fromCharCode(rest === "?" ? 127 : rest.charCodeAt(0) & 31);
    stops = first === "c";
    if (stops) return "";
    if (first === "x") return String.fromCharCode(Number.parseInt(rest, 16));
    if (first === "u" || first === "U")
      return fromText(String.fromCodePoint(Math.min(Number.parseInt(rest, 16), 0x10ffff)));
    return /\d/.test(first) ? String.fromCharCode(Number.parseInt(escaped, 8) & 255) : (NAMED[first] ?? first);
  });
  return { bytes, stops };
}

/** As `$'…'`, which only text that cannot be printed needs. */
export function dollarQuoted(bytes: Bytes): Bytes | undefined {
  if (escapeUnprintable(bytes) === bytes) return undefined;
  return `$'${escapeUnprintable(bytes.replace(/['\\]/g, "\\$&").replaceAll("\x1b", "\\E"))}'`;
}

export const singleQuoted = (bytes: Bytes): Bytes => `'${bytes.replaceAll("'", "'\\''")}'`;

/** As bash's `printf %q`. */
export function backslashQuoted(bytes: Bytes): Bytes {
  return dollarQuoted(bytes) ?? (bytes.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]|^[#~]|(?<=[:=])~/g, "\\$&") || "''");
}

import { more, type PrintOptions } from "./printer.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is escaped
const SPECIAL = /[\0-\x1f\x7f-\x9f\\'\ud800-\udfff]/gu;
const NEEDS_NO_ESCAPE = /^[ -&(-[\]-~]*$/;
const ESCAPES: Record<string, string> = { "\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r", "\\": "\\", "'": "'" };
/** A string this short stays on one line. */
const SHORT_STRING = 16;

export function escaped(text: string, mark = "'"): string {
  return text.replace(SPECIAL, (char) => {
    if (char === "'" && mark !== "'") return char;
    const hex = char.charCodeAt(0).toString(16);
    return `\\${ESCAPES[char] ?? (hex.length > 2 ? `u${hex}` : `x${hex.toUpperCase().padStart(2, "0")}`)}`;
  });
}

/** In the first kind of quotation marks that needs no escape. */
export function quoted(text: string): string {
  if (NEEDS_NO_ESCAPE.test(text)) return `'${text}'`;
  let mark = "'";
  if (text.includes("'")) {
    if (!text.includes('"')) mark = '"';
    else if (!/`|\$\{/.test(text)) mark = "`";
  }
  return mark + escaped(text, mark) + mark;
}

export function numberText(value: number | bigint, { numericSeparator }: Partial<PrintOptions>): string {
  const text = typeof value === "bigint" ? `${value}n` : Object.is(value, -0) ? "-0" : `${value}`;
  if (!numericSeparator || text.includes("e")) return text;
  const [whole = "", fraction] = text.split(".");
  const digits = whole.replace(/\d+/, (all) =>
    all.replace(new RegExp(`^\\d{${all.length % 3 || 3}}|\\d{3}`, "g"), "_$&"),
  );
  return digits.replace("_", "") + (fraction ? `.${fraction.replace(/\d{3}(?=\d)/g, "$&_")}` : "");
}

function showString(whole: string, options: PrintOptions, indent: number): string {
  const text = whole.slice(0, options.maxStringLength);
  const isLong = options.compact !== true && text.length > Math.max(SHORT_STRING, options.breakLength - indent - 4);
  const lines = (isLong ? text.split(/(?<=\n)/) : [text]).map((line) => options.stylize(quoted(line), "string"));
  const rest = text.length < whole.length ? more(whole.length - text.length, "character") : "";
  return lines.join(` +\n${" ".repeat(indent + 2)}`) + rest;
}

export function showPrimitive(value: unknown, options: PrintOptions, indent: number): string {
  if (typeof value === "string") return showString(value, options, indent);
  const text = typeof value === "number" || typeof value === "bigint" ? numberText(value, options) : String(value);
  return options.stylize(text, value === null ? "null" : typeof value);
}

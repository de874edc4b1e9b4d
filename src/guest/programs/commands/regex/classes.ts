const SPACE = "\\t-\\r \\u1680\\u2000-\\u2006\\u2008-\\u200a\\u2028\\u2029\\u205f\\u3000";
const ALNUM = "\\p{Alphabetic}\\p{Nd}";
const PRINT = "[^\\p{Cc}\\p{Cs}\\p{Cn}\\u2028\\u2029]";

/** The character classes of C.UTF-8, each as the inside of a JavaScript class. */
export const CLASSES: Record<string, string> = {
  alpha: `[[${ALNUM}]--[0-9]]`,
  digit: "0-9",
  alnum: ALNUM,
  upper: "\\p{Uppercase}\\p{Lt}",
  lower: "\\p{Lowercase}",
  space: SPACE,
  blank: `[[${SPACE}]--[\\n-\\r\\u2028\\u2029]]`,
  punct: `[${PRINT}--[${SPACE}${ALNUM}]]`,
  print: PRINT,
  graph: `[${PRINT}--[${SPACE}]]`,
  cntrl: "\\p{Cc}\\u2028\\u2029",
  xdigit: "0-9A-Fa-f",
};

export const WORD = `[${ALNUM}_]`;

/** Bytes that are not UTF-8, as decoding leaves them. No class matches one, unless the locale is C. */
export const STRAY_BYTES = "\\udc80-\\udcff";

export const isStray = (code: number): boolean => code >= 0xdc80 && code <= 0xdcff;

/** A code point that stands for itself, inside a class or outside one. */
export const literal = (code: number): string => `\\u{${code.toString(16)}}`;

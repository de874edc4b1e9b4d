import { type Bytes, changeCase, escapeByte, fromText } from "../../system.ts";
import { type Match, nextCharacter } from "../regex.ts";

const CONTROLS: Record<string, string> = { a: "\x07", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\n": "\n" };
const ESCAPE = /\\(?:d(\d{1,3})|o([0-7]{1,3})|x([\da-fA-F]{1,2})|c(.)|(.))/gs;

/** Turns `\t`, `\x41` and the like into bytes. Any other escape is left for the caller. */
export function convertEscapes(bytes: Bytes, protect = (byte: Bytes): Bytes => byte): Bytes {
  return bytes.replace(ESCAPE, (whole, decimal, octal, hex, control, other) => {
    if (other) return CONTROLS[other] ?? whole;
    const code = control
      ? control.toUpperCase().charCodeAt(0) ^ 64
      : Number(decimal ?? (octal ? `0o${octal}` : `0x${hex}`));
    return protect(String.fromCharCode(code & 255));
  });
}

export const plainText = (bytes: Bytes): Bytes => convertEscapes(bytes, (byte) => `\\${byte}`).replace(/\\(.)/gs, "$1");

export interface Replacement {
  expand(match: Match): string;
  highestGroup: number;
}

/** The right side of `s`, with its escapes already converted. */
export function parseReplacement(text: string): Replacement {
  const parts = Array.from(
    text.matchAll(/\\(\d)|\\([LUElu])|\\(.)|&|[^\\&]+|\\/gsu),
    ([whole, group, casing, escaped]) => ({
      group: whole === "&" ? 0 : Number(group ?? -1),
      casing,
      text: escaped ?? whole,
    }),
  );
  const expand = (match: Match): string => {
    let [result, all, next] = ["", "E", ""];
    for (const { group, casing, text } of parts) {
      if (casing === "l" || casing === "u") next = casing;
      else if (casing) all = casing;
      else {
        let part = group < 0 ? text : (match[group] ?? "");
        if (all !== "E") part = changeCase(part, all === "U");
        if (next && part) {
          const split = nextCharacter(part, 0);
          part = changeCase(part.slice(0, split), next === "u") + part.slice(split);
          next = "";
        }
        result += part;
      }
    }
    return result;
  };
  return { expand, highestGroup: Math.max(0, ...parts.map(({ group }) => group)) };
}

/** What `l` prints. */
export function unambiguous(text: string, width: number): string {
  let [result, column] = ["", 0];
  for (const byte of fromText(text)) {
    const shown = byte.replace(/[^ -~]|\\/, escapeByte);
    if (width > 0 && column + shown.length >= width) {
      result += "\\\n";
      column = 0;
    }
    result += shown;
    column += shown.length;
  }
  return `${result}$\n`;
}

import { eastAsianWidth } from "get-east-asian-width";
import { type Bytes, isAscii, toText } from "../../system.ts";

/** The columns that text takes in a terminal. */
export function displayWidth(bytes: Bytes): number {
  if (isAscii(bytes)) return bytes.replace(/[^ -~]/g, "").length;
  const shown = toText(bytes).replace(/[\p{Cc}\p{Cs}\p{Mn}\p{Me}\p{Cf}]/gu, "");
  return [...shown].reduce((width, character) => width + eastAsianWidth(Number(character.codePointAt(0))), 0);
}

export const widest = (texts: Bytes[]): number => texts.reduce((width, text) => Math.max(width, displayWidth(text)), 0);

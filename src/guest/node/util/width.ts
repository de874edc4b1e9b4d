import ansiRegex from "ansi-regex";
import { eastAsianWidth } from "get-east-asian-width";
import { checkString } from "../shared/checks.ts";

/** Text as a terminal shows it. */

const TAKES_NO_ROOM = /(?!\xad)[\p{Cc}\p{Cf}\p{Me}\p{Mn}\p{Emoji_Modifier}]/u;
const IS_PICTURE = /\p{Emoji_Presentation}/u;

export function stripVTControlCharacters(text: unknown): string {
  checkString(text, "str");
  return text.replace(ansiRegex(), "");
}

/** In columns. */
export function widthOf(text: string): number {
  let width = 0;
  for (const char of stripVTControlCharacters(text).normalize()) {
    if (!TAKES_NO_ROOM.test(char)) width += IS_PICTURE.test(char) ? 2 : eastAsianWidth(char.codePointAt(0) as number);
  }
  return width;
}

// Controls, line separators, half characters and all that has no picture: whatever could redraw a reviewer's screen or
// hide text from it. A joiner passes after a letter of another script or an emoji, and an emoji may choose its style.
const UNSAFE_IN_LINE =
  /[\p{Cc}\p{Cs}\u2028\u2029\p{Default_Ignorable_Code_Point}](?<![^\0-\x7f\u200c\u200d][\u200c\u200d]|\p{Emoji}[\ufe0e\ufe0f])/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function spell(character: string): string {
  const code = character.codePointAt(0) as number;
  return NAMED[character] ?? (code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u{${code.toString(16)}}`);
}

/** Untrusted text that must stay on one line, such as a file's name. */
export function printableLine(text: string): string {
  return text.replace(UNSAFE_IN_LINE, spell);
}

/** Untrusted text of several lines. Tabs and line ends stay. */
export function printable(text: string): string {
  return text.replace(UNSAFE_IN_LINE, (character, at: number) =>
    character === "\n" || character === "\t" || (character === "\r" && text[at + 1] === "\n")
      ? character
      : spell(character),
  );
}

/** Whether `printable` would spell out anything in one line. It stops at the first such character. */
export function hasUnprintable(line: string): boolean {
  return line.matchAll(UNSAFE_IN_LINE).some(([character]) => character !== "\t");
}

// Controls, line separators and the marks that reorder or hide text: whatever could redraw a reviewer's screen.
const UNSAFE_IN_LINE = /[\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function spell(character: string): string {
  const code = character.charCodeAt(0);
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

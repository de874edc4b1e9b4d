/** The spaces that look like a plain one, for a character class. */
export const ODD_SPACES = "\\u00a0\\u2000-\\u200a\\u202f\\u205f\\u3000";
const ODD_SPACE = new RegExp(`[${ODD_SPACES}]`, "g");

/** `text` as a model would retype it: with plain quotes, dashes and spaces. Its length stays the same. */
export function retyped(text: string): string {
  return text
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(ODD_SPACE, " ");
}

/** The same for any two names that look alike, however their accents are encoded. */
export function lookOf(name: string): string {
  return /[^ -~]/.test(name) ? retyped(name.replace(/\p{Default_Ignorable_Code_Point}/gu, "")).normalize() : name;
}

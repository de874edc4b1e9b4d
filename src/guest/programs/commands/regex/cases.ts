import { literal } from "./classes.ts";

const ASCII_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/** All that an ASCII letter can match: the long s and the kelvin sign are cases of s and k. */
const CASES_OF_ASCII = `${ASCII_LETTERS}\u017f\u212a`;
const LAST_CASED_PLANE = 1;

let cased: string | undefined;

function allCased(): string {
  const blocks = Array.from({ length: 256 * (LAST_CASED_PLANE + 1) }, (_, block) =>
    String.fromCodePoint(...Array.from({ length: 256 }, (_, low) => 256 * block + low)),
  );
  return blocks.join("").replace(/\P{Cased}+/gv, "");
}

/** The characters from `first` to `last` in every case, as members of a class. Among bytes, only ASCII has cases. */
export function inEveryCase(first: number, last: number, bytes: boolean): string {
  const range = `${literal(first)}-${literal(last)}`;
  const isInRange = (character: string): boolean => {
    const code = character.codePointAt(0) as number;
    return code >= first && code <= last;
  };
  if (!bytes && last > 127) cased ??= allCased();
  const others = bytes
    ? [...ASCII_LETTERS].filter((letter) => [letter.toLowerCase(), letter.toUpperCase()].some(isInRange))
    : ((last > 127 ? cased : CASES_OF_ASCII)?.match(RegExp(`[${range}]`, "giv")) ?? []);
  return range + others.filter((other) => !isInRange(other)).join("");
}

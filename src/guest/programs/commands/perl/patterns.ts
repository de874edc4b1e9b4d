import { type Bytes, Unsupported } from "../../system.ts";
import { CASELESS_REFERENCE, fromPerl, KEEP } from "../regex/perl.ts";
import { type Match, type State, unsupported } from "./state.ts";

/** Where Perl reads a variable, or a repeat that PCRE takes for text. An escape is matched only to pass over it. */
const NOT_PCRE = /\\[^pPb]|(\\[pP]|\\b\{|\$(?![)|\s]|$)|@[\w{$:]|\{(?!\d+,?\d*\})[ ,]*\d[\d ,]*\})/gs;
/** A character above 255, which makes Perl match the whole pattern by Unicode's rules. */
const WIDE = /\\(?:x\{0*[1-9a-fA-F][\da-fA-F]{2}|[4-7][0-7]{2}|N\{)/;
/** Between `\Q` and `\E`, Perl acts on escapes that change case, and does not end at `\\E`. PCRE does neither. */
const ESCAPE_IN_QUOTE = /\\Q(?:[^\\]|\\[^E])*?(\\[FLQUlu]|\\\\E)/;
/** Perl steps through a repeated `\R` by bytes, so it can stop inside a CRLF, and skip a place between two. */
const REPEATED_BREAK = /(?:\\R|\((?:\?[a-z-]*:|\?<\w+>)?\s*\\R[\s)]*)\s*(?:[*+?{#]|\(\?#)/;
/** These never step back: an exact or possessive repeat, and a greedy one before an end or a word. */
const SETTLED_BREAK = /\\R(?:\{\d+\}|(?:[*+?]|\{\d+,\d*\})(?:\+|\)?(?:\\[zZ]|\$)?$|(?=\w\w)))/g;
const ESCAPES: Record<string, Bytes> = { n: "\n", t: "\t", r: "\r", f: "\f", e: "\x1b", a: "\x07" };

/** A reference that ignores case would match \xe9 with \xc9. As lone surrogates, bytes above 127 have no other case. */
const toSurrogates = (text: Bytes): string =>
  text.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
const fromSurrogates = (text: string): Bytes =>
  text.replace(/\p{Cs}/gu, (each) => String.fromCharCode(each.charCodeAt(0) & 255));

function mayStepIntoBreak(source: Bytes): boolean {
  const isMultiline = /\(\?[a-z]*m/.test(source);
  const unlessSettled = (repeat: Bytes): Bytes => (isMultiline && repeat.endsWith("$") ? repeat : "");
  return REPEATED_BREAK.test(source.replaceAll("\\\\", "_").replace(SETTLED_BREAK, unlessSettled));
}

/** Gives the first match, or with `g` all of them. Without a flag for Unicode, Perl matches bytes. */
export function compilePattern(pattern: Bytes, flags: Bytes): (text: Bytes) => Match[] {
  if (/[^gimsx]|x.*x/.test(flags)) unsupported(`the flag /${flags}`);
  if (pattern === "") unsupported("an empty pattern");
  for (const [, foreign] of pattern.matchAll(NOT_PCRE))
    if (foreign) unsupported(`an unescaped ${foreign} in a pattern`);
  if (WIDE.test(pattern)) unsupported("an escape for a character above 255");
  const inQuote = ESCAPE_IN_QUOTE.exec(pattern)?.[1];
  if (inQuote) unsupported(`${inQuote} after \\Q`);
  const source = `(?${flags.replace("g", "")})${pattern}`;
  const translated = (text: "bytes" | "latin1"): string => fromPerl(source, { text, keepsLineEnd: true });
  let regex: RegExp;
  let usesSurrogates: boolean;
  try {
    const forLatin1 = translated("latin1");
    usesSurrogates = forLatin1.includes(CASELESS_REFERENCE);
    regex = RegExp(usesSurrogates ? translated("bytes") : forLatin1, pattern.includes("\\K") ? "dgv" : "gv");
  } catch (error) {
    if (error instanceof Unsupported) throw error;
    unsupported(`the pattern ${pattern} (${(error as Error).message.split(": ").at(-1)})`);
  }
  // Unlike JavaScript, Perl keeps a group from an earlier repeat, and follows an empty match with a longer one.
  const bare = pattern.replace(/\\./gs, "_");
  const repeatsGroups = /\(.*\(.*\).*\)[*+{]/s.test(bare);
  const prefersEmpty = /\||[*+?}]\?/.test(bare);
  const maySplitCrlf = mayStepIntoBreak(source);

  function toMatch(found: RegExpExecArray): Match {
    const start = found.indices?.groups?.[KEEP]?.[0] ?? found.index;
    const end = found.index + found[0].length;
    const captured = (number: number): string =>
      number === 0
        ? found.input.slice(start, end)
        : (found.groups?.[`g${number}`] ?? (repeatsGroups ? unsupported("a group inside a repeated group") : ""));
    return { start, end, group: usesSurrogates ? (number) => fromSurrogates(captured(number)) : captured };
  }

  return (text) => {
    if (maySplitCrlf && text.includes("\r\n"))
      unsupported("this repeat of \\R on text with CRLF", "Repeat (?:\\r?\\n) instead.");
    const matches: Match[] = [];
    for (const found of (usesSurrogates ? toSurrogates(text) : text).matchAll(regex)) {
      const match = toMatch(found);
      if (!flags.includes("g")) return [match];
      if (found[0] === "" && found.index < text.length && prefersEmpty) unsupported("an empty match of this pattern");
      const isRepeat = found[0] === "" && matches.at(-1)?.start === match.end;
      if (!isRepeat) matches.push(match);
    }
    return matches;
  };
}

/** A string in double quotes, or a replacement, where `\1` is a group too. */
export function compileText(
  text: Bytes,
  env: ReadonlyMap<Bytes, Bytes>,
  isReplacement = false,
): (state: State) => Bytes {
  const tokens =
    /\\x[\da-fA-F]{2}|\\\d+|\\.|\$\{\d+\}|\$(?:ENV\{\w+\}|\d+|\w+|.?)(?:\[|\{|->[[{]|::|'\w)?|@[\w{$:+-]|./gs;
  const parts = Array.from(text.matchAll(tokens), ([token]): ((state: State) => Bytes) => {
    const [, group] = (isReplacement && /^\\([1-9])$/.exec(token)) || /^\$([1-9]\d*|&|\{[1-9]\d*\})$/.exec(token) || [];
    const number = Number(group?.replace(/\D/g, ""));
    if (group) return ({ match }) => (match ?? unsupported(`${token} without a match`)).group(number);
    if (token === "$_") return ({ record }) => record;
    if (token === "$.") return (state) => `${state.number}`;
    const constant = constantOf(token, env) ?? unsupported(`an unescaped ${token} in a string`);
    return () => constant;
  });
  return (state) => parts.map((part) => part(state)).join("");
}

function constantOf(token: Bytes, env: ReadonlyMap<Bytes, Bytes>): Bytes | undefined {
  if (/^\$ENV\{\w+\}$/.test(token)) return env.get(token.slice("$ENV{".length, -1)) ?? "";
  if (/^\\x../.test(token)) return String.fromCharCode(Number(`0${token.slice(1)}`));
  if (token[0] === "\\") return /^\\[^A-Za-z\d]/.test(token) ? token.slice(1) : ESCAPES[token.slice(1)];
  return token.length === 1 && token !== "$" ? token : undefined;
}

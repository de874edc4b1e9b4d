import { fromText, refuse } from "../system.ts";
import { isStray, WORD } from "./regex/classes.ts";
import { Longest } from "./regex/longest.ts";
import { lineEnd, lineStart, Parser, type Syntax } from "./regex/parse.ts";
import { fromPerl, KEEP } from "./regex/perl.ts";
import {
  firstIsLongest,
  forgetsGroups,
  isInexact,
  type Node,
  RegexError,
  someNode,
  sourceOf,
  withoutLead,
} from "./regex/tree.ts";

export { RegexError };

export interface RegexOptions extends Omit<Syntax, "syntax"> {
  syntax: Syntax["syntax"] | "perl";
  ignoreCase?: boolean;
  /** The match must be a whole word, or a whole line. */
  whole?: "word" | "line";
}

/** The matched text, and then each group's. `starts` has where each begins, if that was asked for. */
export type Match = readonly (string | undefined)[] & { 0: string; index: number; starts?: number[] };

/** Works on decoded text, in which a byte that is not UTF-8 is a lone surrogate from U+DC80 up. */
export interface Regex {
  readonly groups: number;
  test(text: string): boolean;
  /** The leftmost match that starts at `from` or later. What comes before `from` still counts for `^` and `\b`. */
  exec(text: string, from: number, withStarts?: boolean): Match | null;
  /** A position in the first line from `from` on that may hold a match, or -1. */
  skip(text: string, from: number): number;
}

/** Several patterns match what any of them does. `fail` reports a wrong one, in place of a `RegexError`. */
export function compile(patterns: string | string[], options: RegexOptions, fail?: (message: string) => never): Regex {
  try {
    return build([patterns].flat(), options);
  } catch (thrown) {
    if (thrown instanceof RegexError) fail?.(thrown.message);
    throw thrown;
  }
}

function build(patterns: string[], options: RegexOptions): Regex {
  const { syntax, whole } = options;
  const flags = options.ignoreCase ? "iv" : "v";
  if (syntax === "perl") return compilePerl(patterns, options);
  const parser = new Parser({ ...options, syntax });
  const items = patterns.map((pattern) => parser.parse(pattern));
  let tree: Node = items.length > 1 ? { kind: "choice", items } : (items[0] ?? { kind: "character", source: "[]" });
  if (whole) {
    const before: Node = whole === "line" ? lineStart(options.lineEnd) : { kind: "assertion", source: `(?<!${WORD})` };
    const after: Node = whole === "line" ? lineEnd(options.lineEnd) : { kind: "assertion", source: `(?!${WORD})` };
    tree = { kind: "sequence", items: [before, tree, after] };
  }
  const regex = compilePosix(tree, parser.groups, flags);
  return options.bytes ? regex : guardCharacters(regex, tree);
}

/** GNU's programs match a lone byte of a pattern even in the middle of a character, which decoded text does not have. */
function guardCharacters(regex: Regex, tree: Node): Regex {
  let loneBytes = "";
  someNode(tree, (node) => {
    const code = node.kind === "character" ? Number(`0x${node.source.slice("\\u{".length, -1)}`) : 0;
    if (isStray(code)) loneBytes += String.fromCharCode(code & 255);
    return false;
  });
  if (!loneBytes) return regex;
  const anyOfThem = RegExp(`[${loneBytes}]`);
  let last = "";
  const checked = (text: string): string => {
    if (text !== last && anyOfThem.test(fromText(text.replace(/\p{Cs}/gu, "")))) {
      refuse("A pattern with one byte of a UTF-8 character", "Give the whole character, or set LC_ALL=C.");
    }
    last = text;
    return text;
  };
  return {
    groups: regex.groups,
    test: (text) => regex.test(checked(text)),
    exec: (text, from, withStarts) => regex.exec(checked(text), from, withStarts),
    skip: (text, from) => regex.skip(checked(text), from),
  };
}

function execFrom(regex: RegExp, text: string, from: number): RegExpExecArray | null {
  regex.lastIndex = from;
  return regex.exec(text);
}

/** JavaScript's engine does all the work that it does as POSIX would. Otherwise it finds where `Longest` should try. */
function compilePosix(tree: Node, groups: number, flags: string): Regex {
  const native = RegExp(sourceOf(tree), `${flags}g`);
  const finder = RegExp(sourceOf(withoutLead(tree)), `${flags}g`);
  const exact = !someNode(tree, isInexact);
  const sameGroups = exact && !someNode(tree, forgetsGroups);
  const isLongest = firstIsLongest(tree);
  const skip = (text: string, from: number): number => execFrom(finder, text, from)?.index ?? -1;
  const hasLead = finder.source.replace(/[()?:]/g, "") !== native.source.replace(/[()?:]/g, "");
  const mayMatch = (text: string, from: number): boolean => {
    finder.lastIndex = from;
    return finder.test(text);
  };
  const search = (text: string, from: number) =>
    hasLead && !mayMatch(text, from) ? null : execFrom(native, text, from);
  const test = (text: string): boolean => (exact ? mayMatch(text, 0) : exec(text, 0) !== null);
  let longest: Longest | undefined;

  function exec(text: string, from: number, withStarts = false): Match | null {
    const first = search(text, from);
    if (!first || (sameGroups && !withStarts && (isLongest || first.index + first[0].length === text.length)))
      return first;
    longest ??= new Longest(tree, groups, flags);
    longest.reset(first.index);
    for (let start = first.index; start <= text.length; start = nextCharacter(text, start)) {
      const slots = longest.at(text, start);
      if (!slots) continue;
      const texts: (string | undefined)[] = [];
      for (let n = 0; n < slots.length; n += 2)
        texts.push(slots[n] === -1 ? undefined : text.slice(slots[n], slots[n + 1]));
      return Object.assign(texts, {
        index: start,
        starts: withStarts && slots.filter((_, n) => n % 2 === 0),
      }) as unknown as Match;
    }
    return null;
  }

  return { groups, test, skip, exec };
}

function compilePerl(patterns: string[], { whole, bytes = false, ignoreCase }: RegexOptions): Regex {
  if (patterns.length !== 1) throw new RegexError("the -P option only supports a single pattern");
  const body = `(?:${fromPerl(patterns[0] as string, { text: bytes ? "bytes" : "unicode", ignoreCase })})`;
  const source = whole === "line" ? `^${body}$` : whole === "word" ? `(?<!\\w)${body}(?!\\w)` : body;
  let native: RegExp;
  try {
    native = RegExp(source, `gv${source.includes(KEEP) ? "d" : ""}`);
  } catch (error) {
    refuse(`This Perl pattern (${(error as Error).message.split(": ").at(-1)})`);
  }
  return {
    groups: 0,
    test: (text) => execFrom(native, text, 0) !== null,
    skip: (_, from) => from,
    exec(text, from) {
      const found = execFrom(native, text, from);
      const index = found?.indices?.groups?.[KEEP]?.[0];
      return index === undefined ? found : Object.assign([text.slice(index, native.lastIndex)] as [string], { index });
    },
  };
}

export const nextCharacter = (text: string, at: number): number => at + ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);

/**
 * Replaces the matches from the `first` to the `last`, counted from 1, as sed and awk do: an empty match right after
 * another is none. Gives undefined if it replaced nothing.
 */
export function replace(
  regex: Regex,
  text: string,
  replacement: (match: Match) => string,
  first: number,
  last: number,
): string | undefined {
  let result = "";
  let copied = 0;
  let count = 0;
  for (let from = 0, previousEnd = -1; count < last && from <= text.length; ) {
    const match = regex.exec(text, from);
    if (!match) break;
    const end = match.index + match[0].length;
    if (end > previousEnd && ++count >= first) {
      result += text.slice(copied, match.index) + replacement(match);
      copied = end;
    }
    previousEnd = end;
    from = end > match.index ? end : nextCharacter(text, end);
  }
  return count >= first ? result + text.slice(copied) : undefined;
}

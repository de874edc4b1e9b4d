import { fromText, refuse } from "../../system.ts";
import { Scanner } from "../shared/scanner.ts";
import { inEveryCase } from "./cases.ts";
import { CLASSES, literal, STRAY_BYTES } from "./classes.ts";
import { RegexError } from "./tree.ts";

/** The group that `\K` leaves, where the match is said to start. */
export const KEEP = "keep$";

/** How a reference that ignores case starts. It follows Unicode, so it is wrong for bytes that are held as Latin-1. */
export const CASELESS_REFERENCE = "(?i:\\k";

const HIGH_BYTES = String.fromCharCode(...Array.from({ length: 128 }, (_, low) => 128 + low));
const SETS: Record<string, string> = {
  d: "0-9",
  w: "0-9A-Za-z_",
  s: "\\t-\\r ",
  h: "\\t \\xa0\\u1680\\u180e\\u2000-\\u200a\\u202f\\u205f\\u3000",
  v: "\\n-\\r\\x85\\u2028\\u2029",
};
const COMMENTS = /(?:\(\?#[^)]*\))+/y;
const COMMENTS_AND_SPACE = /(?:\(\?#[^)]*\)|#[^\n]*|[\t-\r \x85])+/y;
const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, f: 12, r: 13, e: 27 };
const ANCHORS: Record<string, string> = { b: "\\b", B: "\\B", A: "^", z: "$", Z: "(?=\\n?$)", K: `(?<${KEEP}>)` };

interface Certain {
  readonly groups: readonly number[];
  readonly hasText: boolean;
}

interface Subject {
  /** Characters, or bytes. A byte above 127 is a lone surrogate in "bytes", and the character of its code in "latin1". */
  text: "unicode" | "bytes" | "latin1";
  ignoreCase?: boolean;
  keepsLineEnd?: boolean;
}

/**
 * Translates PCRE's syntax to JavaScript's, which matches in the same order. JavaScript's `i` flag would also widen
 * `\w`, `\b` and `\p{Lu}`, so it never covers more than one literal or reference.
 */
export function fromPerl(pattern: string, { text, ignoreCase, keepsLineEnd }: Subject): string {
  const bytes = text === "bytes";
  const scanner = new Scanner(pattern);
  const { take } = scanner;
  let groups = 0;
  let atomicGroups = 0;
  const names = new Map<string, number>();
  /** What is certain of any match that has come this far: the groups that are set, and whether it has taken text. */
  let certain: Certain = { groups: [], hasText: false };
  const skipComments = (flags: Set<string>): boolean =>
    take(flags.has("x") ? COMMENTS_AND_SPACE : COMMENTS) !== undefined;
  const allBut = (members: string): string => `[^${members}${bytes ? "" : STRAY_BYTES}]`;
  const atomic = (source: string): string => `(?:(?=(?<a${++atomicGroups}>${source}))\\k<a${atomicGroups}>)`;
  const unsupported = (from: number): never => refuse(`${fromText(pattern.slice(from, from + 3))} in a Perl pattern`);

  const codeOf = (code: number): number => (bytes && code >= 0x80 && code <= 0xff ? 0xdc00 + code : code);

  function range(flags: Set<string>, first: number, last = first): string {
    if (flags.has("i")) return inEveryCase(first, last, text !== "unicode");
    return last === first ? literal(first) : `${literal(first)}-${literal(last)}`;
  }

  function character(flags: Set<string>, code: number): string {
    if (!flags.has("i")) return literal(code);
    // The flag is faster than a class, but beyond ASCII V8 misses cases under it, such as the s of a long s.
    return text !== "unicode" && code < 0x80 ? `(?i:${literal(code)})` : `[${range(flags, code)}]`;
  }

  /** A byte is in a set if the Latin-1 character of its code is. */
  function withHighBytes(members: string): string {
    const found = bytes ? (HIGH_BYTES.match(RegExp(`[${members}]`, "gv")) ?? []) : [];
    return members + found.map((each) => literal(codeOf(each.charCodeAt(0)))).join("");
  }

  function set(): string | undefined {
    const [, letter] = take(/\\([dwshvDWSHV])/y) ?? [];
    const members = letter && withHighBytes(SETS[letter.toLowerCase()] as string);
    if (members) return letter in SETS ? `[${members}]` : allBut(members);
    const [, sign, name = ""] = take(/\\([pP])(\{\w+\}|\w)/y) ?? [];
    if (!sign) return undefined;
    const property = name.replace(/[{}]/g, "");
    const source = `\\p{${property.length > 2 && property !== "Any" ? "Script_Extensions=" : ""}${property}}`;
    return sign === "p" ? `[${withHighBytes(source)}]` : allBut(withHighBytes(source));
  }

  function single(): number {
    const [found, control, hex, octal] = take(/\\(?:([abtnfre])|x(\{\w+\}|[\da-fA-F]{0,2})|([0-7]{1,3}))/y) ?? [];
    if (control) return CONTROLS[control] as number;
    if (found) {
      const code = octal ? Number.parseInt(octal, 8) : Number(`0x0${hex?.replace(/[{}]/g, "")}`);
      return codeOf(code);
    }
    return codeOf(take(/(?:\\(?![A-Za-z\d])|(?!\\))(.)/suy)?.[1]?.codePointAt(0) ?? unsupported(scanner.at));
  }

  function bracket(flags: Set<string>): string {
    const negated = take(/\^/y);
    let members = "";
    do {
      if (scanner.isAtEnd) throw new RegexError("missing terminating ] for character class");
      const [, not, name] = take(/\[:(\^?)([a-z]+):\]/y) ?? [];
      if (name) {
        const cases = flags.has("i") && { upper: CLASSES.alpha, lower: CLASSES.alpha };
        const posix = { ...CLASSES, ...cases, word: SETS.w, ascii: "\\0-\\x7f" }[name];
        if (typeof posix !== "string") throw new RegexError("unknown POSIX class name");
        members += `[${not}[[${posix}]&&[\\0-\\x7f]]]`;
      } else members += set() ?? range(flags, single(), take(/-(?!\]|$)/y) && single());
    } while (!take(/\]/y));
    return negated ? allBut(members) : `[${members}]`;
  }

  function group(flags: Set<string>): string {
    const from = scanner.at - 1;
    const [, name] = take(/\?P?[<'](\w+)[>']/y) ?? [];
    const [, kind] = (!name && take(/\?(>|<?[=!]|(?=[imsx]*(?:-[imsx]+)?:))/y)) || [];
    if (kind === undefined && !name && take(/[?*]/y)) unsupported(from);
    const index = kind === undefined ? ++groups : 0;
    if (name) names.set(name, index);
    const before = certain;
    const body = choice(new Set(flags), kind === "" ? take(/(\w*)-?(\w*):/y) : undefined);
    if (!take(/\)/y)) throw new RegexError("missing closing parenthesis");
    if (kind?.endsWith("!")) certain = before;
    else if (kind?.endsWith("=")) certain = { ...certain, hasText: before.hasText };
    else if (index) certain = { ...certain, groups: [...certain.groups, index] };
    if (index) return `(?<g${index}>${body})`;
    return kind === ">" ? atomic(body) : `(?:(?${kind || ":"}${body}))`;
  }

  function atom(flags: Set<string>): string {
    if (take(/\(/y)) return group(flags);
    if (take(/\^/y)) return flags.has("m") ? "(?<=^|\\n(?!$))" : "^";
    if (take(/\$/y)) return flags.has("m") ? "(?=$|\\n)" : (ANCHORS[keepsLineEnd ? "Z" : "z"] as string);
    if (take(/\{\d+,?\d*\}/y)) refuse("A count that follows no repeatable item, in a Perl pattern");
    if (take(/[*+?]/y)) throw new RegexError("quantifier does not follow a repeatable item");
    const [, anchor, number, name, quoted] =
      take(/\\(?:([bBAzZK])|(?:g\{?)?([1-9])(?!\d)(?:(?<=\{.)\})?|k[<{'](\w+)[>}']|Q(.*?)(?:\\E|$))/sy) ?? [];
    if (anchor) return ANCHORS[anchor] as string;
    if (number || name) return reference(flags, Number(number ?? names.get(name as string)));
    if (quoted !== "") certain = { ...certain, hasText: true };
    if (quoted !== undefined)
      return Array.from(quoted, (each) => character(flags, codeOf(each.codePointAt(0) ?? 0))).join("");
    if (take(/\[/y)) return bracket(flags);
    if (take(/\./y)) return allBut(flags.has("s") ? "" : "\\n");
    if (take(/\\N/y)) return allBut("\\n");
    if (take(/\\R/y)) return `(?:\\r\\n|(?!\\r\\n)[${withHighBytes(SETS.v as string)}])`;
    return set() ?? character(flags, single());
  }

  /** A reference to an unset group fails in Perl, and matches in JavaScript. */
  function reference(flags: Set<string>, index: number): string {
    if (!certain.groups.includes(index)) refuse("A reference to a group that may be unset, in a Perl pattern");
    return flags.has("i") ? `${CASELESS_REFERENCE}<g${index}>)` : `\\k<g${index}>`;
  }

  /** An atom with its repeat. Perl lets one round of a repeat match nothing, and JavaScript does not. */
  function repeated(flags: Set<string>): string {
    const from = scanner.at;
    const before = certain;
    certain = { ...before, hasText: false };
    const item = atom(flags);
    const mayBeEmpty = pattern[from] === "(" && !certain.hasText;
    skipComments(flags);
    const [, times = "", manner = ""] = take(/([*+?]|\{\d+,?\d*\})([?+]?)/y) ?? [];
    certain = /^(?:[*?]|\{0+\D)/.test(times) ? before : { ...certain, hasText: before.hasText || certain.hasText };
    if (!times) return item;
    if (mayBeEmpty && times !== "?") refuse("A repeated group that can match nothing, in a Perl pattern");
    if (manner === "?") return mayBeEmpty ? `(?:|${item})` : `${item}${times}?`;
    const greedy = mayBeEmpty ? `(?:${item}|)` : item + times;
    return manner === "+" ? atomic(greedy) : greedy;
  }

  /** Flags last to the end of their group, across `|`. */
  function choice(flags: Set<string>, modifiers?: string[]): string {
    let source = "";
    const before = certain;
    const branches: Certain[] = [];
    const modify = ([, on = "", off = ""]: string[]): void => {
      for (const flag of on) flags.add(flag);
      for (const flag of off) flags.delete(flag);
    };
    if (modifiers) modify(modifiers);
    while (!scanner.isAtEnd && pattern[scanner.at] !== ")") {
      const inline = take(/\(\?([imsx]*)-?([imsx]*)\)/y);
      if (inline) modify(inline);
      else if (take(/\|/y)) {
        source += "|";
        branches.push(certain);
        certain = before;
      } else if (!skipComments(flags)) source += repeated(flags);
    }
    if (branches.length > 0) certain = { ...before, hasText: [...branches, certain].every(({ hasText }) => hasText) };
    return source;
  }

  const source = choice(new Set(ignoreCase ? "i" : ""));
  if (!scanner.isAtEnd) throw new RegexError("unmatched closing parenthesis");
  return source;
}

import { fromText, refuse } from "../../system.ts";
import { Scanner } from "../shared/scanner.ts";
import { CLASSES, literal, STRAY_BYTES } from "./classes.ts";
import { RegexError } from "./tree.ts";

/** The group that `\K` leaves, where the match is said to start. */
export const KEEP = "keep$";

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

/** Translates PCRE's syntax to JavaScript's, which matches in the same order. The text may keep its line end. */
export function fromPerl(pattern: string, bytes: boolean, keepsLineEnd = false): string {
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

  function set(): string | undefined {
    const [, letter] = take(/\\([dwshvDWSHV])/y) ?? [];
    if (letter) return SETS[letter] ? `[${SETS[letter]}]` : allBut(`${SETS[letter.toLowerCase()]}`);
    const [, sign, name = ""] = take(/\\([pP])(\{\w+\}|\w)/y) ?? [];
    const property = name.replace(/[{}]/g, "");
    return sign && `\\${sign}{${property.length > 2 && property !== "Any" ? "Script=" : ""}${property}}`;
  }

  function single(): number {
    const [found, control, hex, octal] = take(/\\(?:([abtnfre])|x(\{\w+\}|[\da-fA-F]{0,2})|([0-7]{1,3}))/y) ?? [];
    if (control) return CONTROLS[control] as number;
    if (found) {
      const code = octal ? Number.parseInt(octal, 8) : Number(`0x0${hex?.replace(/[{}]/g, "")}`);
      return bytes && code >= 0x80 && code <= 0xff ? 0xdc00 + code : code;
    }
    return take(/(?:\\(?![A-Za-z\d])|(?!\\))(.)/suy)?.[1]?.codePointAt(0) ?? unsupported(scanner.at);
  }

  function bracket(): string {
    const negated = take(/\^/y);
    let members = "";
    do {
      if (scanner.isAtEnd) throw new RegexError("missing terminating ] for character class");
      const [, not, name] = take(/\[:(\^?)([a-z]+):\]/y) ?? [];
      if (name) {
        const posix = { ...CLASSES, word: SETS.w, ascii: "\\0-\\x7f" }[name];
        if (typeof posix !== "string") throw new RegexError("unknown POSIX class name");
        members += `[${not}[[${posix}]&&[\\0-\\x7f]]]`;
      } else members += set() ?? literal(single()) + (take(/-(?!\]|$)/y) ? `-${literal(single())}` : "");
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
    if (number || name) return reference(Number(number ?? names.get(name as string)));
    if (quoted !== "") certain = { ...certain, hasText: true };
    if (quoted !== undefined) return Array.from(quoted, (each) => literal(each.codePointAt(0) ?? 0)).join("");
    if (take(/\[/y)) return bracket();
    if (take(/\./y)) return allBut(flags.has("s") ? "" : "\\n");
    if (take(/\\N/y)) return allBut("\\n");
    if (take(/\\R/y)) return `(?:\\r\\n|(?!\\r\\n)[${SETS.v}])`;
    return set() ?? literal(single());
  }

  /** A reference to an unset group fails in Perl, and matches in JavaScript. */
  function reference(index: number): string {
    if (!certain.groups.includes(index)) refuse("A reference to a group that may be unset, in a Perl pattern");
    return `\\k<g${index}>`;
  }

  /** An atom with its repeat. Perl lets one round of a repeat match nothing, and JavaScript does not. */
  function repeated(flags: Set<string>, casing: string): string {
    const from = scanner.at;
    const before = certain;
    certain = { ...before, hasText: false };
    const item = casing ? `(?${casing}:${atom(flags)})` : atom(flags);
    const mayBeEmpty = pattern[from] === "(" && !certain.hasText;
    skipComments(flags);
    const [, times = "", manner = ""] = take(/([*+?]|\{\d+,?\d*\})([?+]?)/y) ?? [];
    certain = /^(?:[*?]|\{0+\D)/.test(times) ? before : { ...certain, hasText: before.hasText || certain.hasText };
    if (!times) return item;
    if (casing && pattern.startsWith("\\Q", from)) refuse("A repeat after \\E, in a Perl pattern that ignores case");
    if (mayBeEmpty && times !== "?") refuse("A repeated group that can match nothing, in a Perl pattern");
    if (manner === "?") return mayBeEmpty ? `(?:|${item})` : `${item}${times}?`;
    const greedy = mayBeEmpty ? `(?:${item}|)` : item + times;
    return manner === "+" ? atomic(greedy) : greedy;
  }

  /** Flags last to the end of their group, across `|`. Only the case needs JavaScript's help. */
  function choice(flags: Set<string>, modifiers?: string[]): string {
    let source = "";
    let casing = "";
    const before = certain;
    const branches: Certain[] = [];
    const modify = ([, on = "", off = ""]: string[]): void => {
      for (const flag of on) flags.add(flag);
      for (const flag of off) flags.delete(flag);
      if (`${on}${off}`.includes("i")) casing = flags.has("i") ? "i" : "-i";
    };
    if (modifiers) modify(modifiers);
    while (!scanner.isAtEnd && pattern[scanner.at] !== ")") {
      const inline = take(/\(\?([imsx]*)-?([imsx]*)\)/y);
      if (inline) modify(inline);
      else if (take(/\|/y)) {
        source += "|";
        branches.push(certain);
        certain = before;
      } else if (!skipComments(flags)) source += repeated(flags, casing);
    }
    if (branches.length > 0) certain = { ...before, hasText: [...branches, certain].every(({ hasText }) => hasText) };
    return source;
  }

  const source = choice(new Set());
  if (!scanner.isAtEnd) throw new RegexError("unmatched closing parenthesis");
  return source;
}

import { C_ESCAPES } from "../shared/escapes.ts";
import { Scanner } from "../shared/scanner.ts";
import { CLASSES, isStray, literal, STRAY_BYTES, WORD } from "./classes.ts";
import { type Node, RegexError } from "./tree.ts";

export interface Syntax {
  syntax: "basic" | "extended" | "awk" | "fixed";
  /** Reads as grep does, which lets a misplaced `*`, `{` or `)` pass, some with a warning. */
  warn?(message: string): void;
  /** `^` and `$` also match at this character, and `.` and `[^a]` do not match it. */
  lineEnd?: string;
  /** The C locale, in which each byte is a character. */
  bytes?: boolean;
}

const MAX_REPEAT = 32_767;
const MAX_DEPTH = 200;
const UNMATCHED_BRACKET = "Unmatched [, [^, [:, [., or [=";
const BOUNDARIES: Record<string, string> = {
  "<": `(?<!${WORD})(?=${WORD})`,
  ">": `(?<=${WORD})(?!${WORD})`,
  b: `(?:(?<!${WORD})(?=${WORD})|(?<=${WORD})(?!${WORD}))`,
  // The last part fails between the halves of a surrogate pair.
  B: `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD})(?=[\\s\\S]|$))`,
};

const character = (source: string): Node => ({ kind: "character", source });
const assertion = (source: string): Node => ({ kind: "assertion", source });

export const lineStart = (end?: string): Node => assertion(end ? `(?<=^|${literal(end.charCodeAt(0))})` : "^");
export const lineEnd = (end?: string): Node => assertion(end ? `(?=$|${literal(end.charCodeAt(0))})` : "$");

/** Reads POSIX's basic and extended syntax, with GNU's additions. */
export class Parser {
  groups = 0;
  readonly #options: Syntax;
  readonly #basic: boolean;
  readonly #lenient: boolean;
  readonly #closed = new Set<number>();
  #firstGroup = 0;
  #scanner = new Scanner("");

  constructor(options: Syntax) {
    this.#options = options;
    this.#basic = options.syntax === "basic";
    this.#lenient = options.warn !== undefined;
  }

  /** The groups of a later pattern are numbered after those of an earlier one. */
  parse(pattern: string): Node {
    this.#scanner = new Scanner(pattern);
    this.#firstGroup = this.groups;
    if (this.#options.syntax !== "fixed") return this.#choice(0);
    return { kind: "sequence", items: Array.from(pattern, (each) => character(literal(each.codePointAt(0) ?? 0))) };
  }

  #sees(text: string): boolean {
    return this.#scanner.text.startsWith(text, this.#scanner.at);
  }

  #accept(text: string): boolean {
    const found = this.#sees(text);
    if (found) this.#scanner.at += text.length;
    return found;
  }

  #next(): number {
    const code = this.#scanner.text.codePointAt(this.#scanner.at) ?? 0;
    this.#scanner.at += code > 0xffff ? 2 : 1;
    return code;
  }

  #operator(sign: string): string {
    return this.#basic ? `\\${sign}` : sign;
  }

  #atBranchEnd(depth: number): boolean {
    return this.#scanner.isAtEnd || this.#sees(this.#operator("|")) || (depth > 0 && this.#sees(this.#operator(")")));
  }

  #choice(depth: number): Node {
    if (depth > MAX_DEPTH) throw new RegexError("Regular expression too big");
    const items = [this.#branch(depth)];
    while (this.#accept(this.#operator("|"))) items.push(this.#branch(depth));
    return items.length > 1 ? { kind: "choice", items } : (items[0] as Node);
  }

  #branch(depth: number): Node {
    const items: Node[] = [];
    while (!this.#atBranchEnd(depth)) {
      const last = items.at(-1);
      const repeatable = last !== undefined && last.kind !== "assertion";
      const bounds = repeatable || !this.#misplacedIsLiteral() ? this.#bounds() : undefined;
      if (!bounds) items.push(this.#atom(depth, !last));
      else if (!repeatable && !this.#lenient) throw new RegexError("Invalid preceding regular expression");
      else if (last) items[items.length - 1] = { kind: "repeat", ...bounds, body: last };
      if (
        bounds &&
        items.every(({ kind }, index) => kind === "assertion" || (!repeatable && index === items.length - 1))
      ) {
        this.#options.warn?.(
          `${this.#scanner.text[this.#scanner.at - 1]?.replace("}", "{...}")} at start of expression`,
        );
      }
    }
    return { kind: "sequence", items };
  }

  #misplacedIsLiteral(): boolean {
    return this.#options.syntax === "awk" || (this.#basic && (this.#lenient || !this.#sees("\\{")));
  }

  #bounds(): { min: number; max: number } | undefined {
    if (this.#accept("*")) return { min: 0, max: Infinity };
    if (this.#accept(this.#operator("+"))) return { min: 1, max: Infinity };
    if (this.#accept(this.#operator("?"))) return { min: 0, max: 1 };
    if (!this.#sees(this.#operator("{"))) return undefined;
    const [found, low, comma, high] =
      this.#scanner.take(this.#basic ? /\\\{(\d*)(,?)(\d*)\\\}/y : /\{(\d*)(,?)(\d*)\}/y) ?? [];
    if (!found && !this.#basic && (this.#lenient || this.#options.syntax === "awk")) return undefined;
    if (!found && !this.#scanner.text.includes("}", this.#scanner.at)) throw new RegexError("Unmatched \\{");
    const min = Number(low);
    const max = comma ? Number(high || Infinity) : min;
    if (!(low || comma) || min > max) throw new RegexError("Invalid content of \\{\\}");
    if (Math.max(min, Number(high)) > MAX_REPEAT) throw new RegexError("Regular expression too big");
    return { min, max };
  }

  #atom(depth: number, first: boolean): Node {
    const { lineEnd: end, syntax } = this.#options;
    if (this.#accept(this.#operator("("))) {
      const index = ++this.groups;
      const body = this.#choice(depth + 1);
      if (!this.#accept(this.#operator(")"))) throw new RegexError("Unmatched ( or \\(");
      this.#closed.add(index);
      return { kind: "group", index, body };
    }
    if ((this.#basic || !(this.#lenient || syntax === "awk")) && this.#accept(this.#operator(")"))) {
      throw new RegexError("Unmatched ) or \\)");
    }
    if (this.#accept(".")) return this.#allBut("");
    if (this.#accept("[")) return this.#bracket();
    if ((first || !this.#basic) && this.#accept("^")) return lineStart(end);
    if (this.#accept("$")) return !this.#basic || this.#atBranchEnd(depth) ? lineEnd(end) : character("\\$");
    return this.#accept("\\") ? this.#escape() : character(literal(this.#next()));
  }

  #allBut(members: string): Node {
    const { lineEnd: end, bytes } = this.#options;
    return character(`[^${members}${end ? literal(end.charCodeAt(0)) : ""}${bytes ? "" : STRAY_BYTES}]`);
  }

  #escape(): Node {
    const { syntax, lineEnd: end } = this.#options;
    const awk = syntax === "awk";
    const sign = this.#scanner.text[this.#scanner.at];
    if (sign === undefined) throw new RegexError("Trailing backslash");
    if (!awk && this.#scanner.take(/[1-9]/y)) {
      const index = this.#firstGroup + Number(sign);
      if (!this.#closed.has(index)) throw new RegexError("Invalid back reference");
      return { kind: "reference", index };
    }
    if (this.#scanner.take(awk ? /[<>yB]/y : /[<>bB]/y))
      return assertion(BOUNDARIES[sign === "y" ? "b" : sign] as string);
    if (this.#scanner.take(/[`']/y)) return (sign === "`" ? lineStart : lineEnd)(this.#lenient ? end : undefined);
    if (this.#scanner.take(/[ws]/y)) return character(sign === "w" ? WORD : `[${CLASSES.space}]`);
    if (this.#scanner.take(/[WS]/y)) return this.#allBut(sign === "W" ? WORD : `${CLASSES.space}`);
    return character(literal(awk ? this.#awkEscape() : this.#next()));
  }

  #awkEscape(): number {
    const [found, letter, octal, hex] = this.#scanner.take(/([abtnvfr])|([0-7]{1,3})|x([\da-fA-F]{1,2})/y) ?? [];
    if (!found) return this.#next();
    if (letter) return (C_ESCAPES[letter] as string).charCodeAt(0);
    const byte = Number.parseInt(octal ?? hex ?? "", octal ? 8 : 16) & 255;
    return byte < 0x80 ? byte : 0xdc00 + byte;
  }

  #bracket(): Node {
    if (this.#options.syntax !== "awk" && this.#scanner.take(/:[a-z]+:\]/y)) {
      throw new RegexError("character class syntax is [[:space:]], not [:space:]");
    }
    const negated = this.#accept("^");
    let members = "";
    do members += this.#member();
    while (!this.#accept("]"));
    return negated ? this.#allBut(members) : character(`[${members}]`);
  }

  #member(): string {
    const name = this.#scanner.take(/\[:([^\]]*?):\]/y)?.[1];
    if (name !== undefined && !Object.hasOwn(CLASSES, name)) throw new RegexError("Invalid character class name");
    const low = name === undefined ? this.#element() : Infinity;
    if (!this.#scanner.take(/-(?!\]|$)/y)) return name === undefined ? literal(low) : `${CLASSES[name]}`;
    const { bytes, syntax } = this.#options;
    const ends = [low, this.#element()];
    // glibc reads a stray byte at the end of a range as the character with its number.
    const [from = 0, to = 0] = ends.map((code) => (isStray(code) && !bytes ? code & 255 : code));
    if (from > to || this.#scanner.take(/-(?!\]|$)/y)) throw new RegexError("Invalid range end");
    if (syntax !== "awk" && ends.some((code) => code > 0x7f && !isStray(code))) {
      throw new RegexError("Invalid collation character");
    }
    return `${literal(from)}-${literal(to)}`;
  }

  #element(): number {
    const [named, , name = ""] = this.#scanner.take(/\[([.=])(.+?)\1\]/suy) ?? [];
    if (named && [...name].length > 1) throw new RegexError("Invalid collation character");
    if (named) return name.codePointAt(0) ?? 0;
    if (this.#scanner.isAtEnd || this.#scanner.take(/\[[.=:]/y)) throw new RegexError(UNMATCHED_BRACKET);
    return this.#options.syntax === "awk" && this.#accept("\\") ? this.#awkEscape() : this.#next();
  }
}

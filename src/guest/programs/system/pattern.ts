import { type Bytes, toText } from "./bytes.ts";

/** Shell patterns, as `fnmatch` reads them with no flags: `*` also matches `/` and a leading dot. */

export interface PatternOptions {
  ignoreCase?: boolean;
  /** Reads `@(a|b)` and its kin, as bash's `extglob` does. */
  extended?: boolean;
  /** How bytes are read as text, if not as UTF-8. */
  decode?: (bytes: Bytes) => string;
}

type Piece =
  { kind: "star" } | { kind: "one"; source: string } | { kind: "group"; operator: string; branches: Piece[][] };

const CLASSES: Record<string, string> = {
  alnum: "\\p{Alphabetic}\\p{Nd}",
  alpha: "\\p{Alphabetic}",
  ascii: "\\0-\\x7f",
  blank: " \\t",
  cntrl: "\\p{Cc}",
  digit: "0-9",
  graph: "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}",
  lower: "\\p{Lowercase}",
  print: "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Zs}",
  punct: "\\p{P}\\p{S}",
  space: " \\t-\\r\\u1680\\u2000-\\u2006\\u2008-\\u200a\\u2028\\u2029\\u205f\\u3000",
  upper: "\\p{Uppercase}",
  word: "\\p{Alphabetic}\\p{Nd}_",
  xdigit: "0-9A-Fa-f",
};

const literal = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

class Reader {
  readonly #characters: string[];
  readonly #extended: boolean;
  #at = 0;

  constructor(pattern: string, extended: boolean) {
    this.#characters = [...pattern];
    this.#extended = extended;
  }

  sequence(inGroup = false): Piece[] {
    const pieces: Piece[] = [];
    for (let next = this.#peek(); next !== undefined; next = this.#peek()) {
      if (inGroup && (next === "|" || next === ")")) break;
      this.#at++;
      const piece = this.#group(next) ?? this.#single(next);
      if (piece.kind !== "star" || pieces.at(-1)?.kind !== "star") pieces.push(piece);
    }
    return pieces;
  }

  #peek(ahead = 0): string | undefined {
    return this.#characters[this.#at + ahead];
  }

  #single(first: string): Piece {
    if (first === "*") return { kind: "star" };
    const special = first === "?" ? "." : first === "[" ? this.#bracket() : undefined;
    return { kind: "one", source: special ?? literal(this.#escaped(first)) };
  }

  #escaped(first: string): string {
    return first === "\\" && this.#peek() !== undefined ? (this.#characters[this.#at++] as string) : first;
  }

  #group(operator: string): Piece | undefined {
    if (!this.#extended || this.#peek() !== "(" || !"?*+@!".includes(operator)) return undefined;
    const start = this.#at;
    const branches: Piece[][] = [];
    while (this.#peek() !== undefined) {
      if (this.#characters[this.#at++] === ")") return { kind: "group", operator, branches };
      branches.push(this.sequence(true));
    }
    this.#at = start;
    return undefined;
  }

  #bracket(): string | undefined {
    const start = this.#at;
    const isNegated = this.#peek() === "!" || this.#peek() === "^";
    if (isNegated) this.#at++;
    let members = "";
    for (let isFirst = true; this.#peek() !== undefined; isFirst = false) {
      const next = this.#characters[this.#at++] as string;
      if (next === "]" && !isFirst) return `[${isNegated ? "^" : ""}${members}]`;
      const named = next === "[" && /^(?::(\w+):|=(.)=|\.(.)\.)\]/u.exec(this.#characters.slice(this.#at).join(""));
      if (named) {
        this.#at += [...named[0]].length;
        members += named[1] ? (CLASSES[named[1]] ?? "") : literal((named[2] ?? named[3]) as string);
        continue;
      }
      const low = this.#escaped(next);
      let high = low;
      if (this.#peek() === "-" && this.#peek(1) !== undefined && this.#peek(1) !== "]") {
        this.#at += 2;
        high = this.#escaped(this.#peek(-1) as string);
      }
      if (Number(low.codePointAt(0)) <= Number(high.codePointAt(0))) members += `${literal(low)}-${literal(high)}`;
    }
    this.#at = start;
    return undefined;
  }
}

/** Works on text, so that `?` is a character: see `toText`. */
export class Pattern {
  readonly #pieces: Piece[];
  readonly #flags: string;
  readonly #whole: RegExp | undefined;
  readonly #sticky = new Map<string, RegExp>();
  /** The shortest and the longest match at a place, for a pattern whose one star, if any, makes that quick. */
  readonly #prefixes: RegExp[] | undefined;

  readonly #options: PatternOptions;
  #backwards: Pattern | undefined;

  constructor(pattern: Bytes | Piece[], options: PatternOptions = {}) {
    const { ignoreCase, extended = false, decode = toText } = options;
    this.#options = options;
    this.#pieces = typeof pattern === "string" ? new Reader(decode(pattern), extended).sequence() : pattern;
    this.#flags = ignoreCase ? "sui" : "su";
    if (this.#pieces.some(({ kind }) => kind === "group")) return;
    const source = this.#pieces.map((piece) => (piece.kind === "one" ? piece.source : ".*")).join("");
    if (source.split(".*").length <= 2) {
      this.#prefixes = [source.replace(".*", ".*?"), source].map((each) => new RegExp(each, `${this.#flags}y`));
    }
    // Each part between two stars takes its first match and keeps it, so many stars cost no more than one.
    const whole = source.split(".*").map((part, index, { length }) => {
      if (index === 0) return part;
      return index === length - 1 ? `.*${part}` : `(?=(.*?${part}))\\${index}`;
    });
    this.#whole = new RegExp(`^${whole.join("")}$`, this.#flags);
  }

  matches(text: string): boolean {
    return this.#whole?.test(text) ?? this.#follow(this.#pieces, text, [0]).includes(text.length);
  }

  /** Where the shortest or the longest match that begins at `start` ends. */
  prefix(text: string, start: number, isLongest: boolean): number | undefined {
    const regex = this.#prefixes?.[Number(isLongest)];
    if (!regex) return this.#follow(this.#pieces, text, [start]).at(isLongest ? -1 : 0);
    regex.lastIndex = start;
    return regex.test(text) ? regex.lastIndex : undefined;
  }

  /** Where the shortest or the longest match that reaches the end begins. It reads backwards, to take linear time. */
  suffix(text: string, isLongest: boolean): number | undefined {
    this.#backwards ??= new Pattern(reversed(this.#pieces), this.#options);
    const length = this.#backwards.prefix([...text].reverse().join(""), 0, isLongest);
    return length === undefined ? undefined : text.length - length;
  }

  #follow(pieces: Piece[], text: string, starts: number[]): number[] {
    return pieces.reduce((places, piece) => (places.length === 0 ? places : this.#step(piece, text, places)), starts);
  }

  #step(piece: Piece, text: string, starts: number[]): number[] {
    if (piece.kind === "star") return placesFrom(text, starts[0] as number);
    if (piece.kind === "one") {
      const regex = this.#sticky.get(piece.source) ?? new RegExp(piece.source, `${this.#flags}y`);
      this.#sticky.set(piece.source, regex);
      return starts.flatMap((start) => {
        regex.lastIndex = start;
        return regex.test(text) ? [regex.lastIndex] : [];
      });
    }
    const once = (start: number): number[] => piece.branches.flatMap((branch) => this.#follow(branch, text, [start]));
    const others = (start: number): number[] => [...new Set(placesFrom(text, start)).difference(new Set(once(start)))];
    const ends = new Set(starts.flatMap(piece.operator === "!" ? others : once));
    if ("*+".includes(piece.operator)) for (const end of ends) for (const further of once(end)) ends.add(further);
    if ("*?".includes(piece.operator)) for (const start of starts) ends.add(start);
    return [...ends].sort((a, b) => a - b);
  }
}

function reversed(pieces: Piece[]): Piece[] {
  return pieces
    .toReversed()
    .map((piece) => (piece.kind === "group" ? { ...piece, branches: piece.branches.map(reversed) } : piece));
}

/** Every boundary between characters, from `start` to the end. */
export function placesFrom(text: string, start: number): number[] {
  const places = [start];
  for (let at = start; at < text.length; places.push(at)) at += Number(text.codePointAt(at)) > 0xffff ? 2 : 1;
  return places;
}

export function patternMatcher(pattern: Bytes, options?: PatternOptions): (name: Bytes) => boolean {
  const compiled = new Pattern(pattern, options);
  const decode = options?.decode ?? toText;
  return (name) => compiled.matches(decode(name));
}

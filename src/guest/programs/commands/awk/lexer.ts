import { type Bytes, Failure, refuse } from "../../system.ts";
import { C_ESCAPES } from "../shared/escapes.ts";
import { Scanner } from "../shared/scanner.ts";

export interface Token {
  /** A keyword or an operator is its own kind. */
  kind: "number" | "string" | "regex" | "name" | "call" | "end" | (string & {});
  text: Bytes;
  line: number;
}

const KEYWORDS =
  /^(BEGIN|END|BEGINFILE|ENDFILE|function|func|if|else|while|for|do|break|continue|next|nextfile|exit|return|delete|in|getline|print|printf|switch|case|default)$/;
const SKIPPED = /(?:[ \t\r]|\\\r?\n|#[^\n]*)*/y;
const NUMBER = /0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?/y;
const STRING = /"((?:\\[\s\S]|[^"\\\n])*)"/y;
const REGEX = /\/((?:\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\\n])*\]|\\[\s\S]|[^/\\\n[])*)\//y;
const OPERATOR = /\*\*=?|[-+*/%^!<>=]=|&&|\|\||\|&|\+\+|--|!~|>>|[-+*/%^!<>=|?:~$,;(){}[\]\n@]/y;
/** After these a slash divides. */
const ENDS_OPERAND = /^(number|string|regex|name|\)|\]|\+\+|--|\$)$/;
const CONTINUES_LINE = /^(,|&&|\|\||\?|:|do|else|\{|\n)$/;

export const syntaxError = (line: number, problem: Bytes): Failure => new Failure(`cmd. line:${line}: ${problem}`);

export function tokenize(source: Bytes): Token[] {
  const tokens: Token[] = [];
  const scanner = new Scanner(source);
  let line = 1;
  const take = (sticky: RegExp): string | undefined => {
    const found = scanner.take(sticky);
    if (found) line += found[0].split("\n").length - 1;
    return found?.[1] ?? found?.[0];
  };
  for (take(SKIPPED); !scanner.isAtEnd; take(SKIPPED)) {
    const [start, first, previous] = [line, source.charAt(scanner.at), tokens.at(-1)];
    const closesCondition = previous?.kind === ")" && /^(if|while|for)$/.test(beforeParentheses(tokens));
    const isRegex = first === "/" && (closesCondition || !ENDS_OPERAND.test(previous?.kind ?? ""));
    let kind =
      first === '"' ? "string" : isRegex ? "regex" : /[\d.]/.test(first) ? "number" : /\w/.test(first) ? "name" : "";
    const text = take({ string: STRING, regex: REGEX, number: NUMBER, name: /\w+/y }[kind] ?? OPERATOR);
    if (text === undefined) {
      throw syntaxError(
        line,
        isRegex || first === '"' ? `unterminated ${kind}` : `invalid char '${first}' in expression`,
      );
    }
    if (kind === "" && (text === "@" || text === "|&")) refuse(`awk: the operator ${text}`);
    if (kind === "" || (kind === "name" && KEYWORDS.test(text))) kind = text.replace("**", "^");
    if (kind === "name" && source[scanner.at] === "(") kind = "call";
    if (kind !== "\n" || !CONTINUES_LINE.test(previous?.kind ?? "\n")) tokens.push({ kind, text, line: start });
  }
  return [...tokens, { kind: "end", text: "end of program", line }];
}

function beforeParentheses(tokens: Token[]): string {
  let depth = 0;
  const open = tokens.findLastIndex(({ kind }) => {
    depth += Number(kind === ")") - Number(kind === "(");
    return depth === 0;
  });
  return tokens[open - 1]?.kind ?? "";
}

/** The bytes that a string's escapes stand for. */
export function readEscapes(text: Bytes, warn: (message: Bytes) => void): Bytes {
  return text.replace(/\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|(.))/gs, (_, octal, hex, other) => {
    if (!other) return String.fromCharCode(Number.parseInt(octal ?? hex, octal ? 8 : 16) & 255);
    if (!/["\\abfnrtv\n]/.test(other)) warn(`escape sequence \`\\${other}' treated as plain \`${other}'`);
    return other === "\n" ? "" : (C_ESCAPES[other] ?? other);
  });
}

import { isDeepStrictEqual } from "node:util";
import { hasLargeIntegers } from "../../util/json.ts";
import { magnitudes } from "./compare.ts";
import { quote } from "./report.ts";
import { asData, asNumber, asPlain } from "./values.ts";

/** `Name` is a name as written, and later what it resolves to. */
export type Term<Name> = { value: unknown } | { name: Name };

export interface Comparison<Name> {
  left: Term<Name>;
  /** Without an operator, `left` is tested alone. */
  operator?: string;
  right?: Term<Name>;
}

/** Alternatives, each a list of comparisons that must all hold. */
export type Assertion<Name> = Comparison<Name>[][];

const MAX_CHARACTERS = 10_000;
const TOKEN = /"[^"]*"|'[^']*'|[=!<>&|]+|[^\s=!<>&|"'()]+|\S/g;
const OPERATORS = new Map<string, (left: unknown, right: unknown) => boolean>([
  ["==", (left, right) => left === right || isDeepStrictEqual(left, right)],
  ["!=", (left, right) => left !== right && !isDeepStrictEqual(left, right)],
  ["<", ordering((left, right) => left < right)],
  ["<=", ordering((left, right) => left <= right)],
  [">", ordering((left, right) => left > right)],
  [">=", ordering((left, right) => left >= right)],
]);

function ordering(
  test: (...pair: ReturnType<typeof magnitudes>) => boolean,
): (left: unknown, right: unknown) => boolean {
  return (left, right) => test(...magnitudes(left, right));
}

/** The assertion, or else why the text is none. */
export function parseAssertion(text: string): Assertion<string> | string {
  if (text.length > MAX_CHARACTERS) return `An assertion has at most ${MAX_CHARACTERS} characters.`;
  const assertion: Assertion<string> = [[]];
  let tokens: string[] = [];
  for (const token of [...(text.match(TOKEN) ?? []), "and"]) {
    const isOr = token === "or" || token === "||";
    if (!isOr && token !== "and" && token !== "&&") {
      tokens.push(token);
      continue;
    }
    const comparison = comparisonOf(tokens);
    if (!comparison) {
      return `${quote(text)} cannot be evaluated. Write A, or A == B (also != < <= > >=), joined by 'and' and 'or'.`;
    }
    assertion.at(-1)?.push(comparison);
    if (isOr) assertion.push([]);
    tokens = [];
  }
  return assertion;
}

function comparisonOf(tokens: string[]): Comparison<string> | undefined {
  const [first = "", operator = "", second = ""] = tokens;
  const [left, right] = [termOf(first), termOf(second)];
  if (left && tokens.length === 1) return { left };
  return left && right && tokens.length === 3 && OPERATORS.has(operator) ? { left, operator, right } : undefined;
}

function termOf(token: string): Term<string> | undefined {
  if (/^(["']).*\1$/s.test(token)) return { value: token.slice(1, -1) };
  if (["true", "false", "null"].includes(token)) return { value: asData(token) };
  if (!Number.isNaN(asNumber(token))) return { value: hasLargeIntegers(token) ? token : Number(token) };
  return /^[\p{L}\p{N}_$]/u.test(token) ? { name: token.replace(/\[(\d+)\]/g, ".$1") } : undefined;
}

export function mapNames<A, B>(assertion: Assertion<A>, map: (name: A, isRight: boolean) => Term<B>): Assertion<B> {
  const mapped = (term: Term<A>, isRight: boolean): Term<B> => ("name" in term ? map(term.name, isRight) : term);
  return assertion.map((all) =>
    all.map(({ left, operator, right }) => ({
      left: mapped(left, false),
      operator,
      right: right && mapped(right, true),
    })),
  );
}

export function holds<Name>(assertion: Assertion<Name>, read: (name: Name) => unknown): boolean {
  const valueFor = (term: Term<Name>): unknown => ("name" in term ? read(term.name) : term.value) ?? null;
  return assertion.some((all) =>
    all.every(({ left, operator = "", right }) =>
      right ? OPERATORS.get(operator)?.(asPlain(valueFor(left)), asPlain(valueFor(right))) : isTrue(valueFor(left)),
    ),
  );
}

/** The text "false" is false too, since that is what an untyped flag holds. */
function isTrue(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length > 0;
  return Boolean(value) && value !== "false";
}

import { diffArrays } from "diff/lib/diff/array.js";
import { isObject } from "../../../util/values.ts";
import { load } from "../../kernel.ts";

const SHORT_CHARS = 12;
const LINE_CHARS = 80;
const CONTEXT_LINES = 5;
const MOST_LINES = 50;
const MOST_CAUSES = 20;
const LEGEND = "+ actual - expected";

const HEADLINES: Record<string, string> = {
  strictEqual: "Expected values to be strictly equal:",
  deepStrictEqual: "Expected values to be strictly deep-equal:",
  partialDeepStrictEqual: "Expected values to be partially and strictly deep-equal:",
};

const hasIdentity = (value: unknown): boolean => Object(value) === value;

export function inspect(value: unknown, options?: object): string {
  return load("node/inspect/inspect").inspect(value, options);
}

/** Two errors differ in their stacks however alike they are, so a comparison shows them without. */
function withoutStack(value: unknown, depth = 0): unknown {
  if (!Error.isError(value) || depth > MOST_CAUSES) return value;
  const copy = Object.setPrototypeOf(new Error(), Object.getPrototypeOf(value));
  Object.defineProperties(copy, {
    ...Object.getOwnPropertyDescriptors(value),
    message: { value: value.message },
    stack: { value: undefined },
    ...("cause" in value && { cause: { value: withoutStack(value.cause, depth + 1) } }),
  });
  return copy;
}

/** One property to a line, in a fixed order, so that lines can be compared. */
function spell(value: unknown): string {
  const options = {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: null,
    sorted: true,
    getters: true,
    showProxy: false,
  };
  return inspect(value, options);
}

function compareLine(actual: unknown, expected: unknown, a: string, b: string): string {
  const quotes = [actual, expected].filter((value) => typeof value === "string").length * 2;
  if (a.length + b.length - quotes <= SHORT_CHARS && (actual !== 0 || expected !== 0)) return `\n${a} !== ${b}`;
  const at = a.length + b.length <= LINE_CHARS ? a.split("").findIndex((char, i) => char !== b[i]) : -1;
  return `${LEGEND}\n\n+ ${a}\n- ${b}${at >= 3 ? `\n${" ".repeat(at + 2)}^` : ""}`;
}

function compareLines(a: string[], b: string[], ignoreCommas: boolean): string {
  const comparator = (x: string, y: string): boolean => x === y || (ignoreCommas && (`${x},` === y || x === `${y},`));
  const changes = diffArrays(a, b, { comparator });
  let skipped = "";
  let [inA, inB] = [0, 0];
  const lines = changes.flatMap(({ added, removed, value }, index) => {
    if (!added) inA += value.length;
    if (!removed) inB += value.length;
    if (added || removed) return value.map((line) => `${removed ? "+" : "-"} ${line}`);
    const same = a
      .slice(inA - value.length, inA)
      .map((line, i) => `  ${line.endsWith(",") ? line : b[inB - value.length + i]}`);
    if (index === changes.length - 1) return same.slice(0, CONTEXT_LINES);
    if (same.length <= CONTEXT_LINES + 2) return same;
    skipped = "\n... Skipped lines";
    return [...same.slice(0, CONTEXT_LINES), "...", same.at(-1)];
  });
  return `${LEGEND}${skipped}\n\n${lines.join("\n")}`;
}

function abridge(lines: string[], kept: number, isFull: boolean): string {
  return lines.length > MOST_LINES && !isFull ? [...lines.slice(0, kept), "..."].join("\n") : lines.join("\n");
}

function describeDifference(
  actual: unknown,
  expected: unknown,
  operator: string,
  isFull: boolean,
  custom?: string,
): string {
  const byReference = operator === "strictEqual" && hasIdentity(actual) && hasIdentity(expected);
  const headline = byReference ? 'Expected "actual" to be reference-equal to "expected":' : HEADLINES[operator];
  const [a, b] = [spell(actual), spell(expected)];
  if (!`${a}${b}`.includes("\n") && !(isObject(actual) && isObject(expected))) {
    return `${custom || headline}\n${compareLine(actual, expected, a, b)}\n`;
  }
  if (a !== b) return `${custom || headline}\n${compareLines(a.split("\n"), b.split("\n"), isObject(actual))}\n`;
  const skipped = a.split("\n").length > MOST_LINES && !isFull ? "\n... Skipped lines" : "";
  const same = custom || "Values have same structure but are not reference-equal:";
  return `${same}${skipped}\n\n${abridge(a.split("\n"), MOST_LINES, isFull)}\n`;
}

function describeSameness(actual: unknown, operator: string, isFull: boolean): string {
  const lines = spell(actual).split("\n");
  const strict = hasIdentity(actual) ? 'not to be reference-equal to "expected"' : "to be strictly unequal to";
  const headline = `Expected "actual" ${operator === "notStrictEqual" ? strict : "not to be strictly deep-equal to"}:`;
  if (lines.length > 1) return `${headline}\n\n${abridge(lines, MOST_LINES - 4, isFull)}\n`;
  return `${headline}${`${lines[0]}`.length > 5 ? "\n\n" : " "}${lines[0]}`;
}

/** The message of a failed comparison, as Node words it. */
export function describeFailure(
  actual: unknown,
  expected: unknown,
  operator: string,
  custom?: string,
  isFull = false,
): string {
  if (Error.isError(actual) && Error.isError(expected))
    [actual, expected] = [withoutStack(actual), withoutStack(expected)];
  if (operator in HEADLINES) return describeDifference(actual, expected, operator, isFull, custom);
  if (custom !== undefined) return custom;
  if (operator === "notStrictEqual" || operator === "notDeepStrictEqual")
    return describeSameness(actual, operator, isFull);
  const [a, b] = [actual, expected].map((value) =>
    isFull ? spell(value) : spell(value).replace(/^(.{509}).{4,}/s, "$1..."),
  );
  if (operator === "deepEqual") {
    return `Expected values to be loosely deep-equal:\n\n${a}\n\nshould loosely deep-equal\n\n${b}`;
  }
  if (operator !== "notDeepEqual") return `${a} ${operator} ${b}`;
  if (a === b) return `Expected "actual" not to be loosely deep-equal to:\n\n${a}`;
  return `Expected values not to be loosely deep-equal:\n\n${a}\n\nshould not loosely deep-equal\n\n${b}`;
}

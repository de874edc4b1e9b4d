import types from "node:util/types";
import { host } from "../kernel.ts";
import { inspect } from "./assert/diff.ts";
import { AssertionError, fail, type Message } from "./assert/error.ts";
import { throwing } from "./assert/throws.ts";
import { errors } from "./shared/checks.ts";
import { refusingAll } from "./shared/refusing.ts";
import { isDeepEqual } from "./util/deep-equal.ts";

type EqualityTest = (...args: [actual?: unknown, expected?: unknown, message?: Message]) => void;

/** The call to `callee` that is now running, as the script wrote it. */
function sourceOfCall(callee: () => void): string {
  const trace = { stack: "" };
  Error.captureStackTrace(trace, callee);
  const [, path = "", line, column] = /^ {4}at (?:[^/\n]*\()?(\/.*):(\d+):(\d+)\)?$/m.exec(trace.stack) ?? [];
  return host("module", "callAt", path, Number(line), Number(column)) ?? "(its source is unknown)";
}

function truthiness(): (...args: [value?: unknown, message?: Message]) => void {
  return function ok(...args) {
    if (args[0]) return;
    const wording =
      args.length === 0
        ? "No value argument passed to `assert.ok()`"
        : `The expression evaluated to a falsy value:\n\n  ${sourceOfCall(ok)}\n`;
    fail(args[1], { actual: args[0], expected: true, operator: "==" }, wording);
  };
}

function comparer(operator: string, holds: (actual: unknown, expected: unknown) => boolean): EqualityTest {
  return (...args) => {
    if (args.length < 2) {
      throw errors().coded(TypeError, "ERR_MISSING_ARGS", 'The "actual" and "expected" arguments must be specified');
    }
    const [actual, expected, message] = args;
    if (!holds(actual, expected)) fail(message, { actual, expected, operator });
  };
}

function matcher(operator: string, wanted: boolean): (text: unknown, pattern: unknown, message?: Message) => void {
  return (actual, expected, message) => {
    if (!types.isRegExp(expected)) throw errors().wrongType("regexp", "an instance of RegExp", expected);
    if (typeof actual === "string" && expected.test(actual) === wanted) return;
    const verb = wanted ? "did not match" : "was expected to not match";
    const wording =
      typeof actual === "string"
        ? `The input ${verb} the regular expression ${expected}. Input:\n\n${inspect(actual)}\n`
        : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`;
    fail(message, { actual, expected, operator }, wording);
  };
}

function ifError(value: unknown): void {
  if (value === null || value === undefined) return;
  const { message, constructor: Kind } = value as Error;
  const shown = typeof message === "string" ? message || Kind.name : inspect(value);
  fail(`ifError got unwanted exception: ${shown}`, { actual: value, expected: null, operator: "ifError" });
}

// biome-ignore lint/suspicious/noDoubleEquals: this is what assert.equal means.
const looselyEqual = (a: unknown, b: unknown): boolean => a == b || Object.is(a, b);

const shared = {
  AssertionError,
  ok: truthiness(),
  fail: (message?: Message): never => fail(message, { operator: "fail" }, "Failed"),
  strictEqual: comparer("strictEqual", Object.is),
  notStrictEqual: comparer("notStrictEqual", (a, b) => !Object.is(a, b)),
  deepStrictEqual: comparer("deepStrictEqual", (a, b) => isDeepEqual(a, b, "strict")),
  notDeepStrictEqual: comparer("notDeepStrictEqual", (a, b) => !isDeepEqual(a, b, "strict")),
  partialDeepStrictEqual: comparer("partialDeepStrictEqual", (a, b) => isDeepEqual(a, b, "partial")),
  match: matcher("match", true),
  doesNotMatch: matcher("doesNotMatch", false),
  ifError,
  ...throwing,
  ...refusingAll("assert", "Assert CallTracker", "Call the functions of node:assert directly."),
};

const strict = Object.assign(truthiness(), shared, {
  equal: shared.strictEqual,
  notEqual: shared.notStrictEqual,
  deepEqual: shared.deepStrictEqual,
  notDeepEqual: shared.notDeepStrictEqual,
});

export default Object.assign(shared.ok, shared, {
  equal: comparer("==", looselyEqual),
  notEqual: comparer("!=", (a, b) => !looselyEqual(a, b)),
  deepEqual: comparer("deepEqual", (a, b) => isDeepEqual(a, b, "loose")),
  notDeepEqual: comparer("notDeepEqual", (a, b) => !isDeepEqual(a, b, "loose")),
  strict: Object.assign(strict, { strict }),
});

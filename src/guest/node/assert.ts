import types from "node:util/types";
import { host } from "../kernel.ts";
import { CallTracker } from "./assert/call-tracker.ts";
import { inspect } from "./assert/diff.ts";
import { AssertionError, fail, type Message } from "./assert/error.ts";
import { throwing } from "./assert/throws.ts";
import { checkGiven, checkOneOf, errors } from "./shared/checks.ts";
import { known } from "./shared/known.ts";
import { keepNames } from "./shared/show.ts";
import { isDeepEqual, type Mode } from "./util/deep-equal.ts";

type EqualityTest = (...args: [actual?: unknown, expected?: unknown, message?: Message]) => void;

interface AssertOptions {
  diff?: string;
  strict?: boolean;
  skipPrototype?: boolean;
}

/** Those of each `Assert`. A method that is taken off its object has none. */
const optionsOf = new WeakMap<object, AssertOptions>();

/** The call to `callee` that is now running, as the script wrote it. */
function sourceOfCall(callee: () => void): string {
  const trace = { stack: "" };
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = Math.max(limit, 10);
  Error.captureStackTrace(trace, callee);
  Error.stackTraceLimit = limit;
  const [, path = "", line, column] = /^ {4}at (?:[^/\n]*\()?(\/.*):(\d+):(\d+)\)?$/m.exec(trace.stack) ?? [];
  const source = host("module", "callAt", path, Number(line), Number(column)) ?? "(its source is unknown)";
  return source.replace(/^\./, "").replace(/[^\t -\uffff]/g, (control) => JSON.stringify(control).slice(1, -1));
}

function truthiness(): (...args: [value?: unknown, message?: Message]) => void {
  return function ok(...args) {
    if (known(args[0])) return;
    const wording =
      args.length === 0
        ? "No value argument passed to `assert.ok()`"
        : `The expression evaluated to a falsy value:\n\n  ${sourceOfCall(ok)}\n`;
    fail(args[1], { actual: args[0], expected: true, operator: "==" }, wording);
  };
}

function comparer(
  operator: string,
  holds: (actual: unknown, expected: unknown, strictness: Mode) => boolean,
): EqualityTest {
  return function (this: object, ...args) {
    checkGiven(args, "actual", "expected");
    const [actual, expected, message] = args;
    const { diff, skipPrototype } = optionsOf.get(this) ?? {};
    if (!holds(known(actual), known(expected), skipPrototype ? "shape" : "strict"))
      fail(message, { actual, expected, operator, diff });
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
  const shown = typeof message === "string" ? message || (Kind?.name ?? "") : inspect(value);
  fail(`ifError got unwanted exception: ${shown}`, { actual: value, expected: null, operator: "ifError" });
}

// biome-ignore lint/suspicious/noDoubleEquals: this is what assert.equal means.
const looselyEqual = (a: unknown, b: unknown): boolean => a == b || Object.is(a, b);

const shared = {
  AssertionError,
  fail: (message?: Message): never => fail(message, { operator: "fail" }, "Failed"),
  strictEqual: comparer("strictEqual", Object.is),
  notStrictEqual: comparer("notStrictEqual", (a, b) => !Object.is(a, b)),
  deepStrictEqual: comparer("deepStrictEqual", isDeepEqual),
  notDeepStrictEqual: comparer("notDeepStrictEqual", (a, b, mode) => !isDeepEqual(a, b, mode)),
  partialDeepStrictEqual: comparer("partialDeepStrictEqual", (a, b) => isDeepEqual(a, b, "partial")),
  match: matcher("match", true),
  doesNotMatch: matcher("doesNotMatch", false),
  ifError,
  ...throwing,
};

const strictly = {
  equal: shared.strictEqual,
  notEqual: shared.notStrictEqual,
  deepEqual: shared.deepStrictEqual,
  notDeepEqual: shared.notDeepStrictEqual,
};

const loosely = {
  equal: comparer("==", looselyEqual),
  notEqual: comparer("!=", (a, b) => !looselyEqual(a, b)),
  deepEqual: comparer("deepEqual", (a, b) => isDeepEqual(a, b, "loose")),
  notDeepEqual: comparer("notDeepEqual", (a, b) => !isDeepEqual(a, b, "loose")),
};

function Assert(this: object, options: AssertOptions = {}): void {
  if (!new.target) {
    throw errors().coded(
      TypeError,
      "ERR_CONSTRUCT_CALL_REQUIRED",
      "Class constructor Assert cannot be invoked without `new`",
    );
  }
  const { diff = "simple", strict = true } = options;
  checkOneOf(diff, "options.diff", ["simple", "full"]);
  optionsOf.set(this, { ...options });
  if (strict) Object.assign(this, strictly);
}
Object.assign(Assert.prototype, shared, loosely, { ok: truthiness() });
keepNames({ Assert, CallTracker });

const [ok, strict] = [truthiness(), truthiness()];
const common = { ...shared, ok, strict, Assert, CallTracker };
Object.assign(strict, common, strictly);

export default Object.assign(ok, common, loosely);

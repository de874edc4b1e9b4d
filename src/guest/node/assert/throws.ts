import types from "node:util/types";
import { checkFunction, errors } from "../shared/checks.ts";
import { isDeepEqual } from "../util/deep-equal.ts";
import { describeFailure, inspect } from "./diff.ts";
import { fail, type Message } from "./error.ts";

type Attempted = { thrown: unknown } | undefined;
type ErrorCheck = ((thrown: unknown) => unknown) & { prototype?: object };
type Expectation = [expected?: unknown, message?: Message];

const EXPECTATIONS = "of type function or an instance of Error, RegExp, or Object";

class Comparison {}

function attempt(work: () => unknown): Attempted {
  checkFunction(work, "fn");
  try {
    work();
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

async function attemptAsync(work: unknown): Promise<Attempted> {
  const promise = typeof work === "function" ? work() : work;
  if (typeof promise !== "object" || typeof promise?.then !== "function" || typeof promise.catch !== "function") {
    if (promise === work) throw errors().wrongType("promiseFn", "of type function or an instance of Promise", work);
    const message = `Expected instance of Promise to be returned from the "promiseFn" function but got ${errors().received(promise)}.`;
    throw errors().coded(TypeError, "ERR_INVALID_RETURN_VALUE", message);
  }
  try {
    await promise;
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

function objectionOfFunction(thrown: unknown, expected: ErrorCheck): string | undefined {
  if (expected.prototype && thrown instanceof expected) return undefined;
  if (Object.prototype.isPrototypeOf.call(Error, expected)) {
    const start = `The error is expected to be an instance of "${expected.name}". Received`;
    if (!(thrown instanceof Error)) return `${start} "${inspect(thrown, { depth: -1 })}"`;
    return `${start} "${thrown.constructor.name}"${thrown.message ? `\n\nError message:\n\n${thrown.message}` : ""}`;
  }
  const verdict = expected.call({}, thrown);
  if (verdict === true) return undefined;
  const name = expected.name ? `"${expected.name}" ` : "";
  const caught = thrown instanceof Error ? `\n\nCaught error:\n\n${thrown}` : "";
  return `The ${name}validation function is expected to return "true". Received ${inspect(verdict)}${caught}`;
}

function objectionOfObject(thrown: unknown, expected: Record<string, unknown>): string | undefined {
  if (typeof thrown !== "object" || thrown === null) return describeFailure(thrown, expected, "deepStrictEqual");
  const keys = [
    ...Object.keys(expected),
    ...(expected instanceof Error || Error.isError(expected) ? ["name", "message"] : []),
  ];
  if (keys.length === 0) throw errors().wrongValue("error", expected, "may not be an empty object");
  const [has, wants] = [new Comparison(), new Comparison()];
  for (const key of keys) {
    const [value, wanted] = [Reflect.get(thrown, key), expected[key]];
    if (key in thrown) Reflect.set(has, key, value);
    Reflect.set(wants, key, typeof value === "string" && types.isRegExp(wanted) && wanted.test(value) ? value : wanted);
  }
  return isDeepEqual(has, wants, "strict") ? undefined : describeFailure(has, wants, "deepStrictEqual");
}

/** Why `thrown` is not what was expected, if it is not. */
function objection(thrown: unknown, expected: unknown): string | undefined {
  if (expected === undefined || expected === null) return undefined;
  if (typeof expected === "function") return objectionOfFunction(thrown, expected as ErrorCheck);
  if (types.isRegExp(expected)) {
    const text = String(thrown);
    const wording = `The input did not match the regular expression ${expected}. Input:\n\n${inspect(text)}\n`;
    return expected.test(text) ? undefined : wording;
  }
  if (typeof expected === "object") return objectionOfObject(thrown, expected as Record<string, unknown>);
  throw errors().wrongType("error", EXPECTATIONS, expected);
}

/** A text in the place of the expected error is the assertion's message, and checks nothing. */
function checkMessage(thrown: unknown, text: string, message: Message): void {
  if (message !== undefined) throw errors().wrongType("error", EXPECTATIONS, text);
  if (thrown !== text && (thrown as Error | undefined)?.message !== text) return;
  const problem = `The error${thrown === text ? "" : " message"} "${text}" is identical to the message.`;
  throw errors().coded(TypeError, "ERR_AMBIGUOUS_ARGUMENT", `The "error/message" argument is ambiguous. ${problem}`);
}

function expectFailure(operator: string, noun: string, outcome: Attempted, [expected, message]: Expectation): void {
  if (typeof expected === "string") {
    checkMessage(outcome?.thrown, expected, message);
    [expected, message] = [undefined, expected];
  }
  if (!outcome) {
    const name = (expected as Error | undefined)?.name;
    fail(`Missing expected ${noun}${name ? ` (${name})` : ""}${message ? `: ${message}` : "."}`, {
      expected,
      operator,
    });
  }
  const wording = objection(outcome.thrown, expected);
  // A message of the caller's own heads a comparison of objects, as it heads any other.
  if (
    wording &&
    typeof message === "string" &&
    typeof expected === "object" &&
    !types.isRegExp(expected) &&
    Object(outcome.thrown) !== outcome.thrown
  ) {
    message = describeFailure(outcome.thrown, expected, "deepStrictEqual", message);
  }
  if (wording) fail(message, { actual: outcome.thrown, expected, operator }, wording);
}

function expectSuccess(operator: string, noun: string, outcome: Attempted, [expected, message]: Expectation): void {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (!outcome) return;
  const { thrown } = outcome;
  if (objection(thrown, expected)) throw thrown;
  const wording = `Got unwanted ${noun}${message ? `: ${message}` : "."}\nActual message: "${(thrown as Error)?.message}"`;
  fail(wording, { actual: thrown, expected, operator });
}

export const throwing = {
  throws: (work: () => unknown, ...rest: Expectation): void =>
    expectFailure("throws", "exception", attempt(work), rest),
  doesNotThrow: (work: () => unknown, ...rest: Expectation): void =>
    expectSuccess("doesNotThrow", "exception", attempt(work), rest),
  rejects: async (work: unknown, ...rest: Expectation): Promise<void> =>
    expectFailure("rejects", "rejection", await attemptAsync(work), rest),
  doesNotReject: async (work: unknown, ...rest: Expectation): Promise<void> =>
    expectSuccess("doesNotReject", "rejection", await attemptAsync(work), rest),
};

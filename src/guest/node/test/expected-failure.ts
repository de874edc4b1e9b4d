import assert from "node:assert";
import { isObject } from "../../../util/values.ts";
import { errors } from "../shared/checks.ts";
import { failure, type TestFailure } from "./events.ts";

/** The option `expectFailure`. `match` is what `assert.throws` takes. */
export interface ExpectedFailure {
  label?: string;
  match?: assert.AssertPredicate;
}

export function expectedFailureOf(given: unknown): ExpectedFailure | undefined {
  if (given === undefined || given === false) return undefined;
  if (typeof given === "string") return { label: given };
  if (typeof given === "function" || given instanceof RegExp) return { match: given };
  if (!isObject(given)) return {};
  const keys = Object.keys(given);
  if (keys.length === 0) throw errors().wrongValue("options.expectFailure", given, "must not be an empty object");
  return keys.every((key) => key === "label" || key === "match") ? given : { match: given };
}

/** The error of a test that was expected to fail, and ended with `error`. */
export function invert(error: TestFailure | undefined, { match }: ExpectedFailure): TestFailure | undefined {
  if (!error) return failure("test was expected to fail but passed", "expectedFailure");
  try {
    const thrown = error.failureType === "testCodeFailure" ? error.cause : error;
    assert.throws(() => {
      throw thrown;
    }, match as assert.AssertPredicate);
    return undefined;
  } catch (cause) {
    const message = "The test failed, but the error did not match the expected validation";
    return Object.assign(failure(message, "testCodeFailure"), { cause });
  }
}

import { checkObject } from "../shared/checks.ts";
import { describeFailure } from "./diff.ts";

export type Message = string | Error | undefined;

export interface FailureDetails {
  message?: unknown;
  actual?: unknown;
  expected?: unknown;
  operator?: string;
}

export class AssertionError extends Error {
  constructor(details: FailureDetails) {
    checkObject(details, "options");
    const { message, actual, expected, operator } = details;
    const custom = message === undefined || message === null ? undefined : String(message);
    super(describeFailure(actual, expected, `${operator}`, custom));
    Object.assign(this, {
      generatedMessage: !message,
      code: "ERR_ASSERTION",
      actual,
      expected,
      operator,
      diff: "simple",
    });
    Object.defineProperty(this, "name", { value: "AssertionError", writable: true, configurable: true });
    const frames = `${this.stack}`.split("\n").filter((line) => line.startsWith("    at "));
    this.stack = [`${this}`, ...frames].join("\n");
  }

  override toString(): string {
    return `${this.name} [ERR_ASSERTION]: ${this.message}`;
  }
}

/** Throws the caller's own error, or one with the caller's message, or else one with `wording` or a comparison. */
export function fail(given: Message, details: FailureDetails, wording?: string): never {
  if (given instanceof Error) throw given;
  throw Object.assign(new AssertionError({ ...details, message: given ?? wording }), { generatedMessage: !given });
}

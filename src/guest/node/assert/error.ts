import { checkObject } from "../shared/checks.ts";
import { INSPECT } from "../shared/symbols.ts";
import { describeFailure, inspect } from "./diff.ts";

export type Message = string | Error | undefined;

export interface FailureDetails {
  message?: unknown;
  actual?: unknown;
  expected?: unknown;
  operator?: string;
  diff?: string | undefined;
  stackStartFn?: () => void;
}

function shortened(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const lines = value.split("\n", 11);
  if (lines.length > 10) return `${lines.slice(0, 10).join("\n")}\n...`;
  return value.length > 512 ? `${value.slice(512)}...` : value;
}

export class AssertionError extends Error {
  constructor(details: FailureDetails) {
    checkObject(details, "options");
    const { message, actual, expected, operator, diff = "simple" } = details;
    const custom = message === undefined || message === null ? undefined : String(message);
    super(describeFailure(actual, expected, `${operator}`, custom, diff === "full"));
    Object.assign(this, {
      generatedMessage: !message,
      code: "ERR_ASSERTION",
      actual,
      expected,
      operator,
      diff,
    });
    const name = { __proto__: null, value: "AssertionError", writable: true, configurable: true };
    Object.defineProperty(this, "name", name);
    // With no message, so that no line of one can pass for a frame.
    const trace = { stack: "" };
    Error.captureStackTrace(trace, details.stackStartFn ?? new.target);
    this.stack = `${this}${`${trace.stack}`.replace(/^.*/, "")}`;
  }

  /** The message has shown the values, so here they are cut short. */
  [INSPECT](_depth: number, options: object): string {
    const { actual, expected } = this as FailureDetails;
    Object.assign(this, { actual: shortened(actual), expected: shortened(expected) });
    try {
      return inspect(this, { ...options, customInspect: false, depth: 0 });
    } finally {
      Object.assign(this, { actual, expected });
    }
  }

  override toString(): string {
    return `${this.name} [ERR_ASSERTION]: ${this.message}`;
  }
}

/** Throws the caller's own error, or one with the caller's message, or else one with `wording` or a comparison. */
export function fail(given: Message, details: FailureDetails, wording?: string): never {
  if (given instanceof Error || Error.isError(given)) throw given;
  throw Object.assign(new AssertionError({ ...details, message: given ?? wording }), { generatedMessage: !given });
}

import * as z from "zod";
import { misuse } from "../protocol/errors.ts";

/** What callers pass is checked against strict schemas: a restriction that is misspelt would otherwise be no restriction. */

export const TEXT = z.string("must be a string");
export const NAME = z.string("must be a string that is not empty").min(1);
export const TEXT_LIST = z.array(TEXT, "must be a list of strings");
export const TEXT_MAP = z.record(z.string(), TEXT, "must be an object of strings");
export const FLAG = z.boolean("must be true or false");
export const CALLBACK = z.custom((value) => typeof value === "function", "must be a function");
export const SIGNAL = z.custom((value) => value instanceof AbortSignal, "must be an AbortSignal");

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `, ${least} or more` : ` from ${least} to ${most}`;
  return z.int(`must be a whole number${range}`).min(least).max(most);
}

export function oneOf(choices: readonly string[]): z.ZodType<string> {
  return z.enum(choices, `must be one of ${choices.join(", ")}`);
}

/** An object that may hold any of these keys and no other. The compiler holds `shape` to the keys of `Options`. */
export function optionsOf<Options>(
  shape: Record<keyof NonNullable<Options>, z.ZodType>,
  { required = [], noun = "option" }: { required?: (keyof Options)[]; noun?: string } = {},
): z.ZodType {
  const entries = Object.entries<z.ZodType>(shape);
  const fields = entries.map(([key, schema]) => [key, required.includes(key as never) ? schema : schema.optional()]);
  const known = Object.keys(shape).join(", ");
  return z.strictObject(Object.fromEntries(fields), {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `There is no ${noun} '${issue.keys[0]}'. The ${noun}s are ${known}`
        : "must be an object",
  });
}

/** Throws `BAD_USAGE` for the first fault, naming the method and the place. */
export function checkArgument(method: string, name: string, schema: z.ZodType, value: unknown): void {
  // Compiling a schema takes longer than most programs would ever save by it.
  const [issue] = schema.safeParse(value, { jitless: true }).error?.issues ?? [];
  if (!issue) return;
  const place = [name, ...issue.path.map(String)].join(".");
  misuse(`${method}: ${place}${issue.code === "unrecognized_keys" ? ":" : ""} ${issue.message}.`);
}

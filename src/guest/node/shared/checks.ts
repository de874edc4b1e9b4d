import { load } from "../../kernel.ts";

/** Loaded only once there is something to throw. */
export function errors(): Units["node/shared/errors"] {
  return load("node/shared/errors");
}

export function checkString(value: unknown, name: string): asserts value is string {
  if (typeof value !== "string") throw errors().wrongType(name, "of type string", value);
}

export function checkNumber(value: unknown, name: string): asserts value is number {
  if (typeof value !== "number") throw errors().wrongType(name, "of type number", value);
}

export function checkArray(value: unknown, name: string): asserts value is unknown[] {
  if (!Array.isArray(value)) throw errors().wrongType(name, "an instance of Array", value);
}

export function checkFunction(value: unknown, name: string): void {
  if (typeof value !== "function") throw errors().wrongType(name, "of type function", value);
}

export function checkObject(value: unknown, name: string): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw errors().wrongType(name, "of type object", value);
  }
}

export function checkInteger(value: unknown, name: string, min = 0, max = Number.MAX_SAFE_INTEGER): number {
  checkNumber(value, name);
  if (!Number.isInteger(value)) throw errors().outOfRange(name, "an integer", value);
  if (value < min || value > max) throw errors().outOfRange(name, `>= ${min} && <= ${max}`, value);
  return value;
}

export function checkBoolean(value: unknown, name: string): asserts value is boolean {
  if (typeof value !== "boolean") throw errors().wrongType(name, "of type boolean", value);
}

export function checkOneOf(value: unknown, name: string, allowed: unknown[]): void {
  if (allowed.includes(value)) return;
  const listed = allowed.map((each) => (typeof each === "string" ? `'${each}'` : String(each)));
  throw errors().wrongValue(name, value, `must be one of: ${listed.join(", ")}`);
}

/** For a count that may be infinite. */
export function checkNonNegative(value: unknown, name: string): number {
  checkNumber(value, name);
  if (!(value >= 0)) throw errors().outOfRange(name, ">= 0", value);
  return value;
}

/** An argument that is `undefined` counts as given. */
export function checkGiven(args: unknown[], ...names: string[]): void {
  if (args.length < names.length) throw errors().missing(...names);
}

import { fileURLToPath } from "node:url";
import { errors } from "../shared/checks.ts";

/** This module's errors are worded in Node's C++, and do not say what was received. */

export type Options = Record<string, unknown>;

export function invalidState(message: string): Error {
  return errors().coded(Error, "ERR_INVALID_STATE", message);
}

export function invalidType(message: string): Error {
  return errors().coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

export function expectType(value: unknown, type: "string" | "boolean" | "function" | "object", name: string): void {
  if (typeof value === type && value !== null) return;
  throw invalidType(`The "${name}" argument must be ${type === "object" ? "an" : "a"} ${type}.`);
}

/** `defaults`, with what `options` sets of them. */
export function flagsOf<Flags extends Record<string, boolean>>(options: unknown, defaults: Flags): Flags {
  if (options === undefined) return { ...defaults };
  expectType(options, "object", "options");
  const flags = Object.entries(defaults).map(([name, fallback]) => {
    const { [name]: value = fallback } = options as Options;
    expectType(value, "boolean", `options.${name}`);
    return [name, value];
  });
  return Object.fromEntries(flags);
}

export function pathOf(given: unknown): string {
  const path =
    given instanceof URL ? fileURLToPath(given) : given instanceof Uint8Array ? `${Buffer.from(given)}` : given;
  if (typeof path === "string" && !path.includes("\0")) return path;
  throw invalidType('The "path" argument must be a string, Uint8Array, or URL without null bytes.');
}

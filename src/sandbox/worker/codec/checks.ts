import { types } from "node:util";
import { asBuffer } from "../../../util/bytes.ts";

/** Our guest code has already given Node's own errors for bad arguments, so these meet only forged calls and limits. */

function tooLarge(what: string, most: number): RangeError {
  const message = `${what} is more than the sandbox allows, which is ${most}.`;
  return Object.assign(new RangeError(message), { code: "ERR_OUT_OF_RANGE" });
}

export function text(untrusted: unknown, most = 256, what = "The length of the text"): string {
  if (typeof untrusted !== "string") throw new TypeError("Expected a string.");
  if (untrusted.length > most) throw tooLarge(what, most);
  return untrusted;
}

export function bytes(untrusted: unknown, most: number, what = "The number of bytes"): Buffer {
  if (!types.isUint8Array(untrusted)) throw new TypeError("Expected bytes.");
  if (untrusted.length > most) throw tooLarge(what, most);
  return asBuffer(untrusted);
}

export function count(untrusted: unknown, most: number, what: string): number {
  if (!Number.isInteger(untrusted) || (untrusted as number) < 0) throw new TypeError(`${what} must be a whole number.`);
  if ((untrusted as number) > most) throw tooLarge(what, most);
  return untrusted as number;
}

export function oneOf<T extends string>(untrusted: unknown, allowed: readonly T[]): T {
  if (!allowed.includes(untrusted as T)) throw new TypeError(`Expected one of ${allowed.join(", ")}.`);
  return untrusted as T;
}

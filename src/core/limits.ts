import { misuse } from "../protocol/errors.ts";
import { DEFAULT_LIMITS, type Limits } from "../protocol/limits.ts";

/** The longest that a timer can wait, less the watchdog's grace. */
const MAX_MS = 2_000_000_000;

/** All that a run wrote comes back in one message. */
const MAX_WRITE_MB = 2048;

const RANGES: Partial<Record<keyof Limits, [least: number, most: number]>> = {
  timeoutMs: [1, MAX_MS],
  waitMs: [1, MAX_MS],
  // isolated-vm makes no smaller isolate.
  memoryMb: [8, 16_384],
  writeMb: [0, MAX_WRITE_MB],
  refusals: [1, Number.MAX_SAFE_INTEGER],
};

export function withLimits(base: Limits, overrides: Partial<Limits> | undefined): Limits {
  if (!overrides) return base;
  const limits = { ...base };
  for (const [name, value] of Object.entries(overrides) as [keyof Limits, unknown][]) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      const known = Object.keys(DEFAULT_LIMITS).join(", ");
      misuse(`There is no limit '${name}'. The limits are ${known}.`);
    }
    if (value === undefined) continue;
    const [least, most] = RANGES[name] ?? [0, Number.MAX_SAFE_INTEGER];
    if (typeof value !== "number" || !(value >= least && value <= most)) {
      misuse(`The limit ${name} must be a number from ${least} to ${most}, not ${value}.`);
    }
    limits[name] = value;
  }
  limits.memoryMb = Math.floor(limits.memoryMb);
  if (overrides.writeMb === undefined && base.writeMb === base.memoryMb)
    limits.writeMb = Math.min(limits.memoryMb, MAX_WRITE_MB);
  return limits;
}

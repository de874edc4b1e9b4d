import * as z from "zod";
import { DEFAULT_LIMITS, type Limits } from "../protocol/limits.ts";

/** The longest that a timer can wait, less the watchdog's grace. */
export const MAX_MS = 2_000_000_000;

/** A worker holds all that a run wrote in its memory. */
const MAX_WRITE_MB = 2048;

const RANGES: Partial<Record<keyof Limits, [least: number, most: number]>> = {
  timeoutMs: [1, MAX_MS],
  waitMs: [1, MAX_MS],
  // isolated-vm makes no smaller isolate.
  memoryMb: [8, 16_384],
  writeMb: [0, MAX_WRITE_MB],
  refusals: [1, Number.MAX_SAFE_INTEGER],
};

export const LIMIT_NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];

export function limitSchema(name: keyof Limits): z.ZodType<number> {
  const [least, most] = RANGES[name] ?? [0, Number.MAX_SAFE_INTEGER];
  return z.number(`must be a number from ${least} to ${most}`).min(least).max(most);
}

/** The limits that were set. Each layer is over those before it, and a limit that is `undefined` is not set. */
export function overlaid(...layers: (Partial<Limits> | undefined)[]): Partial<Limits> {
  const set: Partial<Limits> = {};
  for (const layer of layers) {
    for (const name of Object.keys(layer ?? {}) as (keyof Limits)[]) {
      if (layer?.[name] !== undefined) set[name] = layer[name];
    }
  }
  return set;
}

/** The same, with a default for each limit that no layer sets. */
export function resolveLimits(...layers: (Partial<Limits> | undefined)[]): Limits {
  const set = overlaid(...layers);
  const memoryMb = Math.floor(set.memoryMb ?? DEFAULT_LIMITS.memoryMb);
  return { ...DEFAULT_LIMITS, writeMb: Math.min(memoryMb, MAX_WRITE_MB), ...set, memoryMb };
}

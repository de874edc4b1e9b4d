import { defer } from "./loop.ts";

const MOST_KEPT = 100_000;
let kept: unknown[] = [];

/**
 * Holds a promise that the script drops until its task is over, or else the promises of a function that it returns.
 * The loader writes the calls: sandbox/modules/dropped.ts says why.
 */
export function $keep(value: unknown): unknown {
  if (typeof value === "function") {
    return function (this: unknown, ...args: unknown[]): unknown {
      return $keep(value.apply(this, args));
    };
  }
  if (kept.length === 0) defer(release);
  if (kept.length < MOST_KEPT) kept.push(value);
  return value;
}

function release(): void {
  kept = [];
}

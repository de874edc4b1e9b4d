import type { Failure } from "../protocol/errors.ts";
import type { Limits } from "../protocol/limits.ts";

/** How a sandbox says that a run never started. */

export const DEFAULT_MAX_QUEUE = 10_000;

export function queueFull(maxQueue: number): Failure {
  return { code: "BUSY", message: `The queue is full: it holds ${maxQueue} runs an actor. Try again later.` };
}

export function queuedTooLong({ waitMs }: Limits): Failure {
  return { code: "BUSY", message: `The run waited in the queue longer than its limit waitMs of ${waitMs}.` };
}

export function unavailable(detail: string): Failure {
  return { code: "SANDBOX_UNAVAILABLE", message: `There is no sandbox to run in. ${detail}` };
}

export function pastBound(memoryMb: number): Failure {
  return { code: "MEMORY_LIMIT", message: `The run alone needed more than the ${memoryMb} MB that all runs share.` };
}

export function lostToBound(memoryMb: number): Failure {
  return {
    code: "MEMORY_LIMIT",
    message: `Its memory was taken back: the ${memoryMb} MB that all runs share ran out.`,
  };
}

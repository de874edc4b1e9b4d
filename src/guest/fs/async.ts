import { defer } from "../kernel/loop.ts";
import { checkFunction, errors } from "../node/shared/checks.ts";
import { HIDDEN_STACK } from "../node/shared/symbols.ts";
import type { FsOptions } from "./common.ts";

/** The callback and promise forms of an operation. Its work is done at once, and its end comes as I/O's would. */

type FsCallback = (error: unknown, ...results: unknown[]) => void;

export function promised<Result>(work: () => Result, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    start(work, signal, (error, result) => (error ? reject(error) : resolve(result as Result)));
  });
}

/** `extra` follows the result, as a buffer follows the count of its bytes. */
export function calledBack(work: () => unknown, callback: unknown, signal?: AbortSignal, ...extra: unknown[]): void {
  checkFunction(callback, "cb");
  start(work, signal, (error, result) => {
    if (error) (callback as FsCallback)(withoutFrames(error as Error), ...(extra.length > 0 ? [0, ...extra] : []));
    else (callback as FsCallback)(null, ...(result === undefined ? [] : [result]), ...extra);
  });
}

/** Node makes a callback's system error where no script is running, so it prints with no frames. */
function withoutFrames(error: Error): Error {
  if (!("syscall" in error) || "info" in error) return error;
  Object.defineProperty(error, HIDDEN_STACK, { value: error.stack });
  return Object.assign(error, { stack: `${error}` });
}

/** The signal among the arguments of an operation that takes one. */
export function signalIn(name: string, args: unknown[]): AbortSignal | undefined {
  if (!name.endsWith("File") || name === "copyFile") return undefined;
  return (args[name === "readFile" ? 1 : 2] as FsOptions | undefined)?.signal;
}

export function checkNotAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw errors().aborted(signal);
}

/** A wrong argument is thrown at once, and every other failure is reported later. */
function start(work: () => unknown, signal: AbortSignal | undefined, end: FsCallback): void {
  let result: unknown;
  let failure: unknown;
  try {
    checkNotAborted(signal);
    result = work();
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
    failure = error;
  }
  defer(() => end(failure ?? (signal?.aborted ? errors().aborted(signal) : undefined), result));
}

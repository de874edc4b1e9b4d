import { defer, nextTick } from "../kernel/loop.ts";
import { load } from "../kernel.ts";
import { checkFunction, checkInteger } from "../node/shared/checks.ts";
import type { Fn } from "../node/shared/types.ts";
import { calledBack, signalIn } from "./async.ts";

/** Runs the callback form of the operation `name`. The callback is the last of the `given` that is not `undefined`. */
export function withCallback(name: string, operation: Fn, given: unknown[]): void {
  const args = given.slice(0, given.findLastIndex((arg) => arg !== undefined) + 1);
  // Only `close` may go without one.
  if (name === "close" && args.length === 1) args.push(rethrow);
  const callback = (args.length > 1 ? args.pop() : undefined) as Fn;
  if (typeof callback !== "function") checkLeading(name, given);
  checkFunction(callback, name === "opendir" ? "callback" : "cb");
  if (name === "exists") {
    const found = operation(...args);
    defer(() => callback(found));
  } else if (name === "cp") {
    // Through a tick, so that what the callback throws is an uncaught error and not a rejection.
    const end = (error: unknown): void => nextTick(() => callback(error));
    load("fs/copy")
      .cpLater(args[0], args[1], args[2])
      .then(() => end(null), end);
  } else if (name === "glob") {
    calledBack(() => load("fs/glob").globLater(args[0], args[1]), callback);
  } else if (name === "read") {
    const rest = load("fs/descriptors").withBuffer(args.slice(1));
    const read = (): void => calledBack(() => operation(args[0], ...rest), callback, undefined, rest[0]);
    if (args[0] === 0) load("fs/devices").whenReadable(0, read);
    else read();
  } else {
    const extra = name === "write" || name === "readv" || name === "writev" ? [args[1]] : [];
    calledBack(() => operation(...args), callback, signalIn(name, args), ...extra);
  }
}

/** What `util.promisify` makes of an operation whose callback takes something other than an error and one result. */
export function promisified(name: string, form: Fn, args: unknown[]): Promise<unknown> {
  return new Promise((resolve, reject) => {
    form(...args, (error: unknown, count: number, data: unknown) => {
      const countKey = name.startsWith("read") ? "bytesRead" : "bytesWritten";
      const dataKey = name === "readv" ? "buffers" : "buffer";
      if (name === "exists") resolve(error);
      else if (error) reject(error);
      else resolve({ [countKey]: count, [dataKey]: data });
    });
  });
}

/** With no callback, Node still blames these arguments first. */
function checkLeading(name: string, [file, second, third]: unknown[]): void {
  const { fdOf, modeOf } = load("fs/common");
  if (/^(f|close|read$)/.test(name)) fdOf(file);
  if (name === "fchmod") modeOf(second);
  if (name.endsWith("truncate") && second !== undefined) checkInteger(second, "len", Number.MIN_SAFE_INTEGER);
  if (name !== "fchown") return;
  checkInteger(second, "uid", -1, 2 ** 32 - 1);
  checkInteger(third, "gid", -1, 2 ** 32 - 1);
}

function rethrow(error: unknown): void {
  if (error) throw error;
}

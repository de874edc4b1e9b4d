import { load } from "../../kernel.ts";
import { checkFunction } from "./checks.ts";

/**
 * The callback form of a synchronous function. As in Node, bad arguments throw at once, which is what a TypeError or
 * a RangeError means here unless `isLate` says otherwise.
 */
export function callingBack<Args extends unknown[]>(
  work: (...args: Args) => unknown,
  isLate?: (error: NodeJS.ErrnoException) => boolean,
): (...args: unknown[]) => void {
  return (...args) => {
    checkFunction(args.length > 1 ? args.at(-1) : undefined, "callback");
    const callback = args.pop() as (...results: unknown[]) => void;
    const { defer } = load("kernel/loop");
    try {
      const result = work(...(args as Args));
      defer(() => callback(null, result));
    } catch (error) {
      if ((error instanceof TypeError || error instanceof RangeError) && !isLate?.(error)) throw error;
      defer(() => callback(error));
    }
  };
}

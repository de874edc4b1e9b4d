import { host, load } from "../kernel.ts";
import { HIDDEN_STACK } from "../node/shared/symbols.ts";

/** Ends the run with whatever was thrown. A hostile value may throw in turn, or never return. */
export function report(thrown: unknown): void {
  let message = "The script threw a value that cannot be described.";
  let stack = "";
  try {
    if (thrown instanceof Error || Error.isError(thrown)) {
      message = `${thrown.name}: ${thrown.message}`;
      stack = `${Reflect.get(thrown, HIDDEN_STACK) ?? thrown.stack}`;
    } else {
      message = `Uncaught ${load<typeof import("node:util")>("node/util").inspect(thrown)}`;
    }
  } finally {
    host("run", "fail", message, stack);
  }
}

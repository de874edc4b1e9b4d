import { host, load } from "../kernel.ts";
import { HIDDEN_STACK } from "../node/shared/symbols.ts";

const inspect = (value: unknown): string => load("node/inspect/inspect").inspect(value);

/** Ends the process with whatever was thrown. A hostile value may throw in turn, or never return. */
export function report(thrown: unknown, status: number): void {
  let message = "The script threw a value that cannot be described.";
  let stack = "";
  try {
    if (thrown instanceof Error || Error.isError(thrown)) {
      message = `${thrown.name}: ${thrown.message}`;
      stack = `${Reflect.get(thrown, HIDDEN_STACK) ?? thrown.stack}`;
      // Its parent gets only what it prints, and Node prints the code and the cause too.
      if (host("run", "setting").ppid > 0) stack = inspect(thrown);
    } else {
      message = `Uncaught ${inspect(thrown)}`;
    }
  } finally {
    host("run", "fail", message, stack, status);
  }
}

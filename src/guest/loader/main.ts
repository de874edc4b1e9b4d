import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { Importer } from "../../protocol/module-calls.ts";
import { host, load } from "../kernel.ts";

/** The ways into the module system for code that is not in a file. None loads it before it is needed. */

export function importerFor(path = `${GUEST_ROOT}/[eval]`): Importer {
  return (specifier, options) => load("loader/es-modules").importFrom(path, specifier, options);
}

/** `import()` in code that belongs to no file. */
export const ºimport = importerFor();

const ADVICE = "Give the run an input to have it called";

let hasStarted = false;
/** Which of the functions that the export wraps have been called, and how many it wraps. */
const wrapped = { called: new Set<number>(), count: 0 };

/**
 * Where its text cannot tell whether a script starts its own work, its functions say by this that they are called. One
 * that the export wraps says which it is, of how many.
 */
export function ºstarted(at?: number, count = 0): void {
  if (at === undefined) hasStarted = true;
  else {
    wrapped.called.add(at);
    wrapped.count = count;
  }
}

/**
 * The call may come at any time, so this waits until the script has nothing else to do.
 * It is not an async function, because that would load promise tracking whenever this file is loaded.
 */
export function unlessStarted(main: () => unknown): Promise<unknown> | undefined {
  if (hasStarted) return undefined;
  const onExit = (status: number): void => {
    if (status === 0 && !hasStarted) sayNotCalled("the script exited before it was idle");
  };
  const idle = new Promise((resolve) => process.once("exit", onExit).once("beforeExit", resolve));
  return idle.then(() => {
    process.off("exit", onExit);
    if (hasStarted) return undefined;
    return wrapped.called.size > 0 ? passOverWrapper(wrapped.called.size === wrapped.count) : main();
  });
}

function sayNotCalled(reason: string): void {
  host("run", "write", 2, `The default export was not called, as ${reason}. ${ADVICE}.\n`);
}

/** The export wraps functions that the script calls by itself. That may be its work, or only a helper. */
export function passOverWrapper(callsAll: boolean): void {
  if (callsAll) {
    sayNotCalled("the script calls what it wraps");
    return;
  }
  throw new Error(
    `The script calls some of the functions that its default export wraps, so calling the export may repeat its work. ${ADVICE}, or export a function that calls it, or remove the export.`,
  );
}

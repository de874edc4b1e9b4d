import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { Importer } from "../../protocol/module-calls.ts";
import { host, load } from "../kernel.ts";

/** The ways into the module system for code that is not in a file. None loads it before it is needed. */

export function importerFor(path = `${GUEST_ROOT}/[eval]`): Importer {
  return (specifier, options) => load("loader/es-modules").importFrom(path, specifier, options);
}

/** `import()` in code that belongs to no file. */
export const ºimport = importerFor();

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
 * As an async function, it would make every use of this file load the tracking of promises.
 */
export function unlessStarted(main: () => unknown): Promise<unknown> | undefined {
  if (hasStarted) return undefined;
  const idle = new Promise((resolve) => process.once("beforeExit", resolve));
  return idle.then(() => {
    if (hasStarted) return undefined;
    return wrapped.called.size > 0 ? passOverWrapper(wrapped.called.size === wrapped.count) : main();
  });
}

/** The export wraps functions that the script calls by itself. That may be its work, or only a helper. */
export function passOverWrapper(callsAll: boolean): void {
  const advice = "Give the run an input to have it called";
  if (callsAll) {
    host("run", "write", 2, `The default export was not called, as the script calls what it wraps. ${advice}.\n`);
    return;
  }
  throw new Error(
    `The script calls some of the functions that its default export wraps, so to call the export may repeat its work. ${advice}, or export a function that calls it, or remove the export.`,
  );
}

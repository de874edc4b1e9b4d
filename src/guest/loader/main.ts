import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { Importer } from "../../protocol/module-calls.ts";
import { callerFile } from "../kernel/caller.ts";
import { hooks, load } from "../kernel.ts";

/** The ways into the module system for code that is not in a file. None loads it before it is needed. */

function importerFor(path = `${GUEST_ROOT}/[eval]`): Importer {
  return (specifier, options) => load("loader/es-modules").importFrom(path, specifier, options);
}

/** `import()` in code that belongs to no file. */
export const ºimport = importerFor();

/** Where its text cannot tell whether a script starts its own work, its functions say by this that they are called. */
export function ºstarted(): void {
  hooks.hasStarted = true;
}

/**
 * A package may call back at any time, so this waits until the script has nothing else to do.
 * As an async function, it would make every use of this file load the tracking of promises.
 */
export function unlessStarted(main: () => unknown): Promise<unknown> | undefined {
  if (hooks.hasStarted) return undefined;
  const idle = new Promise((resolve) => process.once("beforeExit", resolve));
  return idle.then(() => (hooks.hasStarted ? undefined : main()));
}

/** `import()` in the code of `new Function` resolves from the file that made it. */
export function importerOfCaller(): Importer {
  return importerFor(callerFile());
}

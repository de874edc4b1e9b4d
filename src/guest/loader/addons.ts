import { host } from "../kernel.ts";

/**
 * A package that is refused its native addon tries other builds, and then blames the installation. So if one of its
 * modules fails to load after that, the refusal is thrown in place of the package's own guess.
 */

/** The refusal that no module has yet got over. */
let pending: Error | undefined;
let willRemind = false;

/** A program may catch the refusal and report something else, so a child that fails after one ends by naming it. */
function remindAtExit(): void {
  if (willRemind || host("run", "setting").ppid === 0) return;
  willRemind = true;
  process.on("exit", (code) => code && pending && host("run", "write", 2, `node: ${pending.message}\n`));
}

/** Runs the code of the module at `path`. */
export function loading<Result>(path: string, run: () => Result): Result {
  const before = pending;
  try {
    const result = run();
    pending = before;
    return result;
  } catch (error) {
    if (path.endsWith(".node")) {
      pending = error as Error;
      remindAtExit();
    }
    throw pending !== before && path.includes("/node_modules/") ? pending : error;
  }
}

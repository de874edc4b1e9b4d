/**
 * A package that is refused its native addon tries other builds, and then blames the installation. So if one of its
 * modules fails to load after that, the refusal is thrown in place of the package's own guess.
 */

/** The refusal that no module has yet got over. */
let pending: unknown;

/** Runs the code of the module at `path`. */
export function loading<Result>(path: string, run: () => Result): Result {
  const before = pending;
  try {
    const result = run();
    pending = before;
    return result;
  } catch (error) {
    if (path.endsWith(".node")) pending = error;
    throw pending !== before && path.includes("/node_modules/") ? pending : error;
  }
}

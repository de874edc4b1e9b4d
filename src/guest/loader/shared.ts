import type { Compiled, CompiledCode } from "../../protocol/module-calls.ts";
import { load } from "../kernel.ts";
import { errors } from "../node/shared/checks.ts";

/**
 * The kernel calls a script's value if that is a function. Under Node nothing does, so a class is left alone, and so,
 * unless there is input for it, is the export of a script that has already done its work.
 */
export function asValue(exported: unknown, { runsItself }: Pick<CompiledCode, "runsItself">): unknown {
  if (typeof exported !== "function") return exported;
  if (/^class\b/.test(Function.prototype.toString.call(exported))) return undefined;
  if (!runsItself) return exported;
  return (input: unknown) => {
    if (input !== undefined) return exported(input);
    if (runsItself === "wrapped" || runsItself === "unclear") {
      return load("loader/main").passOverWrapper(runsItself === "wrapped");
    }
    return runsItself === "perhaps" ? load("loader/main").unlessStarted(() => exported(input)) : undefined;
  };
}

export function nodeError(code: string, message: string, Kind: ErrorConstructor = Error): Error {
  return errors().coded(Kind, code, message);
}

/** For an error that no guest code threw: `place` is `path:line:column`. */
export function placed<Thrown>(error: Thrown, place: string): Thrown {
  if (error instanceof Error) error.stack = `${error.name}: ${error.message}\n    at ${place}`;
  return error;
}

export function valid(compiled: Compiled): Exclude<Compiled, { format: "invalid" | "standalone" }> {
  if (compiled.format === "invalid") throw placed(new SyntaxError(compiled.message), compiled.place);
  if (compiled.format === "standalone") throw new TypeError("Only the main script can stand alone.");
  return compiled;
}

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

export function parseJson(path: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SyntaxError(`${path}: ${(error as Error).message}`);
  }
}

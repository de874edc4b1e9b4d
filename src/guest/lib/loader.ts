import { withoutOurFrames } from "../../protocol/stack.ts";
import { host, load } from "../kernel.ts";

/** The way into the module system. A program that needs none of it loads only this unit. */

const esModules = (): typeof import("./es-modules.ts") => load("lib/es-modules");

Error.prepareStackTrace = (error, frames) =>
  [Error.prototype.toString.call(error), ...withoutOurFrames(frames.map((frame) => `    at ${frame}`))].join("\n");

/** Runs the job's program. Gives its value, or a promise of it. */
export function runMain(): unknown {
  const compiled = host("module", "main");
  if (compiled.format === "standalone") return compiled.run.call(undefined);
  if (compiled.format === "module") return esModules().runMain(compiled);
  return load<typeof import("./commonjs.ts")>("lib/commonjs").runMain(compiled);
}

/** Imports a snippet as the file at the absolute `path`. Its value is the namespace's `default`. */
export function importSource(path: string, source: string): Promise<Record<string, unknown>> {
  return esModules().importSource(path, source);
}

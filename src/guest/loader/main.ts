import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { Importer } from "../../protocol/module-calls.ts";
import { withoutOurFrames } from "../../util/stack.ts";
import { host, load } from "../kernel.ts";

/** The way into the module system. A program that needs none of it loads only this unit. */

const esModules = (): Units["loader/es-modules"] => load("loader/es-modules");

Error.prepareStackTrace = (error, sites) => {
  const frames = withoutOurFrames(sites.map(describe)).join("\n");
  const heading = Error.prototype.toString.call(error);
  return frames === "" ? heading : `${heading}\n${host("module", "mapFrames", frames)}`;
};

function describe(site: NodeJS.CallSite): string {
  const text = `${site}`;
  return text.startsWith("new Promise (safeworld:") ? "    at new Promise (<anonymous>)" : `    at ${text}`;
}

/** `import()` in code that belongs to no file, such as `new Function`'s. */
export const ºimport: Importer = (specifier, options) =>
  esModules().importFrom(`${GUEST_ROOT}/[eval]`, specifier, options);

/** Runs the job's program. Gives its value, or a promise of it. */
export function runMain(): unknown {
  const compiled = host("module", "main");
  if (compiled.format === "standalone") return compiled.run.call(undefined);
  if (compiled.format === "module") return esModules().runMain(compiled);
  return load("loader/commonjs").runMain(compiled);
}

/** Imports a snippet as the file at the absolute `path`. Its value is the namespace's `default`. */
export function importSource(path: string, source: string): Promise<Record<string, unknown>> {
  return esModules().importSource(path, source);
}

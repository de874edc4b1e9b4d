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

function importerFor(path = `${GUEST_ROOT}/[eval]`): Importer {
  return (specifier, options) => esModules().importFrom(path, specifier, options);
}

/** `import()` in code that belongs to no file. */
export const ºimport = importerFor();

/** `import()` in the code of `new Function` resolves from the file that made it. */
export function importerOfCaller(): Importer {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const files: typeof prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName());
  Object.assign(Error, { prepareStackTrace: files, stackTraceLimit: 20 });
  const stack = new Error().stack as unknown as (string | undefined)[];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return importerFor(stack.find((file) => file?.startsWith("/")));
}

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

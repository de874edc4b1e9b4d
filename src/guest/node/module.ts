import { host, load } from "../kernel.ts";
import { Module, moduleAt, requireFor } from "../loader/commonjs.ts";
import { errors } from "./shared/checks.ts";
import { refusing } from "./shared/refusing.ts";

const builtinModules = host("module", "builtins");

function createRequire(location: string | URL): NodeJS.Require {
  const text = String(location);
  const path = text.startsWith("file:") ? load<typeof import("node:url")>("node/url").fileURLToPath(text) : text;
  if (!path.startsWith("/")) {
    throw errors().wrongValue(
      "filename",
      location,
      "must be a file URL object, file URL string, or absolute path string",
    );
  }
  return requireFor(moduleAt(path.endsWith("/") ? `${path}noop.js` : path));
}

function isBuiltin(name: string): boolean {
  return builtinModules.includes(name) || builtinModules.includes(String(name).replace(/^node:/, ""));
}

function noHooks(): never {
  throw errors().unavailable("A module hook", "TypeScript and JSON are imported without one.");
}

export default Object.assign(Module, {
  Module,
  builtinModules,
  createRequire,
  isBuiltin,
  register: noHooks,
  registerHooks: noHooks,
  findPackageJSON: refusing("module.findPackageJSON", "Use require.resolve, and look in the folders above its answer."),
  stripTypeScriptTypes: refusing(
    "module.stripTypeScriptTypes",
    "Import the TypeScript file, or use the typescript package.",
  ),
  syncBuiltinESMExports: refusing("module.syncBuiltinESMExports", "Call the function on the module's default export."),
  SourceMap: refusing("module.SourceMap", "Use a package such as source-map-js."),
  /** Node's answer, too, unless it was started with a flag. */
  findSourceMap: () => undefined,
  /** Status 3 is Node's for a cache that is turned off: the sandbox keeps its own. */
  enableCompileCache: () => ({ status: 3 }),
});

import { host, load } from "../kernel.ts";
import { Module, moduleAt, requireFor } from "../lib/commonjs.ts";
import { errors } from "../lib/loader/shared.ts";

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
  /** Status 3 is Node's for a cache that is turned off: the sandbox keeps its own. */
  enableCompileCache: () => ({ status: 3 }),
});

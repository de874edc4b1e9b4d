import { host, load } from "../kernel.ts";
import { Module, moduleAt, requireFor, runEntry, scopeOf, wrapping } from "../loader/commonjs.ts";
import { globalPaths, readGlobalPaths } from "../loader/search.ts";
import { checkBoolean, checkObject, errors } from "./shared/checks.ts";
import { refusing } from "./shared/refusing.ts";
import { listMembers } from "./shared/show.ts";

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

const noHooks = refusing("A module hook", "TypeScript and JSON are imported without one.");

const fs = (): typeof import("node:fs") => load("node/fs");
const process = (): NodeJS.Process => load("node/process");
const WRAPPER = ["(function (exports, require, module, __filename, __dirname) { ", "\n});"];
const wrap: (source: string) => string = (source) => `${statics.wrapper[0]}${source}${statics.wrapper[1]}`;

wrapping.run = (module) => {
  if (statics.wrap === wrap && wrap("") === WRAPPER.join("")) return false;
  // biome-ignore lint/security/noGlobalEval: it is the guest's own.
  const define = globalThis.eval(statics.wrap(fs().readFileSync(module.filename ?? module.id, "utf8")));
  define.apply(module.exports, scopeOf(module));
  return true;
};

let sourceMaps = { enabled: false, nodeModules: false, generatedCode: false };

function setSourceMapsSupport(enabled: unknown, options: Record<string, unknown> = {}): void {
  checkBoolean(enabled, "enabled");
  checkObject(options, "options");
  const { nodeModules = false, generatedCode = false } = options;
  checkBoolean(nodeModules, "options.nodeModules");
  checkBoolean(generatedCode, "options.generatedCode");
  sourceMaps = { enabled, nodeModules, generatedCode };
}

const statics = Object.assign(Module, {
  wrap,
  wrapper: [...WRAPPER],
  globalPaths,
  _initPaths: (): void => readGlobalPaths(process().env),
  _stat(path: string): number {
    const stats = fs().statSync(path, { throwIfNoEntry: false });
    return stats ? Number(stats.isDirectory()) : -2;
  },
  runMain: (path = `${process().argv[1]}`): void => runEntry(Module._resolveFilename(path)),
  setSourceMapsSupport,
  getSourceMapsSupport: (): object => Object.freeze({ __proto__: null, ...sourceMaps }),
  constants: { compileCacheStatus: { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 } },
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
  getCompileCacheDir: () => undefined,
  flushCompileCache: () => undefined,
});

// So that they can be imported by name.
listMembers(Module, "_load", "_nodeModulePaths", "_resolveFilename", "_resolveLookupPaths");

export default statics;

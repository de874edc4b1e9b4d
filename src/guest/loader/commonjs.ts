import { GUEST_ROOT } from "../../protocol/changes.ts";
import {
  type CommonJsScope,
  type Compiled,
  type CompiledCommonJs,
  type Importer,
  USUAL_ENDINGS,
} from "../../protocol/module-calls.ts";
import { hooks, host, load } from "../kernel.ts";
import { checkString, errors } from "../node/shared/checks.ts";
import { keepNames } from "../node/shared/show.ts";
import { loading } from "./addons.ts";
import { builtin, isBuiltinId } from "./builtins.ts";
import { asValue, folderOf, parseJson, valid } from "./shared.ts";

type Extension = (module: Module, filename: string) => void;

/** Searching within this skips every `node_modules`. Paths, built-in modules and the module's own package still resolve. */
const NO_FOLDER = "/dev/null";

const esModules = (): Units["loader/es-modules"] => load("loader/es-modules");
const runFile: Extension = (module, filename) => {
  if (filename.endsWith("/node_modules/unrs-resolver/index.js"))
    module.exports = load("loader/stand-ins/unrs-resolver");
  else {
    const compiled = host("module", "file", filename, "require");
    if (valid(compiled).format !== "commonjs" || !wrapping.run?.(module)) run(module, compiled);
  }
};

/** It is refused, from so deep in the loader that the stack would have no room for the script. */
const runAddon: Extension = (module, filename) => errors().withDeepStack(() => runFile(module, filename));

/** `node:module` sets this. It runs a file, and says so, if a script has changed the text that wraps each. */
export const wrapping: { run?(module: Module): boolean } = {};

/** The main script, if that is CommonJS. */
let main: Module | undefined;

/** The names with an underscore are those that packages call and replace in Node. */
export class Module {
  static _cache: Record<string, Module | undefined> = Object.create(null);
  static _extensions: Record<string, Extension | undefined> = { ".js": runFile, ".json": runFile, ".node": runAddon };

  id: string;
  path: string;
  exports: unknown = {};
  filename: string | null = null;
  loaded = false;
  children: Module[] = [];
  paths: string[] = [];
  readonly #parent: Module | null | undefined;

  constructor(id = "", parent?: Module | null) {
    this.id = id;
    this.path = folderOf(id);
    this.#parent = parent;
    parent?.children.push(this);
  }

  static _nodeModulePaths(folder: string): string[] {
    return usualFolders(folder);
  }

  static _resolveFilename(
    request: string,
    parent?: Module | null,
    _isMain?: boolean,
    options?: { paths?: string[] },
  ): string {
    checkString(request, "request");
    const paths = options?.paths;
    if (paths !== undefined && !Array.isArray(paths)) throw errors().wrongValue("options.paths", paths);
    if (paths?.some((path) => typeof path !== "string"))
      throw errors().wrongType("paths", "an array of strings", paths);
    const resolveFrom = (from: string): string => resolve(request, from, paths ? undefined : parent);
    const id = paths ? resolveInAny(paths, resolveFrom) : resolveFrom(parent?.filename ?? `${GUEST_ROOT}/noop.js`);
    return isBuiltinId(id) ? request : id;
  }

  static _resolveLookupPaths(request: string, parent?: Module | null): string[] | null {
    if (/^\.\.?(\/|$)/.test(request)) return [parent?.filename ? parent.path : "."];
    if (load<typeof import("node:module")>("node/module").isBuiltin(request)) return null;
    return [...(parent?.paths ?? []), ...load("loader/search").globalPaths];
  }

  static _load(request: string, parent?: Module | null): unknown {
    const id = Module._resolveFilename(request, parent);
    // Mocking libraries put their own in the cache, which the prefix passes over.
    if (isBuiltinId(id)) return !id.startsWith("node:") && Module._cache[id] ? Module._cache[id].exports : builtin(id);
    return loadOnce(id, parent, (module) => extensionOf(id)(module, id)).exports;
  }

  get parent(): Module | null | undefined {
    return this.#parent;
  }

  require(request: string): unknown {
    checkString(request, "id");
    if (request === "") throw errors().wrongValue("id", request, "must be a non-empty string");
    return Module._load(request, this);
  }

  _compile(source: string, filename: string): unknown {
    this.filename ??= filename;
    return run(this, host("module", "text", filename, source, "commonjs"));
  }
}

/** The hook for the longest ending that has one. A dot that starts a name begins no ending. */
function extensionOf(path: string): Extension {
  for (let at = path.indexOf(".", path.lastIndexOf("/") + 2); at !== -1; at = path.indexOf(".", at + 1)) {
    const extension = Module._extensions[path.slice(at)];
    if (extension) return extension;
  }
  return Module._extensions[".js"] ?? runFile;
}

function usualFolders(folder: string): string[] {
  const own = folder.endsWith("/node_modules") ? [] : [`${folder === "/" ? "" : folder}/node_modules`];
  return folder === "/" ? own : own.concat(usualFolders(folderOf(folder)));
}

function resolve(request: string, from: string, parent: Module | null | undefined): string {
  const usual = usualFolders(folderOf(from));
  const paths = parent?.paths ?? usual;
  const keys = Object.keys(Module._extensions);
  const endings = `${keys}` === `${USUAL_ENDINGS}` ? undefined : keys;
  const search = (): Units["loader/search"] => load("loader/search");
  const isChanged = `${paths}` !== `${usual}`;
  const inPaths = isChanged ? search().searchFolders(request, from, paths, endings) : undefined;
  const within = isChanged && usual.some((folder) => !paths.includes(folder)) ? NO_FOLDER : undefined;
  try {
    return inPaths ?? host("module", "resolve", request, from, "require", endings, within);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    const found = search().searchFolders(request, from, search().globalPaths, endings);
    if (found === undefined) throw error;
    return found;
  }
}

function resolveInAny([folder = ".", ...rest]: string[], resolveFrom: (file: string) => string): string {
  try {
    return resolveFrom(load<typeof import("node:path")>("node/path").resolve(folder, "noop.js"));
  } catch (error) {
    if (rest.length === 0) throw error;
    return resolveInAny(rest, resolveFrom);
  }
}

export const requireMain = (): Module | undefined => main;

export function mainModule(path: string): Module {
  main = Object.assign(moduleAt(path, null), { id: "." });
  return main;
}

export function moduleAt(path: string, parent?: Module | null): Module {
  return Object.assign(new Module(path, parent), { filename: path, paths: Module._nodeModulePaths(folderOf(path)) });
}

export function requireFor(module: Module): NodeJS.Require {
  const require = (request: string): unknown => module.require(request);
  const resolve = (request: string, options?: { paths?: string[] }): string => {
    try {
      return Module._resolveFilename(request, module, false, options);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_UNKNOWN_BUILTIN_MODULE") throw error;
      throw Object.assign(new Error(`Cannot find module '${request}'`), { code: "MODULE_NOT_FOUND" });
    }
  };
  resolve.paths = (request: string): string[] | null => {
    checkString(request, "request");
    return Module._resolveLookupPaths(request, module);
  };
  return Object.assign(require, { resolve, main, extensions: Module._extensions, cache: Module._cache }) as never;
}

export function scopeOf(module: Module): CommonJsScope {
  const filename = module.filename ?? module.id;
  return [module.exports, requireFor(module), module, filename, folderOf(filename)];
}

function loadOnce(path: string, parent: Module | null | undefined, fill: (module: Module) => void): Module {
  const cached = Module._cache[path];
  if (cached) return cached;
  const module = moduleAt(path, parent);
  Module._cache[path] = module;
  try {
    loading(path, () => fill(module));
    module.loaded = true;
  } finally {
    if (!module.loaded) delete Module._cache[path];
  }
  return module;
}

/** Gives what the code returned. */
function run(module: Module, given: Compiled): unknown {
  const compiled = valid(given);
  if (compiled.format === "commonjs") return runCode(module, compiled);
  module.exports =
    compiled.format === "json" ? parseJson(module.id, compiled.text) : esModules().requireModule(compiled);
  return undefined;
}

function runCode(module: Module, { path, define }: CompiledCommonJs): unknown {
  const importer: Importer = (specifier, options) => esModules().importFrom(path, specifier, options);
  return define(importer).apply(module.exports, scopeOf(module));
}

/** The exports of a file that an ES module imports. */
export function exportsOf(path: string, compiled: Compiled): unknown {
  return loadOnce(path, undefined, (module) => run(module, compiled)).exports;
}

/** What a script exported, as a run's value. Code compiled from an ES module keeps its default export in `default`. */
export function exportedBy({ exports }: Module): unknown {
  if (typeof exports !== "object" || exports === null) return exports;
  if ("__esModule" in exports) return (exports as { default?: unknown }).default;
  return Object.getPrototypeOf(exports) === Object.prototype && Object.keys(exports).length === 0 ? undefined : exports;
}

export function runSnippet(module: Module, compiled: CompiledCommonJs): unknown {
  const returned = runCode(module, compiled);
  module.loaded = true;
  return compiled.isSnippet && returned !== undefined ? returned : exportedBy(module);
}

export function runMain(given: Compiled): unknown {
  const compiled = valid(given) as CompiledCommonJs;
  const module = mainModule(compiled.path);
  Module._cache[compiled.path] = module;
  const value = asValue(runSnippet(module, compiled), compiled);
  if (hooks.turn) load("kernel/loop").runTicks();
  return compiled.isSnippet || isData(value) ? value : undefined;
}

/** Runs a file as `node` does, which has no use for its exports. Without `compiled`, a hook may compile it. */
export function runEntry(path: string, compiled?: Compiled): void {
  const module = mainModule(path);
  Module._cache[path] = module;
  if (compiled) run(module, compiled);
  else extensionOf(path)(module, path);
  module.loaded = true;
  if (hooks.turn) load("kernel/loop").runTicks();
}

/** A file's exports are often meant for other modules, and under Node they cannot fail its run. */
function isData(value: unknown): boolean {
  try {
    JSON.stringify(value);
    return true;
  } catch {
    return false;
  }
}

keepNames({ Module });

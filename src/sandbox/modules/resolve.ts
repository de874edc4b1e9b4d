import { isBuiltin } from "node:module";
import { posix } from "node:path";
import * as maps from "resolve.exports";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import { HOST_MODULE, type Referrer } from "../../protocol/module-calls.ts";
import type { RunScope } from "../worker/scope.ts";
import { foldersAbove, type Manifest, nodeError, type Packages } from "./packages.ts";

/** Node's, then those that it does not try. */
const EXTENSIONS = [".js", ".json", ".node", ".ts", ".mjs", ".cjs", ".mts", ".cts"];
const PATH = /^(?:\.\.?(?:\/|$)|\/)/;
const FOLDER = /(?:^|\/)\.{0,2}$/;
const PACKAGE_NAME = /^(?:@[^/]+\/)?[^/]*/;

interface Question {
  specifier: string;
  from: string;
  by: Referrer;
}

/**
 * Node's resolution, on the workbench. Where Node would fail, `import` also tries extensions and index files as
 * `require` does, and both try the TypeScript file that a `.js` name stands for.
 */
export class Resolver {
  readonly #scope: RunScope;
  readonly #packages: Packages;
  /** Only what was found: a guest may yet write what is missing. */
  readonly #found = new Map<string, string>();

  constructor(scope: RunScope, packages: Packages) {
    this.#scope = scope;
    this.#packages = packages;
  }

  resolve(question: Question): string {
    const { specifier, from } = question;
    if (specifier === HOST_MODULE) return specifier;
    if (isBuiltin(specifier)) return specifier.startsWith("node:") ? specifier : `node:${specifier}`;
    if (specifier.startsWith("node:"))
      throw nodeError("ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
    if (specifier.startsWith("#")) return this.#throughImports(question);
    if (/^[a-z][a-z\d+.-]*:/i.test(specifier) && question.by === "import") return this.#url(question);
    if (!PATH.test(specifier)) return this.#package(question);
    if (question.by === "import" && /[%?#]/.test(specifier)) return this.#url(question);
    return this.#path(posix.resolve(posix.dirname(from), specifier), question);
  }

  #url(question: Question): string {
    const base = `file://${question.from.split("/").map(encodeURIComponent).join("/")}`;
    const { protocol, pathname } = new URL(question.specifier, base);
    if (protocol === "file:") return this.#path(decodeURIComponent(pathname), question);
    const message = `Cannot import '${question.specifier}': only files, packages and node: modules can be imported.`;
    throw nodeError("ERR_UNSUPPORTED_ESM_URL_SCHEME", message);
  }

  #path(path: string, question: Question): string {
    return this.#fileOrFolder(path, FOLDER.test(question.specifier)) ?? this.#missing(question, path);
  }

  #fileOrFolder(path: string, onlyFolder: boolean): string | undefined {
    return (onlyFolder ? undefined : this.#withExtension(path)) ?? this.#folder(path);
  }

  #file(path: string): string | undefined {
    const { files } = this.#scope;
    let real = this.#found.get(path);
    if (real === undefined && files.kind(path) === "file") {
      real = files.realpath(path);
      this.#found.set(path, real);
    }
    return real;
  }

  #withExtension(path: string): string | undefined {
    const typescript = path.replace(/\.([cm]?)js$/, ".$1ts");
    return (
      this.#file(path) ?? firstOf([...EXTENSIONS.map((ending) => path + ending), typescript], (p) => this.#file(p))
    );
  }

  #folder(folder: string): string | undefined {
    const main = this.#packages.at(folder)?.fields.main;
    const entry = typeof main === "string" && main !== "" ? posix.resolve(folder, main) : undefined;
    const candidates = entry === undefined ? [`${folder}/index`] : [entry, `${entry}/index`, `${folder}/index`];
    return firstOf(candidates, (path) => this.#withExtension(path));
  }

  #package(question: Question): string {
    const { specifier, from } = question;
    const name = PACKAGE_NAME.exec(specifier)?.[0] ?? specifier;
    const own = this.#packages.around(from);
    if (own?.fields.name === name && own.fields.exports != null) return this.#throughExports(own, name, question);
    // A script from outside the workspace works in it, and so finds its packages.
    for (const folder of new Set([...foldersAbove(from), GUEST_ROOT])) {
      if (folder.endsWith("/node_modules")) continue;
      const manifest = this.#packages.at(`${folder}/node_modules/${name}`);
      if (manifest?.fields.exports != null) return this.#throughExports(manifest, name, question);
      if (this.#scope.files.kind(`${folder}/node_modules`) === undefined) continue;
      const found = this.#fileOrFolder(posix.resolve(folder, "node_modules", specifier), FOLDER.test(specifier));
      if (found !== undefined) return found;
      if (manifest && question.by === "import") this.#missing(question, `${folder}/node_modules/${specifier}`);
    }
    return this.#missing(question, `${GUEST_ROOT}/node_modules/${name}/package.json`, `package '${name}'`);
  }

  #throughExports(manifest: Manifest, name: string, question: Question): string {
    const subpath = `.${question.specifier.slice(name.length)}`;
    const target = lookUp(maps.exports, manifest, subpath, question.by);
    if (target !== undefined) return this.#target(manifest, target, question);
    const what =
      subpath === "." ? 'No "exports" main defined' : `Package subpath '${subpath}' is not defined by "exports"`;
    throw nodeError(
      "ERR_PACKAGE_PATH_NOT_EXPORTED",
      `${what} in ${manifest.folder}/package.json${importedFrom(question)}`,
    );
  }

  #throughImports(question: Question): string {
    const manifest = this.#packages.around(question.from);
    const target = manifest && lookUp(maps.imports, manifest, question.specifier, question.by);
    if (!manifest || target === undefined) {
      const where = manifest ? ` in package ${manifest.folder}/package.json` : "";
      const message = `Package import specifier "${question.specifier}" is not defined${where}${importedFrom(question)}`;
      throw nodeError("ERR_PACKAGE_IMPORT_NOT_DEFINED", message, TypeError);
    }
    if (/^[./#]/.test(target)) return this.#target(manifest, target, question);
    return this.resolve({ specifier: target, from: `${manifest.folder}/package.json`, by: question.by });
  }

  #target({ folder }: Manifest, target: string, question: Question): string {
    const path = posix.resolve(folder, target);
    if (!target.startsWith("./") || !path.startsWith(`${folder}/`)) {
      const message = `Invalid target "${target}" defined for '${question.specifier}' in the package config ${folder}/package.json`;
      throw nodeError("ERR_INVALID_PACKAGE_TARGET", message);
    }
    return this.#file(path) ?? this.#missing(question, path);
  }

  #missing(question: Question, path: string, what = `module '${path}'`): never {
    // A file that the gate hides looks missing. Only a read makes the gate say so, and record its refusal.
    try {
      this.#scope.files.readText(path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EACCES" && path.startsWith(`${GUEST_ROOT}/`)) throw error;
    }
    const { specifier, from, by } = question;
    if (by === "import") throw nodeError("ERR_MODULE_NOT_FOUND", `Cannot find ${what}${importedFrom(question)}`);
    throw nodeError("MODULE_NOT_FOUND", `Cannot find module '${specifier}'\nRequire stack:\n- ${from}`);
  }
}

function firstOf(paths: string[], find: (path: string) => string | undefined): string | undefined {
  for (const path of paths) {
    const found = find(path);
    if (found !== undefined) return found;
  }
  return undefined;
}

function lookUp(
  map: (manifest: maps.Package, entry: string, options: maps.Options) => ReturnType<typeof maps.resolve>,
  { fields }: Manifest,
  entry: string,
  by: Referrer,
): string | undefined {
  try {
    const { exports, imports } = fields as maps.Package;
    return map({ name: "", exports, imports }, entry, { unsafe: true, conditions: ["node", "module-sync", by] })?.[0];
  } catch {
    // The library's only way to say that the map has no such entry.
    return undefined;
  }
}

function importedFrom({ from, by }: Question): string {
  return by === "import" ? ` imported from ${from}` : "";
}

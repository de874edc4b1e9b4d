import { isBuiltin } from "node:module";
import { posix } from "node:path";
import * as maps from "resolve.exports";
import { GUEST_ROOT, PACKAGES_ROOT } from "../../protocol/changes.ts";
import { HOST_MODULE, isJavaScript, type Referrer } from "../../protocol/module-calls.ts";
import type { RunScope } from "../worker/scope.ts";
import { asCompiler, asRequire, Finder, type Guess, withEndings } from "./finder.ts";
import { foldersAbove, type Manifest, nodeError, type Packages } from "./packages.ts";

const PATH = /^(?:\.\.?(?:\/|$)|\/)/;
const FOLDER = /(?:^|\/)\.{0,2}$/;
const PACKAGE_NAME = /^(?:@[^/]+\/)?[^/]*/;

interface Question {
  specifier: string;
  from: string;
  by: Referrer;
  /** What `require` adds to a path, if not the usual endings. */
  endings?: string[] | undefined;
  /** The one folder to look for a package in, in place of each `node_modules`. */
  within?: string | undefined;
}

/** Node's resolution, on the workbench. */
export class Resolver {
  readonly #scope: RunScope;
  readonly #packages: Packages;
  readonly #finder: Finder;

  constructor(scope: RunScope, packages: Packages) {
    this.#scope = scope;
    this.#packages = packages;
    this.#finder = new Finder(scope, packages);
  }

  resolve(question: Question): string {
    const { specifier, from } = question;
    if (specifier === HOST_MODULE) return specifier;
    if (isBuiltin(specifier)) return specifier.startsWith("node:") ? specifier : `node:${specifier}`;
    if (specifier.startsWith("node:")) {
      throw nodeError("ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
    }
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
    return this.#find(path, question) ?? this.#missing(question, path);
  }

  /** For TypeScript and snippets, what Node would not find is then looked for as a compiler would. */
  #find(path: string, question: Question): string | undefined {
    const finder = this.#finder;
    const search = (guess: Guess): string | undefined =>
      (FOLDER.test(question.specifier) ? undefined : finder.file(path, guess)) ?? finder.entryOf(path, guess);
    const { by, endings } = question;
    const found = by === "import" ? finder.exactly(path) : search(endings ? withEndings(endings) : asRequire);
    if (found !== undefined) return found;
    if (!isJavaScript(question.from)) return search(asCompiler);
    if (by === "require" || this.#scope.files.kind(path) !== "directory") return undefined;
    const message = `Directory import '${path}' is not supported resolving ES modules${importedFrom(question)}`;
    throw nodeError("ERR_UNSUPPORTED_DIR_IMPORT", message);
  }

  #package(question: Question): string {
    const { specifier, from, by, within } = question;
    const name = PACKAGE_NAME.exec(specifier)?.[0] ?? specifier;
    const own = this.#packages.around(from);
    if (own?.fields.name === name && own.fields.exports != null) return this.#throughExports(own, name, question);
    for (const folder of within === undefined ? this.#packageFolders(from) : [within]) {
      const manifest = this.#packages.at(`${folder}/${name}`);
      if (manifest?.fields.exports != null) return this.#throughExports(manifest, name, question);
      if (this.#scope.files.kind(folder) === undefined) continue;
      const path = posix.resolve(folder, specifier);
      const isEntry = specifier === name && by === "import";
      const found = isEntry ? this.#finder.entryOf(path, asRequire) : this.#find(path, question);
      if (found !== undefined) return found;
      if (manifest && by === "import") this.#missing(question, path);
    }
    return this.#missing(question, `${GUEST_ROOT}/node_modules/${name}/package.json`, `package '${name}'`);
  }

  #packageFolders(from: string): string[] {
    // A script from outside the workspace works in it, and so finds its packages. A shared package finds its own first.
    const last = from.startsWith(`${PACKAGES_ROOT}/`) ? ["", GUEST_ROOT] : [GUEST_ROOT, ""];
    return [...new Set([...foldersAbove(from), ...last])]
      .filter((folder) => !folder.endsWith("/node_modules") && !(folder === GUEST_ROOT && this.#scope.servesOthers))
      .map((folder) => `${folder}/node_modules`);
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
    return this.#finder.exactly(path) ?? this.#missing(question, path);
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

import fs from "node:fs";
import path from "node:path";
import * as maps from "resolve.exports";
import { errors } from "../../node/shared/checks.ts";

/** The package `unrs-resolver` is a native addon, without which Jest finds no module. This is as much as Jest uses. */

interface Options {
  conditionNames?: string[];
  extensions?: string[];
  modules?: string | string[];
  roots?: string[];
  symlinks?: boolean;
}

type Manifest = maps.Package & { folder: string };

/** The addon's other options. It ignores any name that it does not know. */
const LACKING = `alias aliasFields builtinModules enforceExtension exportsFields extensionAlias fallback fullySpecified
  importsFields mainFields mainFiles moduleType preferAbsolute preferRelative resolveToContext restrictions tsconfig`.split(
  /\s+/,
);
const PATH = /^(?:\.\.?(?:\/|$)|\/)/;
const FOLDER = /(?:^|\/)\.{0,2}$/;
const PACKAGE_NAME = /^(?:@[^/]+\/)?[^/]*/;

function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

function upFrom(folder: string): string[] {
  return folder === "/" ? [folder] : [folder, ...upFrom(path.dirname(folder))];
}

function first<Item, Found>(items: Item[], find: (item: Item) => Found | undefined): Found | undefined {
  for (const item of items) {
    const found = find(item);
    if (found !== undefined) return found;
  }
  return undefined;
}

export class ResolverFactory {
  readonly #options: Options;
  readonly #manifests = new Map<string, Manifest | undefined>();

  constructor(options: Options = {}) {
    for (const [name, value] of Object.entries(options)) {
      if (value === undefined || !LACKING.includes(name)) continue;
      throw errors().unavailable(`The option ${name} of unrs-resolver, a native addon,`, "Resolve in JavaScript.");
    }
    this.#options = options;
  }

  cloneWithOptions(options: Options): ResolverFactory {
    return new ResolverFactory(options);
  }

  clearCache(): void {
    this.#manifests.clear();
  }

  sync(folder: string, request: string): { path: string } | { error: string } {
    try {
      const found = this.#resolve(path.resolve(folder), request);
      if (found === undefined) return { error: `Cannot find module '${request}'` };
      return { path: this.#options.symlinks === false ? found : fs.realpathSync(found) };
    } catch (error) {
      return { error: (error as Error).message };
    }
  }

  async async(folder: string, request: string): Promise<object> {
    return this.sync(folder, request);
  }

  #resolve(folder: string, request: string): string | undefined {
    const { modules = "node_modules", roots = [] } = this.#options;
    if (request.startsWith("/")) return first([...roots, "/"], (root) => this.#path(root, request));
    if (PATH.test(request)) return this.#path(folder, request);
    const name = PACKAGE_NAME.exec(request)?.[0] ?? request;
    const subpath = `.${request.slice(name.length)}`;
    const own = first(upFrom(folder), (each) => this.#manifest(each));
    if (own && request.startsWith("#")) return this.#mapped(maps.imports, own, request);
    if (own?.name === name && own.exports) return this.#mapped(maps.exports, own, subpath);
    const places = [modules].flat().flatMap((each) => upFrom(folder).map((above) => path.resolve(above, each)));
    for (const place of new Set(places)) {
      const manifest = this.#manifest(path.join(place, name));
      if (manifest?.exports) return this.#mapped(maps.exports, manifest, subpath);
      const found = this.#path(place, request);
      if (found) return found;
    }
    return undefined;
  }

  #mapped(map: typeof maps.imports | typeof maps.exports, manifest: Manifest, entry: string): string | undefined {
    const targets = map({ ...manifest, name: "" }, entry, { unsafe: true, conditions: this.#options.conditionNames });
    return first<string, string>(targets || [], (target) => this.#resolve(manifest.folder, target));
  }

  #path(folder: string, request: string): string | undefined {
    const target = path.join(folder, request);
    const file = FOLDER.test(request) ? undefined : this.#file(target);
    if (file) return file;
    const main = this.#manifest(target)?.main;
    const entries = typeof main === "string" ? [main, `${main}/index`, "index"] : ["index"];
    return first(entries, (entry) => this.#file(path.join(target, entry)));
  }

  #file(stem: string): string | undefined {
    const { extensions = [".js", ".json", ".node"] } = this.#options;
    return ["", ...extensions].map((extension) => stem + extension).find(isFile);
  }

  #manifest(folder: string): Manifest | undefined {
    if (!this.#manifests.has(folder)) {
      const file = path.join(folder, "package.json");
      const text = isFile(file) ? fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "") : undefined;
      this.#manifests.set(folder, text === undefined ? undefined : { ...JSON.parse(text), folder });
    }
    return this.#manifests.get(folder);
  }
}

import { type CompiledModule, type Importer, isJavaScript, type Request } from "../../protocol/module-calls.ts";
import { host, load } from "../kernel.ts";
import { isBuiltinId } from "./builtins.ts";
import { evaluate } from "./evaluate.ts";
import { builtinRecord, fileRecord } from "./foreign.ts";
import { link } from "./link.ts";
import { type ModuleRecord, type Namespace, namespaceOf, resolveExport, type SourceRecord } from "./records.ts";
import { asValue, folderOf, nodeError, placed, valid } from "./shared.ts";

const records = new Map<string, ModuleRecord>();

function register(key: string, compiled: CompiledModule): SourceRecord {
  const record: SourceRecord = {
    kind: "source",
    key,
    compiled,
    state: "loaded",
    dependencies: [],
    locals: new Map(),
    bindings: [],
  };
  for (const { as, mutable } of compiled.shape.locals) record.locals.set(as, { owner: record, get() {}, mutable });
  records.set(key, record);
  return record;
}

/** The module that `specifier` names, without its dependencies. */
function recordFor(from: string, specifier: string, attributes: Request["attributes"]): ModuleRecord {
  if (specifier.startsWith("data:")) return records.get(specifier) ?? dataRecord(specifier);
  const id = host("module", "resolve", specifier, from, "import");
  const key = id + (/^(?:[./]|file:).*?([?#].*)/s.exec(specifier)?.[1] ?? "");
  checkAttributes(id, from, attributes);
  const known = records.get(key);
  if (known) return known;
  const compiled = isBuiltinId(id) ? undefined : valid(host("module", "file", id, "import"));
  if (compiled?.format === "module") return register(key, compiled);
  const record = compiled ? fileRecord(id, compiled) : builtinRecord(id);
  records.set(key, record);
  return record;
}

function dataRecord(url: string): SourceRecord {
  const [, parameters, body = ""] = /^data:(?:text|application)\/javascript(;[^,]*)?,(.*)/s.exec(url) ?? [];
  if (body === "") throw nodeError("ERR_UNKNOWN_MODULE_FORMAT", "A data: URL to import must hold text/javascript.");
  const text = decodeURIComponent(body);
  const source = parameters?.endsWith(";base64") ? Buffer.from(text, "base64").toString() : text;
  return register(url, valid(host("module", "text", `/data/${records.size}.mjs`, source, "module")) as CompiledModule);
}

function checkAttributes(id: string, from: string, attributes: Request["attributes"] = {}): void {
  const refuse = (code: string, message: string): never => {
    throw nodeError(`ERR_IMPORT_ATTRIBUTE_${code}`, message, TypeError);
  };
  for (const [name, value] of Object.entries(attributes)) {
    if (name !== "type" || value !== "json")
      refuse("UNSUPPORTED", `Import attribute "${name}" with value "${value}" is not supported`);
    if (!id.endsWith(".json")) refuse("TYPE_INCOMPATIBLE", `Module "${id}" is not of type "json"`);
  }
  if (id.endsWith(".json") && attributes.type === undefined && isJavaScript(from)) {
    refuse("MISSING", `Module "${id}" needs an import attribute of "type: json"`);
  }
}

function dependencyOf(
  { compiled }: SourceRecord,
  { specifier, attributes, typesOnly, at }: Request,
): ModuleRecord | undefined {
  try {
    return recordFor(compiled.path, specifier, attributes);
  } catch (error) {
    if (error instanceof SyntaxError) throw error;
    if (typesOnly && (error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND") return undefined;
    throw placed(error, host("module", "locate", compiled.path, at));
  }
}

/** Loads and links all that `root` needs. After a failure, a second try picks up what is missing. */
function prepare(root: ModuleRecord): Promise<unknown> | undefined {
  if (root.kind !== "source") return undefined;
  const graph = new Set([root]);
  for (const record of graph) {
    if (record.state !== "loaded") continue;
    record.dependencies = record.compiled.shape.requests.map((request) => dependencyOf(record, request));
    for (const dependency of record.dependencies) if (dependency?.kind === "source") graph.add(dependency);
  }
  return link(root, importerOf);
}

function importerOf(record: SourceRecord): Importer {
  const { path, shape } = record.compiled;
  const importer: Importer = (specifier, options) => importFrom(path, specifier, options);
  if (shape.usesMeta) {
    importer.meta = Object.assign(Object.create(null), {
      dirname: folderOf(path),
      filename: path,
      main: record.isMain === true,
      resolve: (specifier: unknown) => resolveUrl(path, `${specifier}`),
      url: record.key.startsWith(path) ? urlOf(path) + record.key.slice(path.length) : record.key,
    });
  }
  return importer;
}

function urlOf(path: string): string {
  return /^[\w/.@+-]*$/.test(path)
    ? `file://${path}`
    : load<typeof import("node:url")>("node/url").pathToFileURL(path).href;
}

/** A path need not exist to have a URL. */
function resolveUrl(from: string, specifier: string): string {
  if (/^(?:\.{0,2}\/|(?:file|https?|data):)/.test(specifier)) return new URL(specifier, urlOf(from)).href;
  const id = host("module", "resolve", specifier, from, "import");
  return isBuiltinId(id) ? id : urlOf(id);
}

function run(record: ModuleRecord): Promise<unknown> | undefined {
  return prepare(record)?.then(() => evaluate(record)) ?? evaluate(record);
}

function valueOfScript(record: SourceRecord): unknown {
  const binding = resolveExport(record, "default");
  return typeof binding === "object" ? binding.get() : record.result?.();
}

export function runMain(compiled: CompiledModule): unknown {
  const record = register(compiled.path, compiled);
  const value = (): unknown => asValue(valueOfScript(record), compiled);
  record.isMain = true;
  return run(record)?.then(value) ?? value();
}

/** Runs a module as `node` does, which has no use for its value. */
export function runEntry(compiled: CompiledModule): Promise<unknown> | undefined {
  return run(Object.assign(register(compiled.path, compiled), { isMain: true }));
}

/** Not itself async: to declare an async function loads the tracking of promises, which many scripts never need. */
export function importFrom(from: string, specifier: unknown, options?: ImportCallOptions): Promise<Namespace> {
  return (async () => {
    const record = recordFor(from, `${specifier}`, options?.with);
    // The module that asked runs to its end first.
    await prepare(record);
    await evaluate(record);
    return namespaceOf(record);
  })();
}

/** Imports a snippet as the file at the absolute `path`. Its value is the namespace's `default`. */
export function importSource(path: string, source: string): Namespace | Promise<Namespace> {
  const compiled = valid(host("module", "text", path, source, "snippet"));
  if (compiled.format === "module") {
    const record = register(path, compiled);
    return Promise.resolve(run(record)).then(() => ({ ...namespaceOf(record), default: valueOfScript(record) }));
  }
  const commonJs = load("loader/commonjs");
  const module = commonJs.moduleAt(path);
  const value = compiled.format === "commonjs" ? commonJs.runSnippet(module, compiled) : undefined;
  return { ...(module.exports as object), default: value };
}

/** `require` of an ES module. */
export function requireModule(compiled: CompiledModule): unknown {
  const { path } = compiled;
  const record = (records.get(path) as SourceRecord | undefined) ?? register(path, compiled);
  prepare(record);
  checkSynchronous(record, path);
  evaluate(record);
  const namespace = namespaceOf(record);
  if ("module.exports" in namespace) return namespace["module.exports"];
  if (!("default" in namespace) || "__esModule" in namespace) return namespace;
  // So that code compiled to CommonJS finds the default export.
  record.required ??= Object.create(null, {
    __esModule: { value: true, enumerable: true },
    ...Object.getOwnPropertyDescriptors(namespace),
  });
  return record.required;
}

function checkSynchronous(root: ModuleRecord, path: string): void {
  const graph = new Set([root]);
  for (const record of graph) {
    if (record.kind !== "source") continue;
    if (record.compiled.shape.awaits) {
      throw nodeError(
        "ERR_REQUIRE_ASYNC_MODULE",
        `require() cannot be used on an ESM graph with top-level await. Use import() instead.\n  Requiring ${path}`,
      );
    }
    if (record.state === "running") {
      throw nodeError("ERR_REQUIRE_CYCLE_MODULE", `Cannot require() ES Module ${path} in a cycle.`);
    }
    for (const dependency of record.dependencies) if (dependency) graph.add(dependency);
  }
}

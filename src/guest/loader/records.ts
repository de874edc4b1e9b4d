import type { CompiledModule } from "../../protocol/module-calls.ts";

/** One export, wherever it was declared. */
export interface ExportBinding {
  owner: ModuleRecord;
  /** For an ES module, its own closure, which the JIT can inline. It is set when the module is linked. */
  get(): unknown;
  /** It may change after its owner has run. */
  mutable: boolean;
}

export type ModuleRecord = SourceRecord | ForeignRecord;

/** An ES module. */
export interface SourceRecord {
  kind: "source";
  /** Its path, and the query that it was imported with. */
  key: string;
  compiled: CompiledModule;
  isMain?: boolean;
  state: "loaded" | "linked" | "running" | "done" | "failed";
  /** One for each request. Undefined where TypeScript imported only types from a module that is not there. */
  dependencies: (ModuleRecord | undefined)[];
  locals: Map<string, ExportBinding>;
  bindings: ExportBinding[];
  /** The first module of the cycle that this one is in. */
  cycle?: SourceRecord;
  /** Runs its code, once its dependencies have run. */
  start?(): Promise<unknown> | undefined;
  /** Set while it, or a dependency, awaits. */
  pending?: Promise<unknown>;
  error?: unknown;
  /** What a snippet returned, or put in `module.exports`. */
  result?(): unknown;
  /** What `require` gives, where that is not the namespace itself. */
  required?: Namespace;
  namespace?: Namespace;
}

/** CommonJS, JSON or a built-in module. */
export interface ForeignRecord {
  kind: "foreign";
  key: string;
  format: "commonjs" | "json" | "builtin";
  state: "linked" | "done";
  names(): string[];
  binding(name: string): ExportBinding | undefined;
  run(): void;
  namespace?: Namespace;
}

export type Namespace = Record<string, unknown>;

const AMBIGUOUS = "ambiguous";

export function resolveExport(
  record: ModuleRecord,
  name: string,
  seen = new Set<string>(),
): ExportBinding | typeof AMBIGUOUS | undefined {
  if (record.kind === "foreign") return record.binding(name);
  const local = record.locals.get(name);
  if (local) return local;
  const question = `${record.key}\0${name}`;
  if (seen.has(question)) return undefined;
  seen.add(question);

  const { reexports, stars } = record.compiled.shape;
  const reexport = reexports.find(({ as }) => as === name);
  if (reexport) {
    const source = record.dependencies[reexport.request];
    return source && (reexport.name === null ? namespaceBinding(source) : resolveExport(source, reexport.name, seen));
  }
  if (name === "default") return undefined;
  let found: ExportBinding | undefined;
  for (const request of stars) {
    const source = record.dependencies[request];
    const binding = source && resolveExport(source, name, seen);
    if (binding === AMBIGUOUS || (binding && found && binding !== found)) return AMBIGUOUS;
    found ??= binding;
  }
  return found;
}

export function namespaceBinding(record: ModuleRecord): ExportBinding {
  return { owner: record, get: () => namespaceOf(record), mutable: false };
}

export function namespaceOf(record: ModuleRecord): Namespace {
  if (record.namespace) return record.namespace;
  // Made as an ordinary object and then cut loose, because V8 keeps `Object.create(null)` as a slow dictionary.
  const namespace: Namespace = Object.setPrototypeOf({}, null);
  record.namespace = namespace;
  for (const [name, binding] of [...exportsOf(record, new Set())].sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (binding === AMBIGUOUS) continue;
    // To read some exports of a built-in module is to load another.
    const isFinal = binding.owner.state === "done" && !binding.mutable && binding.owner.key.startsWith("/");
    Object.defineProperty(
      namespace,
      name,
      isFinal ? { value: binding.get(), enumerable: true } : { get: binding.get, enumerable: true },
    );
  }
  return Object.preventExtensions(Object.defineProperty(namespace, Symbol.toStringTag, { value: "Module" }));
}

/** All of a module's exports in one pass: to resolve each alone through hundreds of `export *` is quadratic. */
function exportsOf(record: ModuleRecord, seen: Set<ModuleRecord>): Map<string, ExportBinding | typeof AMBIGUOUS> {
  const all = new Map<string, ExportBinding | typeof AMBIGUOUS>();
  if (seen.has(record)) return all;
  seen.add(record);
  if (record.kind === "source") {
    for (const request of record.compiled.shape.stars) {
      const source = record.dependencies[request];
      for (const [name, binding] of source ? exportsOf(source, seen) : []) {
        if (name !== "default") all.set(name, (all.get(name) ?? binding) === binding ? binding : AMBIGUOUS);
      }
    }
  }
  const own =
    record.kind === "foreign"
      ? record.names()
      : [...record.locals.keys(), ...record.compiled.shape.reexports.map(({ as }) => as)];
  for (const name of own) {
    const binding = resolveExport(record, name);
    if (binding) all.set(name, binding);
  }
  return all;
}

import { LATER } from "../../protocol/host-names.ts";
import { type CompiledModule, HOST_MODULE, type Imported, type Importer } from "../../protocol/module-calls.ts";
import { host, load } from "../kernel.ts";
import {
  type ExportBinding,
  type ModuleRecord,
  namespaceBinding,
  resolveExport,
  type SourceRecord,
} from "./records.ts";
import { placed, valid } from "./shared.ts";

/**
 * Gives each module of a graph its imports. Most get them as plain constants, just before they run. One that is in a
 * cycle, or imports a variable that may change, is compiled again to read each import through a getter.
 * Gives a promise if a module awaits at its top level: such a module is ready to start only some microtasks later.
 */
export function link(root: SourceRecord, importerOf: (record: SourceRecord) => Importer): Promise<unknown> | undefined {
  const graph = unlinkedFrom(root);
  for (const record of graph) {
    const { imports, reexports, typed } = record.compiled.shape;
    record.bindings = imports.map((imported) => bind(record, imported));
    if (!typed) for (const reexport of reexports) bind(record, reexport);
  }
  // A module's getters exist only once it is instantiated, so every module is before any takes its imports.
  const connections = graph.map((record) => instantiate(record, importerOf(record)));
  const readying = connections.flatMap((connect) => connect() ?? []);
  return readying.length === 0 ? undefined : Promise.all(readying);
}

/** Also marks each cycle, by Tarjan's algorithm. */
function unlinkedFrom(root: SourceRecord): SourceRecord[] {
  const order = new Map<SourceRecord, number>();
  const open: SourceRecord[] = [];
  const closed = new Set<SourceRecord>();
  const visit = (record: ModuleRecord | undefined): number => {
    if (record?.kind !== "source" || record.state !== "loaded" || closed.has(record)) return Number.POSITIVE_INFINITY;
    const known = order.get(record);
    if (known !== undefined) return known;
    const index = order.size;
    const depth = open.push(record) - 1;
    order.set(record, index);
    const reach = record.dependencies.reduce((lowest, next) => Math.min(lowest, visit(next)), Number.POSITIVE_INFINITY);
    if (reach < index) return reach;
    for (const member of open.splice(depth)) {
      closed.add(member);
      if (reach === index) member.cycle = record;
    }
    return Number.POSITIVE_INFINITY;
  };
  visit(root);
  return [...order.keys()];
}

function bind(record: SourceRecord, { request, name, at }: Imported): ExportBinding {
  const source = record.dependencies[request] as ModuleRecord;
  const binding = name === null ? namespaceBinding(source) : resolveExport(source, name);
  if (typeof binding === "object") return binding;
  const { path, shape } = record.compiled;
  const module = `The requested module '${shape.requests[request]?.specifier}'`;
  let message = `${module} does not provide an export named '${name}'`;
  if (binding) message = `${module} contains conflicting star exports for name '${name}'`;
  else if (source.kind === "foreign" && source.format === "commonjs") {
    message = `Named export '${name}' not found. ${module} is a CommonJS module. Use its default export: const { ${name} } = pkg.`;
  }
  if (source.kind === "foreign" && source.key === HOST_MODULE) {
    const offered = source.names().filter((offer) => offer !== "default" && offer !== LATER);
    message += `. The host offers: ${offered.join(", ") || "no functions"}.`;
  }
  throw placed(new SyntaxError(message), host("module", "locate", path, at));
}

function instantiate(record: SourceRecord, importer: Importer): () => Promise<unknown> | undefined {
  const { bindings } = record;
  const { path, shape, takesScope } = record.compiled;
  // Such a module is an async generator, whose `next` must be the tracked one before its first call.
  if (shape.awaits) load("kernel/async");
  const live = bindings.length > 0 && (record.cycle !== undefined || bindings.some(({ mutable }) => mutable));
  const { define } = live ? (valid(host("module", "live", path)) as CompiledModule) : record.compiled;
  const commonJs = takesScope ? load("loader/commonjs") : undefined;
  const module = record.isMain ? commonJs?.mainModule(path) : commonJs?.moduleAt(path);
  const body = define(importer, ...(commonJs && module ? commonJs.scopeOf(module) : []));
  const steps = body((getters) => {
    let index = 0;
    for (const binding of record.locals.values()) binding.get = getters[index++] as () => unknown;
  });
  const finish = ({ value }: IteratorResult<unknown>): undefined => {
    record.result = () => (value === undefined && module ? commonJs?.exportedBy(module) : value);
  };
  record.start = () => {
    const step = steps.next(live ? undefined : bindings.map(({ get }) => get()));
    return shape.awaits
      ? (step as Promise<IteratorResult<unknown>>).then(finish)
      : finish(step as IteratorResult<unknown>);
  };
  record.state = "linked";
  const instantiated = steps.next();
  return () => {
    // In a cycle, another module may call this one's functions before it starts.
    const ready = live ? steps.next(bindings.map(({ get }) => get)) : instantiated;
    return shape.awaits ? (ready as Promise<unknown>) : undefined;
  };
}

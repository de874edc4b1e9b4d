import type { Compiled } from "../../protocol/module-calls.ts";
import { host, load } from "../kernel.ts";
import { builtin } from "./builtins.ts";
import type { ExportBinding, ForeignRecord } from "./records.ts";

interface ForeignExports {
  /** Runs the module, and gives its exports. */
  read(): unknown;
  has?(name: string): boolean;
  names?(): string[];
}

/** To an ES module, the exports of any other are `default`, and some of their properties are there by name. */
function foreign(key: string, format: ForeignRecord["format"], { read, has, names }: ForeignExports): ForeignRecord {
  const bindings = new Map<string, ExportBinding>();
  let exports: Record<string, unknown> | undefined;
  const record: ForeignRecord = {
    kind: "foreign",
    key,
    format,
    state: "linked",
    names: () => ["default", ...(names?.() ?? [])],
    binding(name) {
      const isWhole = name === "default" || (name === "module.exports" && format === "commonjs");
      if (!bindings.has(name) && (isWhole || has?.(name))) {
        bindings.set(name, { owner: record, get: isWhole ? () => exports : () => exports?.[name], mutable: false });
      }
      return bindings.get(name);
    },
    run() {
      if (record.state === "done") return;
      exports = read() as Record<string, unknown>;
      record.state = "done";
    },
  };
  return record;
}

export function builtinRecord(id: string): ForeignRecord {
  const exports = builtin(id);
  const has = (name: string): boolean => name in exports;
  const names = (): string[] => {
    // `process` adds most of its members only when it is asked for one that it lacks.
    has("version");
    return Object.keys(exports);
  };
  const record = foreign(id, "builtin", { read: () => exports, has, names });
  record.run();
  return record;
}

export function fileRecord(path: string, compiled: Compiled): ForeignRecord {
  const read = (): unknown => load("loader/commonjs").exportsOf(path, compiled);
  if (compiled.format === "json") return foreign(path, "json", { read });
  let found: Set<string> | undefined;
  const lexed = (): Set<string> => {
    found ??= new Set(host("module", "namesOf", path));
    return found;
  };
  return foreign(path, "commonjs", {
    read,
    has: (name) => lexed().has(name),
    names: () => [...lexed(), "module.exports"],
  });
}

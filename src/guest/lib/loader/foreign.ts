import type { Compiled } from "../../../protocol/module-calls.ts";
import { host, load } from "../../kernel.ts";
import { builtin } from "./builtins.ts";
import type { Binding, ForeignRecord } from "./records.ts";

/** What an ES module sees of a module that is not one: its exports as `default`, and some of their properties by name. */
function foreign(
  key: string,
  format: ForeignRecord["format"],
  read: () => unknown,
  has: (name: string) => boolean,
  names: () => string[],
): ForeignRecord {
  const bindings = new Map<string, Binding>();
  let exports: Record<string, unknown> | undefined;
  const record: ForeignRecord = {
    kind: "foreign",
    key,
    format,
    state: "linked",
    names: () => ["default", ...names()],
    binding(name) {
      const isWhole = name === "default" || (name === "module.exports" && format === "commonjs");
      if (!bindings.has(name) && (isWhole || has(name))) {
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
  const record = foreign(
    id,
    "builtin",
    () => exports,
    (name) => name in exports,
    () => Object.keys(exports),
  );
  record.run();
  return record;
}

export function fileRecord(path: string, compiled: Compiled): ForeignRecord {
  const read = (): unknown => load<typeof import("../commonjs.ts")>("lib/commonjs").exportsOf(path, compiled);
  if (compiled.format === "json")
    return foreign(
      path,
      "json",
      read,
      () => false,
      () => [],
    );
  let found: Set<string> | undefined;
  const names = (): Set<string> => {
    found ??= new Set(host("module", "namesOf", path));
    return found;
  };
  return foreign(
    path,
    "commonjs",
    read,
    (name) => names().has(name),
    () => [...names(), "module.exports"],
  );
}

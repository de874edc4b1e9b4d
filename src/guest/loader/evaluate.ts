import { loading } from "./addons.ts";
import type { ModuleRecord, SourceRecord } from "./records.ts";

const COMMONJS_NAME = /^(?:require|module|exports|__filename|__dirname) is not defined$/;

/** Runs a linked module after its dependencies, each once. Gives a promise only if something in the graph awaits. */
export function evaluate(record: ModuleRecord | undefined): Promise<unknown> | undefined {
  if (record?.kind !== "source") return void record?.run();
  if (record.state === "failed") throw record.error;
  // A cycle has finished only when its first module has.
  if (record.state !== "linked") return record.cycle?.pending ?? record.pending;

  record.state = "running";
  try {
    const waits = record.dependencies.flatMap((dependency) => evaluate(dependency) ?? []);
    const running = waits.length === 0 ? start(record) : Promise.all(waits).then(() => start(record));
    record.pending = running?.catch((error) => fail(record, error));
    return record.pending;
  } catch (error) {
    return fail(record, error);
  }
}

function start(record: SourceRecord): Promise<void> | undefined {
  const finish = (): undefined => {
    record.state = "done";
    record.pending = undefined;
  };
  return loading(record.compiled.path, () => record.start?.())?.then(finish) ?? finish();
}

function fail(record: SourceRecord, error: unknown): never {
  if (error instanceof ReferenceError && COMMONJS_NAME.test(error.message)) {
    error.message += " in ES module scope. Use import, export and import.meta, or createRequire from node:module.";
  }
  record.state = "failed";
  record.error = error;
  throw error;
}

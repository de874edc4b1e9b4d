import type { ScriptOrder } from "../../../protocol/vm-calls.ts";
import { load } from "../../kernel.ts";
import { checkBoolean, checkFunction, checkInteger, checkObject, checkString, errors } from "../shared/checks.ts";
import type { ContextOptions } from "./context.ts";

export type Options = Record<string, unknown>;

export const constants = Object.freeze({
  __proto__: null,
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol("vm_dynamic_import_main_context_default"),
  DONT_CONTEXTIFY: Symbol("vm_context_no_contextify"),
});

const INT32 = [-(2 ** 31), 2 ** 31 - 1] as const;

/** A string stands for the file's name. */
export function optionsOf(given: unknown = {}): Options {
  if (typeof given === "string") return { filename: given };
  checkObject(given, "options");
  return given as Options;
}

function checkFlag(value: unknown, name: string): void {
  if (value !== undefined) checkBoolean(value, name);
}

export function orderOf(kind: ScriptOrder["kind"], options: Options, unnamed: string): ScriptOrder {
  const { filename = unnamed, lineOffset = 0, columnOffset = 0, cachedData, produceCachedData } = options;
  checkString(filename, "options.filename");
  if (cachedData !== undefined && !ArrayBuffer.isView(cachedData)) {
    throw errors().wrongType("options.cachedData", "an instance of Buffer, TypedArray, or DataView", cachedData);
  }
  checkFlag(produceCachedData, "options.produceCachedData");
  return {
    kind,
    filename,
    lineOffset: checkInteger(lineOffset, "options.lineOffset", ...INT32),
    columnOffset: checkInteger(columnOffset, "options.columnOffset", ...INT32),
  };
}

export function timeoutOf(options: unknown = {}): number | undefined {
  checkObject(options, "options");
  const { timeout, displayErrors, breakOnSigint } = options as Options;
  checkFlag(displayErrors, "options.displayErrors");
  checkFlag(breakOnSigint, "options.breakOnSigint");
  return timeout === undefined ? undefined : checkInteger(timeout, "options.timeout", 1, 2 ** 32 - 1);
}

/** Checks a context's options. Where a script makes the context, most of their names start with `context`. */
export function contextOptionsOf(options: Options, prefix = ""): ContextOptions {
  const named = (name: string): string => (prefix ? prefix + name[0]?.toUpperCase() + name.slice(1) : name);
  for (const name of ["name", "origin"].map(named)) {
    if (options[name] !== undefined) checkString(options[name], `options.${name}`);
  }
  const key = named("codeGeneration");
  const { [key]: generation = {}, microtaskMode } = options;
  checkObject(generation, `options.${key}`);
  const { strings = true, wasm = true } = generation as Record<string, boolean>;
  checkFlag(strings, `options.${key}.strings`);
  checkFlag(wasm, `options.${key}.wasm`);
  if (microtaskMode === "afterEvaluate") {
    throw errors().unavailable("A context's own queue of microtasks", "Leave microtaskMode out, and await the result.");
  }
  if (microtaskMode !== undefined) throw errors().wrongValue("options.microtaskMode", microtaskMode);
  return { strings, wasm, importer: importerOf(options) };
}

/** What `import()` calls. As in Node without `--experimental-vm-modules`, only the default loader can be asked for. */
export function importerOf({ importModuleDynamically: loader, filename = "" }: Options): unknown {
  if (loader === constants.USE_MAIN_CONTEXT_DEFAULT_LOADER) {
    const path = load<typeof import("node:path")>("node/path");
    const from = `${filename}`.startsWith("file:")
      ? new URL(`${filename}`).pathname
      : path.resolve(`${filename || "vm"}`);
    return (specifier: unknown, options?: ImportCallOptions) =>
      load("loader/es-modules").importFrom(from, specifier, options);
  }
  if (loader !== undefined) checkFunction(loader, "options.importModuleDynamically");
  const [code, message] = loader
    ? ["_FLAG", "A dynamic import callback was invoked without --experimental-vm-modules"]
    : ["", "A dynamic import callback was not specified."];
  return () => Promise.reject(errors().coded(TypeError, `ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING${code}`, message));
}

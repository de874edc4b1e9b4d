import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { CellImport, CellNeeds, CellScope, CommonJsScope, Importer } from "../../protocol/module-calls.ts";
import { encodeData } from "../kernel/data.ts";
import { hooks, host, type Interval, load } from "../kernel.ts";
import { asValue, placed } from "../loader/shared.ts";
import { loaded } from "../node/process/stdio.ts";

/** Runs an interpreter's next cell. Its variables are globals: sandbox/modules/cell.ts says how. */

const { defineProperty, getOwnPropertyDescriptor } = Object;
const { stringify } = JSON;
const builtIn = new Set(Object.getOwnPropertyNames(globalThis));
const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];
const OPAQUE = [Map, Set, RegExp, Error];
const CELLS = `${GUEST_ROOT}/[cell]`;

/** Until a cell has given one a value, it reads as the global that it is named after. */
const shadowing: Record<string, unknown> = Object.create(
  new Proxy({}, { get: (_, name) => Reflect.get(globalThis, name) }),
);
const constants = new Proxy(shadowing, {
  set(_, name: string, value): boolean {
    if (host("module", "isConstant", name)) throw new TypeError("Assignment to constant variable.");
    return Reflect.set(holderOf(name), name, value);
  },
});
const named: CellScope["named"] = (declared, value) => defineProperty(declared, "name", { value });
const importer: Importer = (specifier, options) => load("loader/es-modules").importFrom(CELLS, specifier, options);
importer.meta = { dirname: GUEST_ROOT, filename: CELLS, url: `file://${encodeURI(CELLS)}`, main: true };

/** They repeat while a cell is at work, and do not keep it from ending. */
const intervals = new Set<Interval>();
let current: CellScope | undefined;

// The end of a cell is no exit, so what other units would do at one, such as closing a database, is left undone.
defineProperty(hooks, "exit", { get: () => endCell, set() {} });
hooks.onInterval = (interval, isSet) => {
  if (!isSet) intervals.delete(interval);
  else if (intervals.add(interval) && !current) interval.unref();
};

function endCell(status: number): number {
  const fail = (message: string): void => load("kernel/crash").report(new Error(message), 1);
  hooks.beforeEnd?.();
  if (status > 1 && current) fail("The cell awaits a promise that nothing is left to settle.");
  const process = loaded.process as { exitCode?: number } | undefined;
  if (process?.exitCode) {
    fail(`The cell set process.exitCode to ${process.exitCode}.`);
    process.exitCode = undefined;
  }
  return 0;
}

const holderOf = (name: string): object =>
  builtIn.has(name) || COMMONJS_NAMES.includes(name) ? shadowing : globalThis;

function assign(name: string, value: unknown): void {
  defineProperty(holderOf(name), name, { value, writable: true, enumerable: true, configurable: true });
}

async function bind({ typed }: CellNeeds, { specifier, attributes, names }: CellImport): Promise<void> {
  const namespace = await importer(specifier, { with: attributes });
  for (const [variable, name] of names) {
    const exported = name === null ? { value: namespace } : getOwnPropertyDescriptor(namespace, name);
    // In TypeScript, it may be a type.
    if (!exported && typed) continue;
    if (!exported)
      throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${name}'`);
    assign(variable, exported.value);
    const { get } = exported;
    if (get) defineProperty(holderOf(variable), variable, { get, set: (value) => assign(variable, value) });
  }
}

async function prepare(needs: CellNeeds): Promise<CommonJsScope | []> {
  for (const request of needs.imports) await bind(needs, request);
  for (const name of needs.hoisted) if (!Object.hasOwn(holderOf(name), name)) assign(name, undefined);
  if (!needs.takesScope) return [];
  const commonJs = load("loader/commonjs");
  return commonJs.scopeOf(commonJs.mainModule(needs.path));
}

/** The last expression is often there only for its effect, so a value that JSON refuses or empties is described. */
function asJson(value: unknown): string | undefined {
  const described = (): string => stringify(load<typeof import("node:util")>("node/util").inspect(value));
  try {
    const isEmptied = OPAQUE.some((kind) => value instanceof kind) && stringify(value) === "{}";
    return isEmptied ? described() : encodeData(value);
  } catch {
    return described();
  }
}

let isFirst = true;

export default async function runCell(input: unknown): Promise<void> {
  const compiled = host("module", "cell", isFirst ? [...builtIn] : undefined);
  isFirst = false;
  if ("format" in compiled) throw placed(new SyntaxError(compiled.message), compiled.place);
  const [run, needs] = compiled;
  const scope: CellScope = { shadowing, constants, named };
  current = scope;
  for (const interval of intervals) interval.ref();
  try {
    let value = await run(importer, scope, ...(needs ? await prepare(needs) : ([] as const)));
    if ("exported" in scope) {
      const main = asValue(await scope.exported, { runsItself: false });
      value = typeof main === "function" ? await main(input) : main;
    }
    // A cell that was given up as unsettled may be woken by a later one.
    const json = current === scope ? asJson(value) : undefined;
    if (json !== undefined) host("run", "value", json);
  } finally {
    if (current === scope) {
      current = undefined;
      for (const interval of intervals) interval.unref();
    }
  }
}

import { type CompiledWasm, HIDDEN, type MemoryLayout, type WasmProgram } from "../../protocol/wasm-calls.ts";
import { host, natives } from "../kernel.ts";
import { bytesOf, isBinary, tight } from "../node/shared/bytes.ts";
import { errors } from "../node/shared/checks.ts";
import { asWasmFunction } from "./webassembly/functions.ts";
import { Counterweight, counterweights, growFromInside, Memory } from "./webassembly/memory.ts";
import { replaceConstructor, replaceMethod } from "./webassembly/replace.ts";
import type { Exports, Table, Memory as WasmMemory } from "./webassembly/types.ts";

/**
 * The `WebAssembly` global. The worker compiles each module, so that it asks before it grows a memory. `compile` and
 * `instantiate` are made of the synchronous forms: V8's own would call back after the run has ended.
 */

const native = natives.webAssembly();
const { exports: listExports } = native.Module;
const nativeExports = Reflect.getOwnPropertyDescriptor(native.Instance.prototype, "exports")?.get as () => Exports;

/** `code` is the module's counterweight. */
const layouts = new WeakMap<object, { memories: MemoryLayout[]; code?: ArrayBuffer }>();
const visibleExports = new WeakMap<object, Exports>();

function adopt({ module, memories }: CompiledWasm, code?: ArrayBuffer): object {
  layouts.set(module, { memories, code });
  return module;
}

function compileNow(source: unknown, caller: string, { prototype }: { prototype: object } = Module): object {
  if (!isBinary(source)) throw new TypeError(`${caller}(): Argument 0 must be a buffer source`);
  const bytes = bytesOf(source);
  if (!policy.mayCompile) throw new native.CompileError(`${caller}(): Wasm code generation disallowed by embedder`);
  const counterweight = new ArrayBuffer(bytes.length);
  const compiled = host("wasm", "compile", tight(bytes));
  if ("invalid" in compiled) throw new native.CompileError(compiled.invalid.replace("WebAssembly.Module", caller));
  return Object.setPrototypeOf(adopt(compiled, counterweight), prototype);
}

const Module = replaceConstructor(native.Module, ([source], target) =>
  compileNow(source, "WebAssembly.Module", target),
);

const Instance = replaceConstructor(native.Instance, ([module, imports], target) => {
  const memories = layouts.get(module)?.memories ?? [];
  const weights = memories.map((layout) => (layout.isImported ? undefined : new Counterweight(layout)));
  const instance: object = Reflect.construct(native.Instance, [module, imports], target);
  if (memories.length === 0) return instance;
  const exports = nativeExports.call(instance);
  for (const [index, { is64 }] of memories.entries()) {
    const memory = exports[`${HIDDEN}${index}`] as WasmMemory;
    if (weights[index]) counterweights.set(memory, weights[index]);
    const grow = asWasmFunction(is64 ? "j:j" : "i:i", growFromInside.bind(undefined, memory));
    (exports[`${HIDDEN}table`] as Table).set(index, grow);
  }
  const visible = Object.fromEntries(Object.entries(exports).filter(([name]) => !name.startsWith(HIDDEN)));
  visibleExports.set(instance, Object.freeze(Object.setPrototypeOf(visible, null)));
  (exports[`${HIDDEN}start`] as (() => void) | undefined)?.();
  return instance;
});

Object.defineProperty(native.Instance.prototype, "exports", {
  get(this: object): Exports {
    return visibleExports.get(this) ?? nativeExports.call(this);
  },
});
replaceMethod(native.Module, "exports", (_, [module]) =>
  listExports(module as object).filter(({ name }) => !name.startsWith(HIDDEN)),
);

function badResponse(fault: string): Error {
  return errors().coded(TypeError, "ERR_WEBASSEMBLY_RESPONSE", `WebAssembly response has ${fault}`);
}

async function download(source: Response | Promise<Response>, caller: string): Promise<object> {
  const response = await source;
  if (!(response instanceof Response)) throw errors().wrongType("source", "an instance of Response", response);
  const type = response.headers.get("content-type");
  if (type !== "application/wasm") throw badResponse(`unsupported MIME type '${type}'`);
  if (!response.ok) throw badResponse(`status code ${response.status}`);
  return compileNow(await response.arrayBuffer(), caller);
}

async function withInstance(compiling: object | Promise<object>, imports: object | undefined): Promise<object> {
  const module = await compiling;
  return { module, instance: new Instance(module, imports) };
}

const asynchronous = {
  compile: async (source: unknown) => compileNow(source, "WebAssembly.compile"),
  async instantiate(source: unknown, imports?: object): Promise<object> {
    if (layouts.has(source as object)) return new Instance(source as object, imports);
    return withInstance(compileNow(source, "WebAssembly.instantiate"), imports);
  },
  compileStreaming: (source: Response) => download(source, "WebAssembly.compileStreaming"),
  instantiateStreaming: (source: Response, imports?: object) =>
    withInstance(download(source, "WebAssembly.instantiateStreaming"), imports),
};

/** A `vm` context can be made without it. */
export const policy = { mayCompile: true };

export const WebAssembly = Object.defineProperty(
  { ...native, ...asynchronous, Module, Instance, Memory },
  Symbol.toStringTag,
  { value: "WebAssembly", configurable: true },
);

/** An instance of one of our own programs. */
export function instantiateShipped(program: WasmProgram, imports: object): Exports {
  return new Instance(adopt(host("wasm", "shipped", program)), imports).exports;
}

export { asWasmFunction };

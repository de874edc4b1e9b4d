/** The programs that we ship as WebAssembly, each built into dist/wasm/. */
export const WASM_PROGRAMS = ["jq", "rg", "sqlite"] as const;
export type WasmProgram = (typeof WASM_PROGRAMS)[number];

/** Starts the names that the worker adds to a module's exports: `table`, `start`, and each memory's index. */
export const HIDDEN = "ºsafeworld:";

/** Sizes are in pages. */
export interface MemoryLayout {
  initial: number;
  maximum: number | undefined;
  is64: boolean;
  isImported: boolean;
}

export interface CompiledWasm {
  /** A `WebAssembly.Module`, which asks before it grows a memory. */
  module: object;
  memories: MemoryLayout[];
}

export interface WasmCalls {
  /** `invalid` is V8's message. */
  compile(binary: Uint8Array): CompiledWasm | { invalid: string };
  shipped(program: WasmProgram): CompiledWasm;
}

/** The real programs that the shell has as WebAssembly, each built into dist/wasm/. */
export const WASM_PROGRAMS = ["jq", "rg"] as const;
export type WasmProgram = (typeof WASM_PROGRAMS)[number];

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

export interface WasmInstance {
  memory: WasmMemory;
  functions: Record<string, (...args: number[]) => number | undefined>;
}

/** Only the shipped shell may call these. */
export interface WasmCalls {
  /** A function that makes an instance of the program, whose memory cannot grow past the run's `memoryMb`. */
  load(program: WasmProgram): (imports: object) => WasmInstance;
}

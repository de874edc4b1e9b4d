import fs from "node:fs";
import type isolatedVm from "isolated-vm";
import { MB } from "../../protocol/limits.ts";
import { WASM_PROGRAMS, type WasmCalls, type WasmProgram } from "../../protocol/wasm-calls.ts";
import { packageFile } from "../../util/package.ts";
import type { RunScope } from "./scope.ts";

declare const WebAssembly: { Module: new (bytes: Uint8Array) => object };

const PAGE_BYTES = 65_536;
/** Both programs take a pointer for a signed number somewhere. */
const MAX_PAGES = 32_767;
const HEADER_BYTES = 8;
const MEMORY_SECTION = 5;

/** Only the synchronous constructor is used, so no callback is left for the isolate to make after the run. */
const INSTANTIATE = `return (imports) => {
  const functions = new WebAssembly.Instance($0, imports).exports;
  return { functions, memory: Object.values(functions).find((each) => each instanceof WebAssembly.Memory) };
}`;

/** The latest compilation of each program. It is code of ours, and holds nothing of a run's. */
const compiled = new Map<WasmProgram, { memoryMb: number; module: object }>();

/** A run's own context never has `WebAssembly`. The shell gets one function from a second context that does. */
export function wasmService(run: RunScope): WasmCalls {
  const { program, limits } = run.job;
  if (program.kind !== "shipped" || program.name !== "bash") throw new TypeError("This run has no WebAssembly.");
  const context = run.isolate.createContextSync();
  const loaded = new Map<WasmProgram, isolatedVm.Reference>();
  run.onEnd(() => {
    for (const held of [...loaded.values(), context]) held.release();
  });
  return {
    load(name) {
      if (!WASM_PROGRAMS.includes(name)) throw new TypeError("There is no such program.");
      const options = { arguments: { copy: true }, result: { reference: true } } as const;
      const reference =
        loaded.get(name) ?? context.evalClosureSync(INSTANTIATE, [moduleOf(name, limits.memoryMb)], options);
      loaded.set(name, reference);
      return reference.derefInto() as never;
    },
  };
}

function moduleOf(name: WasmProgram, memoryMb: number): object {
  let latest = compiled.get(name);
  if (latest?.memoryMb !== memoryMb) {
    const binary = fs.readFileSync(packageFile("dist/wasm", `${name}.wasm`));
    const pages = Math.min(MAX_PAGES, Math.floor((memoryMb * MB) / PAGE_BYTES));
    latest = { memoryMb, module: new WebAssembly.Module(withMaximum(binary, pages)) };
    compiled.set(name, latest);
  }
  return latest.module;
}

/** A module can grow its own memory with no call out, so the maximum that it declares is the only firm bound. */
function withMaximum(binary: Uint8Array, pages: number): Uint8Array {
  let at = HEADER_BYTES;
  const read = (): number => {
    const byte = binary[at++] as number;
    return byte < 128 ? byte : byte - 128 + 128 * read();
  };
  const write = (value: number): number[] => (value < 128 ? [value] : [128 + (value % 128), ...write(value >> 7)]);
  while (read() !== MEMORY_SECTION) at = read() + at;
  const start = at;
  const end = read() + at;
  const [count, , initial] = [read(), read(), read()];
  const section = [count, 1, ...write(initial), ...write(Math.max(initial, pages))];
  return Buffer.concat([binary.subarray(0, start), Buffer.from([section.length, ...section]), binary.subarray(end)]);
}

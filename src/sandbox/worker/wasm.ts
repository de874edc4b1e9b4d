import fs from "node:fs";
import { LRUCache } from "lru-cache";
import { ownerOf } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import { type CompiledWasm, HIDDEN, WASM_PROGRAMS, type WasmCalls } from "../../protocol/wasm-calls.ts";
import { digestOf } from "../../util/digest.ts";
import { packageFile } from "../../util/package.ts";
import { meter } from "../wasm/meter.ts";
import { SECTION, Sections, sized } from "../wasm/sections.ts";
import type { RunScope } from "./scope.ts";

declare const WebAssembly: { Module: new (binary: Uint8Array) => object; validate(binary: Uint8Array): boolean };

/** Bytes of binary, in one worker. */
const KEPT_BYTES = 64 * MB;
/** What a module costs beyond its binary. */
const MODULE_BYTES = 64 * 1024;
const SHIPPED = "";

/** A module holds only code, which gets faster as it runs. So a hit saves more than the time to compile. */
const modules = new LRUCache<string, CompiledWasm>({ maxSize: KEPT_BYTES });

export function wasmService({ job }: RunScope): WasmCalls {
  return {
    compile(binary) {
      if (!(binary instanceof Uint8Array)) throw new TypeError("Expected bytes.");
      try {
        return compileCached(ownerOf(job), digestOf(binary), () => binary);
      } catch (error) {
        return { invalid: (error as Error).message };
      }
    },
    shipped(name) {
      if (!WASM_PROGRAMS.includes(name)) throw new TypeError("There is no such program.");
      return compileCached(SHIPPED, name, () => fs.readFileSync(packageFile("dist/wasm", `${name}.wasm`)));
    },
  };
}

function compileCached(owner: string, name: string, read: () => Uint8Array): CompiledWasm {
  const key = `${owner}\0${name}`;
  const kept = modules.get(key);
  if (kept) return kept;
  const binary = read();
  // This throws, with the offsets of the binary as it was given.
  if (!WebAssembly.validate(binary)) new WebAssembly.Module(binary);
  const sections = new Sections(binary);
  const memories = meter(sections);
  // V8 shares compiled code across the process between equal binaries, so no two owners' may be equal.
  sections.set(SECTION.custom, [...sized([Buffer.from(`${HIDDEN}owner`)]), Buffer.from(digestOf(owner))]);
  const compiled = { module: new WebAssembly.Module(sections.encode()), memories };
  modules.set(key, compiled, { size: binary.length + MODULE_BYTES });
  return compiled;
}

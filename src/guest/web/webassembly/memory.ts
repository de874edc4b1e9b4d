import { MB } from "../../../protocol/limits.ts";
import type { MemoryLayout } from "../../../protocol/wasm-calls.ts";
import { natives } from "../../kernel.ts";
import { replaceConstructor, replaceMethod } from "./replace.ts";
import type { Memory as WasmMemory } from "./types.ts";

const PAGE_BYTES = 65_536;
const MAX_PAGES = { 32: 65_536, 64: 262_144 };

const { Memory: Native } = natives.webAssembly();
const { grow } = Native.prototype;

/**
 * The isolate's limit does not count WebAssembly's memory, so it is given untouched buffers of the same size to count.
 * They are collected with the memory. Past the limit, making one throws as any allocation does.
 */
export class Counterweight {
  readonly #buffers: ArrayBuffer[] = [];
  readonly #maximum: number;
  #bytes = 0;

  constructor({ initial, maximum, is64 }: Omit<MemoryLayout, "isImported">) {
    this.#maximum = maximum ?? MAX_PAGES[is64 ? 64 : 32];
    // Even an empty memory reserves gigabytes of the process's addresses, so each counts for something.
    this.#cover(Math.max(1, initial * PAGE_BYTES));
  }

  /** False if WebAssembly itself refuses the growth. */
  coverGrowth(memory: WasmMemory, pages: number): boolean {
    const total = memory.buffer.byteLength / PAGE_BYTES + pages;
    if (!(total <= this.#maximum)) return false;
    this.#cover(total * PAGE_BYTES);
    return true;
  }

  #cover(bytes: number): void {
    if (bytes <= this.#bytes) return;
    const more = Math.ceil((bytes - this.#bytes) / MB) * MB;
    this.#buffers.push(new ArrayBuffer(more));
    this.#bytes += more;
  }
}

export const counterweights = new WeakMap<object, Counterweight>();

export const Memory = replaceConstructor(Native, ([descriptor], target) => {
  const memory: WasmMemory = Reflect.construct(Native, [descriptor], target);
  const { initial, maximum } = descriptor;
  const counterweight = new Counterweight({
    initial: memory.buffer.byteLength / PAGE_BYTES,
    maximum: maximum === undefined ? undefined : Number(maximum),
    is64: typeof initial === "bigint",
  });
  counterweights.set(memory, counterweight);
  return memory;
});

replaceMethod(Native.prototype, "grow", (memory, [given]) => {
  const pages = typeof given === "bigint" ? given : Number(given);
  counterweights.get(memory)?.coverGrowth(memory, Math.trunc(Number(pages)));
  return grow.call(memory, pages as number);
});
// Such a buffer would grow the memory uncounted.
Reflect.deleteProperty(Native.prototype, "toResizableBuffer");

/** Does the work of the instruction `memory.grow`, whose operand is unsigned. */
export function growFromInside(memory: WasmMemory, operand: number | bigint): number | bigint {
  const is64 = typeof operand === "bigint";
  const pages = is64 ? BigInt.asUintN(64, operand) : operand >>> 0;
  if (!counterweights.get(memory)?.coverGrowth(memory, Number(pages))) return is64 ? -1n : -1;
  return grow.call(memory, pages as number);
}

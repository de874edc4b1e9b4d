import type isolatedVm from "isolated-vm";
import { MB } from "../../protocol/limits.ts";
import { createIsolate } from "./isolate.ts";
import { ivm } from "./ivm.ts";
import { cacheUnit, compileUnit } from "./units.ts";

export type Bridge = (...untrustedArguments: unknown[]) => unknown;

/** A context with the kernel booted in it, and no guest code yet. */
export interface FreshContext {
  context: isolatedVm.Context;
  /** The kernel's `enter`. */
  enter: isolatedVm.Reference;
  /** Takes the calls that leave this context. Unset when its run ends, so that nothing left in it can call out. */
  bridge?: Bridge;
}

/** A script's value, in the form that the bridge hands back to its context. */
export function evaluateIn(context: isolatedVm.Context, script: isolatedVm.Script): unknown {
  return script.runSync(context, { reference: true }).derefInto({ release: true });
}

/** The common units that ask nothing of a run as they load, and so can be loaded ahead of it. */
const PRELOADABLE = new Set([
  "kernel/async",
  "kernel/loop",
  "kernel/promises",
  "loader/commonjs",
  "loader/es-modules",
  "node/buffer",
  "node/console",
  "node/events",
  "node/fs",
  "node/path",
  "node/util",
  "programs/skill",
]);
/** A run never asks for a unit that was preloaded, so now and then one gets none, to show which it still needs. */
const RELEARN_RUNS = 32;

/** An isolate, which serves one run at a time, each in a context of its own. */
export class Realm {
  readonly isolate: isolatedVm.Isolate;
  readonly memoryMb: number;
  runs = 0;
  readonly #units = new Map<string, isolatedVm.Script>();
  /** What its recent runs have loaded. */
  readonly #usual = new Set<string>();
  #next: FreshContext | undefined;
  /** What earlier runs had left on the heap when this one's context was made. */
  #leftoverBytes = 0;
  #emptyBytes: number | undefined;

  constructor(memoryMb: number) {
    this.memoryMb = memoryMb;
    this.isolate = createIsolate(memoryMb);
  }

  unit(name: string): isolatedVm.Script {
    if (PRELOADABLE.has(name)) this.#usual.add(name);
    let script = this.#units.get(name);
    if (!script) {
      script = compileUnit(this.isolate, name);
      this.#units.set(name, script);
    }
    return script;
  }

  /** Makes the next run's context now, so that the run need not wait for it. */
  prepare(): FreshContext {
    if (this.#next) return this.#next;
    const context = this.isolate.createContextSync();
    const boot = this.unit("kernel").runSync(context, { reference: true });
    const callOut = new ivm.Callback((...args: unknown[]) => fresh.bridge?.(...args));
    const fresh: FreshContext = {
      context,
      enter: boot.applySync(undefined, [callOut], { result: { reference: true } }),
    };
    boot.release();
    this.#next = fresh;
    const used = this.#usedBytes();
    this.#emptyBytes ??= used;
    this.#leftoverBytes = Math.max(0, used - this.#emptyBytes);
    return fresh;
  }

  /** Runs one of our units in the next run's context. It may call out only for other units. */
  preload(name: string): void {
    const fresh = this.prepare();
    fresh.bridge = (_service, _call, unit) => evaluateIn(fresh.context, this.unit(unit as string));
    fresh.enter.applySync(undefined, ["load", name]);
    fresh.bridge = undefined;
  }

  /** Makes the next run's context, with the units that it is likely to need. */
  prepareUsual(): void {
    if (this.runs % RELEARN_RUNS === 0) this.#usual.clear();
    this.prepare();
    for (const name of this.#usual) this.preload(name);
  }

  takeContext(): FreshContext {
    const fresh = this.prepare();
    this.#next = undefined;
    this.runs++;
    return fresh;
  }

  /** Lets later isolates skip compiling what this one has compiled of our own code. */
  shareCode(): void {
    for (const name of this.#units.keys()) cacheUnit(this.isolate, name);
  }

  sizeMb(): number {
    const heap = this.isolate.getHeapStatisticsSync();
    return (heap.total_physical_size + heap.externally_allocated_size) / MB;
  }

  /** About what the current run holds. A heap that has shrunk below its start has been cleared of what others left. */
  runBytes(): number {
    if (this.isolate.isDisposed) return 0;
    const used = this.#usedBytes();
    if (used < this.#leftoverBytes + (this.#emptyBytes ?? 0)) this.#leftoverBytes = 0;
    return used - this.#leftoverBytes;
  }

  #usedBytes(): number {
    const heap = this.isolate.getHeapStatisticsSync();
    return heap.used_heap_size + heap.externally_allocated_size;
  }

  /**
   * isolated-vm has no call for this, but does it before it refuses a buffer. It disposes of an isolate that is still
   * past its limit afterwards.
   */
  collectGarbage(): void {
    try {
      const context = this.isolate.createContextSync();
      context.evalSync(`try { new ArrayBuffer(${4 * this.memoryMb * MB}) } catch {}`);
      context.release();
    } catch (error) {
      if (!this.isolate.isDisposed) throw error;
    }
  }

  dispose(): void {
    if (!this.isolate.isDisposed) this.isolate.dispose();
  }
}

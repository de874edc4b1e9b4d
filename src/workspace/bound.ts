import type { Volume } from "memfs";
import { SafeworldError } from "../protocol/errors.ts";
import { MB } from "../protocol/limits.ts";
import type { SizeChange } from "./types.ts";

export const DEFAULT_WORKSPACE_MB = 1024;

/** About what memfs spends on an entry. It keeps each one's whole path, name by name. */
function costOf(path: string, size: number | undefined): number {
  return size === undefined ? 0 : size + 2048 + 4 * path.length;
}

/** Holds a volume to a size. Measuring takes as long as the volume is large, so it is done only near the bound. */
export class VolumeBound {
  readonly #volume: Volume;
  readonly #maxMb: number;
  /** The last measurement, and all growth that was admitted since. */
  #atMost: number | undefined;
  /** Growth that was admitted and is still being written, which a measurement would miss. */
  #underWay = 0;

  constructor(volume: Volume, maxMb: number) {
    this.#volume = volume;
    this.#maxMb = maxMb;
  }

  /** What makes the volume no larger is always admitted, so that a full one can be cleared. */
  admit(changes: Iterable<SizeChange>): Disposable | undefined {
    let growth = 0;
    for (const { path, from, to } of changes) growth += costOf(path, to) - costOf(path, from);
    if (growth <= 0) return undefined;
    const maxBytes = this.#maxMb * MB;
    if (this.#atMost === undefined || this.#atMost + growth > maxBytes) this.#atMost = this.#measure() + this.#underWay;
    if (this.#atMost + growth > maxBytes) {
      const needed = Math.ceil(((this.#atMost + growth) / MB) * 10) / 10;
      const message = `The workspace would take ${needed} MB, over its bound workspaceMb of ${this.#maxMb}. Remove files, or raise the bound.`;
      throw new SafeworldError("QUOTA_EXCEEDED", message);
    }
    this.#atMost += growth;
    this.#underWay += growth;
    return {
      [Symbol.dispose]: () => {
        this.#underWay -= growth;
      },
    };
  }

  /** By memfs's own tree, since its calls would stop at a folder that a guest has closed. */
  #measure(): number {
    let bytes = 0;
    const folders = [this.#volume._core.root];
    for (const folder of folders) {
      for (const [name, entry] of folder.children) {
        if (!entry || name === "." || name === "..") continue;
        bytes += costOf(entry.getPath().slice(1), entry.getNode().getSize());
        if (entry.getNode().isDirectory()) folders.push(entry);
      }
    }
    return bytes;
  }
}

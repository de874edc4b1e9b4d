import { posix } from "node:path";
import { type Change, isNoChange } from "../protocol/changes.ts";

export interface Pending extends Change {
  /** When this worker learned of it, which stands in for the time of the write. */
  sinceMs: number;
}

/** A worker's copy of the changes pending on a workbench, indexed so that a run pays only for what it looks at. */
export class Bench {
  readonly #byFolder = new Map<string, Map<string, Pending>>();
  readonly #bySource = new Map<string, Pending>();

  apply(changes: Change[]): void {
    const sinceMs = Date.now();
    for (const { path } of changes) this.#forget(path);
    for (const change of changes) {
      if (isNoChange(change)) this.#forget(change.path);
      else this.#remember({ ...change, sinceMs });
    }
  }

  at(path: string): Pending | undefined {
    return this.#byFolder.get(posix.dirname(path))?.get(path);
  }

  inside(folder: string): Iterable<Pending> {
    return this.#byFolder.get(folder)?.values() ?? [];
  }

  /** The pending file whose bytes are those that the disk has at `path`. */
  takenFrom(path: string): Pending | undefined {
    return this.#bySource.get(path);
  }

  #remember(pending: Pending): void {
    const folder = posix.dirname(pending.path);
    this.#byFolder.set(folder, (this.#byFolder.get(folder) ?? new Map()).set(pending.path, pending));
    if (pending.after && "from" in pending.after) this.#bySource.set(pending.after.from, pending);
  }

  #forget(path: string): void {
    const after = this.at(path)?.after;
    if (after && "from" in after) this.#bySource.delete(after.from);
    this.#byFolder.get(posix.dirname(path))?.delete(path);
  }
}

import { posix } from "node:path";
import { type Change, isNoChange, partsOf } from "../../protocol/changes.ts";
import type { Piece } from "./pieces.ts";

export interface Pending extends Change {
  /** When this worker learned of it, which stands in for the time of the write. */
  sinceMs: number;
  /** A written file's parts, with their bytes. */
  pieces: Piece[];
}

/** What a change costs, beyond the bytes of its file. */
const OVERHEAD_BYTES = 1024;

/** A worker's copy of the changes pending on a workbench, indexed so that a run pays only for what it looks at. */
export class Replica {
  /** About how much memory it takes. */
  bytes = OVERHEAD_BYTES;
  readonly #byFolder = new Map<string, Map<string, Pending>>();
  readonly #bySource = new Map<string, Pending>();
  readonly #bodies = new Map<string, { bytes: Uint8Array; uses: number }>();

  /** `bodies` has the bytes of their parts, by digest. */
  apply(changes: Change[], bodies: ReadonlyMap<string, Uint8Array>): void {
    const sinceMs = Date.now();
    for (const { path } of changes) this.#forget(path);
    for (const change of changes) {
      if (isNoChange(change)) continue;
      const pieces = partsOf(change.after).map((part) => ({ ...part, bytes: this.#use(part.digest, bodies) }));
      this.#remember({ ...change, sinceMs, pieces });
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

  body(digest: string): Uint8Array | undefined {
    return this.#bodies.get(digest)?.bytes;
  }

  #use(digest: string, bodies: ReadonlyMap<string, Uint8Array>): Uint8Array | undefined {
    const bytes = this.body(digest) ?? bodies.get(digest);
    if (bytes) this.#count(digest, bytes, 1);
    return bytes;
  }

  #count(digest: string, bytes: Uint8Array, change: 1 | -1): void {
    const before = this.#bodies.get(digest)?.uses ?? 0;
    const uses = before + change;
    if (uses > 0) this.#bodies.set(digest, { bytes, uses });
    else this.#bodies.delete(digest);
    if (before === 0 || uses === 0) this.bytes += change * bytes.length;
  }

  #remember(pending: Pending): void {
    const folder = posix.dirname(pending.path);
    this.#byFolder.set(folder, (this.#byFolder.get(folder) ?? new Map()).set(pending.path, pending));
    if (pending.after && "from" in pending.after) this.#bySource.set(pending.after.from, pending);
    this.bytes += OVERHEAD_BYTES;
  }

  #forget(path: string): void {
    const pending = this.at(path);
    if (!pending) return;
    if (pending.after && "from" in pending.after) this.#bySource.delete(pending.after.from);
    for (const { digest, bytes } of pending.pieces) if (bytes) this.#count(digest, bytes, -1);
    this.#byFolder.get(posix.dirname(path))?.delete(path);
    this.bytes -= OVERHEAD_BYTES;
  }
}

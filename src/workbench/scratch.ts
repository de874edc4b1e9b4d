import { type Change, folderOriginOf, type Part, partsOf } from "../protocol/changes.ts";
import { type Limits, MB } from "../protocol/limits.ts";
import { fileFinder, folderFinder } from "./relocate.ts";

/** The host holds these files in its own memory, so no limit of a run's raises this. */
const MAX_KEPT_MB = 256;
/** What an entry costs, beyond its path and the bytes of its file. */
const OVERHEAD_BYTES = 256;

/** The bodies that one run has sent. */
export interface Sent {
  sizeOf(digest: string): number | undefined;
  bodies: { read(digest: string): Iterable<Uint8Array> };
}

/** Where the disk has the file or the folder that was moved into `/tmp`. */
export function originOf(change: Change | undefined): string | undefined {
  return change && (change.renamedFrom ?? folderOriginOf(change.after));
}

/** What a workbench has in `/tmp`. It lasts from run to run, and is in no plan. Paths are absolute. */
export class Scratch {
  readonly changes = new Map<string, Change>();
  readonly #bodies = new Map<string, { bytes: Uint8Array; uses: number }>();
  #bytes = 0;

  body(digest: string): Uint8Array | undefined {
    return this.#bodies.get(digest)?.bytes;
  }

  /** Whether each part is one that the run sent or that is here already. */
  hasBytesFor(changes: readonly Change[], sent: Sent): boolean {
    const isKnown = ({ digest, size }: Part): boolean => size <= (this.#sizeOf(digest, sent) ?? 0);
    return changes.every(({ after }) => partsOf(after).every(isKnown));
  }

  /** Why `/tmp` cannot keep these changes, if it cannot. */
  overflow(changes: readonly Change[], sent: Sent, { writeMb }: Limits): string | undefined {
    let bytes = this.#bytes;
    for (const change of changes) bytes += this.#cost(change, sent) - this.#cost(this.changes.get(change.path));
    const mostMb = Math.min(writeMb, MAX_KEPT_MB);
    if (bytes <= Math.max(mostMb * MB, this.#bytes)) return undefined;
    return `/tmp would hold ${bytes} bytes, and keeps at most ${mostMb} MB from one run to the next. Remove some files from it.`;
  }

  apply(changes: readonly Change[], sent: Sent): void {
    const replaced = changes.flatMap(({ path }) => this.changes.get(path) ?? []);
    for (const change of changes) {
      for (const { digest } of partsOf(change.after)) {
        const body = this.#bodies.get(digest) ?? { bytes: Buffer.concat([...sent.bodies.read(digest)]), uses: 0 };
        this.#bodies.set(digest, { ...body, uses: body.uses + 1 });
      }
      this.#bytes += this.#cost(change);
      if (change.after) this.changes.set(change.path, change);
      else this.changes.delete(change.path);
    }
    for (const change of replaced) this.#bytes -= this.#cost(change);
    for (const { digest } of replaced.flatMap(({ after }) => partsOf(after))) {
      const body = this.#bodies.get(digest);
      if (body && --body.uses === 0) this.#bodies.delete(digest);
    }
  }

  /**
   * Keeps each origin on the entry that it named, once the workbench has only `pending` left. A file whose move was
   * taken back is in the workspace again, so the one here is a copy.
   */
  followOrigins(pending: ReadonlyMap<string, Change>, committed: () => readonly Change[]): void {
    const moved = this.changes.values().filter(originOf).toArray();
    if (moved.length === 0) return;
    const done = committed();
    const [folderAt, fileAt] = [folderFinder(done), fileFinder(done)];
    for (const change of moved) {
      const { path, after } = change;
      const origin = (after?.type === "directory" ? folderAt : fileAt)(originOf(change) as string);
      const followed =
        after?.type === "directory"
          ? { ...change, after: { ...after, origin } }
          : { ...change, renamedFrom: origin && pending.has(origin) ? origin : undefined };
      this.#bytes += this.#cost(followed) - this.#cost(change);
      this.changes.set(path, followed);
    }
  }

  #sizeOf(digest: string, sent?: Sent): number | undefined {
    return this.body(digest)?.length ?? sent?.sizeOf(digest);
  }

  /** A part keeps the whole of its body alive. */
  #cost(change: Change | undefined, sent?: Sent): number {
    if (!change?.after) return 0;
    const otherPath = "target" in change.after ? change.after.target : (originOf(change) ?? "");
    const own = OVERHEAD_BYTES + change.path.length + otherPath.length;
    return partsOf(change.after).reduce((sum, { digest }) => sum + (this.#sizeOf(digest, sent) ?? 0), own);
  }
}

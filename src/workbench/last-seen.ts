import { type Change, type Read, sourceOf } from "../protocol/changes.ts";

const FILES_KEPT = 10_000;

/**
 * Which version of each file a lasting workbench last read or wrote. It outlives commits, and becomes an input only of
 * a run that writes over the file without reading it.
 */
export class LastSeen {
  readonly #files = new Map<string, { digest: string; committedBy: string | undefined }>();

  note(path: string, digest: string, committedBy?: string): void {
    this.#files.delete(path);
    this.#files.set(path, { digest, committedBy });
    if (this.#files.size > FILES_KEPT) this.#files.delete(this.#files.keys().next().value as string);
  }

  get(path: string): string | undefined {
    return this.#files.get(path)?.digest;
  }

  /** The outdated reads that these changes may have been worked out from. A write to an empty file may be an append. */
  behind(changes: readonly Change[]): Read[] {
    return changes.flatMap(({ path, before, after }): Read[] => {
      const digest = this.get(path);
      const isOverwritten =
        before?.type === "file" && before.size > 0 && after?.type === "file" && sourceOf(after)?.path !== path;
      return digest !== undefined && isOverwritten && digest !== before.digest ? [[path, digest]] : [];
    });
  }

  forget(paths: Iterable<string>): void {
    for (const path of paths) this.#files.delete(path);
  }

  /** For a commit that was undone. */
  forgetCommit(plan: string): void {
    for (const [path, { committedBy }] of this.#files) if (committedBy === plan) this.#files.delete(path);
  }
}

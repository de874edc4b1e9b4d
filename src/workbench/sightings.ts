import type { Contents, Draft } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import { type Change, digestIn, type Read, type Seen, sameContent, sourceOf } from "../protocol/changes.ts";
import type { Contribution } from "./step.ts";
import { UnsavedBodies } from "./unsaved-bodies.ts";

const FILES_KEPT = 10_000;

/**
 * What a workbench's actor has seen of each file, so that a rewrite from memory cannot undo a person's edit. The last
 * version that it read or wrote outlives commits, and is an input only of a run that overwrites the file unread.
 */
export class Sightings {
  /** The edits that merges took in, and that no run has read nor any model heard of: what each path held, and holds. */
  readonly unseenEdits = new Map<string, { was: Seen | null; now: Seen | null }>();
  /** Set for a workbench that will run again. Any other has no use for them. */
  areKept = false;
  readonly #lastSeen = new Map<string, { digest: string; committedBy: string | undefined }>();
  /** The bases from before the `unseenEdits`. No plan needs them any more, but a second merge does. */
  readonly #earlierBases: UnsavedBodies;

  constructor(ledger: Ledger) {
    this.#earlierBases = new UnsavedBodies(ledger);
  }

  /** Notes what `step` read. A file that it overwrites unread counts as read when it was last seen. */
  withEarlierReads(step: Contribution): Contribution {
    if (!this.areKept) return step;
    const { reads = [], changes = [] } = step;
    for (const [path, digest] of reads) {
      this.unseenEdits.delete(path);
      this.note(path, digest);
    }
    return { ...step, reads: [...reads, ...changes.flatMap((change) => this.#outdatedReadOf(change))] };
  }

  note(path: string, digest: string, committedBy?: string): void {
    if (!this.areKept) return;
    this.#lastSeen.delete(path);
    this.#lastSeen.set(path, { digest, committedBy });
    if (this.#lastSeen.size > FILES_KEPT) this.#lastSeen.delete(this.#lastSeen.keys().next().value as string);
  }

  /** Notes the edits that `merged` has taken in and `draft` had not. */
  noteEdits(draft: Draft, merged: Contents): void {
    for (const { path, before: now } of merged.changes) {
      const was = draft.changes.get(path)?.before;
      if (was === undefined || sameContent(was, now)) continue;
      const earlier = this.unseenEdits.get(path);
      this.unseenEdits.set(path, { was: earlier && sameContent(earlier.now, was) ? earlier.was : was, now });
    }
    if (this.areKept) this.#earlierBases.holdOnly(merged.changes.flatMap(({ path }) => this.#beforeEdit(path) ?? []));
  }

  /**
   * The version that the actor knows of each pending file: the one that it wrote, less any edit that it has yet to see.
   * Of a file that it only moved or gave a mode, it knows what it last saw at the old path.
   */
  versionsIn({ changes }: Contents): Read[] {
    return changes.flatMap(({ path, after }): Read[] => {
      if (after?.type !== "file") return [];
      const digest =
        "from" in after ? this.#lastSeen.get(after.from)?.digest : (this.#beforeEdit(path) ?? after.digest);
      return digest === undefined ? [] : [[path, digest]];
    });
  }

  /** With no paths, it forgets them all. */
  forget(paths: Iterable<string> = this.#lastSeen.keys()): void {
    for (const path of paths) this.#lastSeen.delete(path);
  }

  /** For a commit that was undone. */
  forgetCommit(plan: string): void {
    for (const [path, { committedBy }] of this.#lastSeen) if (committedBy === plan) this.#lastSeen.delete(path);
  }

  /** For when nothing is pending, so that nothing can be merged again. */
  releaseBases(): void {
    this.#earlierBases.release();
  }

  #beforeEdit(path: string): string | undefined {
    return digestIn(this.unseenEdits.get(path)?.was);
  }

  /** A write to an empty file may be an append, so it does not count. */
  #outdatedReadOf({ path, before, after }: Change): Read[] {
    const digest = this.#lastSeen.get(path)?.digest;
    const isOverwritten =
      before?.type === "file" && before.size > 0 && after?.type === "file" && sourceOf(after)?.path !== path;
    return digest !== undefined && isOverwritten && digest !== before.digest ? [[path, digest]] : [];
  }
}

import type { Contents, Draft } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/index.ts";
import { type Change, digestIn, type Read, type Seen, sameContent, sourceOf } from "../protocol/changes.ts";
import type { Contribution } from "./step.ts";
import { UnsavedBodies } from "./unsaved-bodies.ts";

/** As many as a run may change by default. */
const FILES_KEPT = 250_000;

/** The version of a file that the disk has unless someone has edited it. */
interface Sighting {
  digest: string;
  /** A second version that would be no edit: the one that a dropped change wrote. */
  alternative?: string;
  /** The plan whose commit or undo left this version, if no run has read the file since. */
  commit?: string;
}

/**
 * What a workbench's actor has seen of each file, so that a rewrite from memory cannot undo a person's edit. The last
 * version that it read or wrote outlives decisions, and is an input only of a run that overwrites the file unread.
 */
export class Sightings {
  /** The edits that merges took in, and that no run has read nor any model heard of: what each path held, and holds. */
  readonly unseenEdits = new Map<string, { was: Seen | null; now: Seen | null }>();
  /** Set for a workbench that will run again. Any other has no use for them. */
  areKept = false;
  readonly #lastSeen = new Map<string, Sighting>();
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

  /** With no digest, it forgets the file. */
  note(path: string, digest: string | undefined): void {
    this.#set(path, sightingOf(digest));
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

  /** Call it before `rest` takes the place of `draft`. `commit` is the plan that has put the difference on the disk. */
  noteReplacement(draft: Draft, rest: Draft, commit?: string): void {
    if (!this.areKept) return;
    // All are worked out first, since a moved file is known by its old path.
    const sightings = Array.from(draft.changes.values(), (change) => {
      const kept = rest.changes.get(change.path);
      return [change.path, kept ? this.#rebased(change, kept, commit) : this.#dropped(change, commit)] as const;
    });
    for (const [path, sighting] of sightings) this.#set(path, sighting);
  }

  /** An undo is no edit, unless the file was read after its commit. `changes` are the plan's, if the ledger has them. */
  noteUndo(plan: string, changes: readonly Change[]): void {
    for (const [path, { commit }] of this.#lastSeen) if (commit === plan) this.#lastSeen.delete(path);
    for (const { path, before } of changes) {
      const seen = this.#lastSeen.get(path);
      if (!seen || seen.commit) this.#set(path, sightingOf(digestIn(before), { commit: plan }));
    }
  }

  forgetAll(): void {
    this.#lastSeen.clear();
  }

  /** For when nothing is pending, so that nothing can be merged again. */
  releaseBases(): void {
    this.#earlierBases.release();
  }

  #set(path: string, sighting: Sighting | undefined): void {
    this.#lastSeen.delete(path);
    if (sighting && this.areKept) this.#lastSeen.set(path, sighting);
    if (this.#lastSeen.size > FILES_KEPT) this.#lastSeen.delete(this.#lastSeen.keys().next().value as string);
  }

  /** For a change that stays pending. An actor who knew its old base knows the new one, apart from `unseenEdits`. */
  #rebased({ path, before }: Change, kept: Change, commit: string | undefined): Sighting | undefined {
    const seen = this.#lastSeen.get(path);
    const isRebased = isOf(seen, before) && digestIn(before) !== digestIn(kept.before);
    return isRebased ? sightingOf(digestIn(kept.before), { commit }) : seen;
  }

  /** For a change that is pending no more. A person, or a commit that the ledger has forgotten, may have made it. */
  #dropped(change: Change, commit: string | undefined): Sighting | undefined {
    const written = this.#versionLeftBy(change);
    if (commit) return sightingOf(written, { commit });
    const seen = this.#lastSeen.get(change.path);
    const base = seen && !isOf(seen, change.before) ? seen.digest : digestIn(change.before);
    return sightingOf(base ?? written, { alternative: written, commit: seen?.commit });
  }

  /**
   * The version that the actor knows of a pending file: the one that it wrote, less any edit that it has yet to see.
   * Of a file that it only moved or gave a mode, it knows what it last saw at the old path.
   */
  #versionLeftBy({ path, after }: Change): string | undefined {
    if (after?.type !== "file") return undefined;
    if (!("from" in after)) return this.#beforeEdit(path) ?? after.digest;
    const seen = this.#lastSeen.get(after.from);
    return this.#beforeEdit(after.from) ?? (isOf(seen, after) ? after.digest : seen?.digest);
  }

  #beforeEdit(path: string): string | undefined {
    return digestIn(this.unseenEdits.get(path)?.was);
  }

  /** A write to an empty file may be an append, so it does not count. */
  #outdatedReadOf({ path, before, after }: Change): Read[] {
    const seen = this.#lastSeen.get(path);
    const isOverwritten =
      before?.type === "file" && before.size > 0 && after?.type === "file" && sourceOf(after)?.path !== path;
    return seen && isOverwritten && !isOf(seen, before) ? [[path, seen.digest]] : [];
  }
}

function sightingOf(digest: string | undefined, rest?: Omit<Sighting, "digest">): Sighting | undefined {
  return digest === undefined ? undefined : { digest, ...rest };
}

function isOf(sighting: Sighting | undefined, entry: Seen | null): boolean {
  return entry?.type === "file" && (sighting?.digest === entry.digest || sighting?.alternative === entry.digest);
}

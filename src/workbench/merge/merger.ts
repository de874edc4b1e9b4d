import type { Gate } from "../../gate/types.ts";
import type { Contents, ProposedChange } from "../../ledger/draft.ts";
import {
  digestIn,
  isNoChange,
  MAX_BASE_BYTES,
  type PendingFile,
  replacesFolder,
  type Seen,
  type SeenFile,
  sameContent,
  sourceOf,
} from "../../protocol/changes.ts";
import { isReadable } from "../../util/text.ts";
import { named } from "../../util/words.ts";
import { type ByteSources, bytesOf } from "../bytes.ts";
import type { Landed } from "../inputs.ts";
import { operationsOf } from "../operations.ts";
import { mergeVersions, type NewBodies, withBytes } from "./files.ts";

export interface Conflict {
  path: string;
  /** One sentence, safe to print. */
  reason: string;
}

/** How pending changes take in the edits that were made to the workspace under them. */
export interface Merge {
  /** The paths whose edit is taken in, each with what the disk has now as `after`. */
  edits: Landed[];
  /** The changes that take the place of those on the same paths. */
  changes: Map<string, ProposedChange>;
  bodies: NewBodies;
  /** These paths are left as they were, and so stay stale. */
  conflicts: Conflict[];
}

export type MergeSources = ByteSources & { gate: Gate };

const COPIED = "It has changed, and the plan copies from it.";

/** Builds a merge, one edited path at a time. */
export class Merger {
  readonly merge: Merge = { edits: [], changes: new Map(), bodies: new Map(), conflicts: [] };
  readonly #sources: MergeSources;
  readonly #planned: Map<string, ProposedChange>;
  readonly #reads: Map<string, string>;
  /** Where the plan puts the file that the disk has at a path, if it keeps that file. */
  readonly #destinations = new Map<string, string>();
  /** The changes that take bytes from the disk, by the path that they take them from. */
  readonly #takers: Map<string | undefined, ProposedChange[]>;

  constructor(sources: MergeSources, contents: Contents) {
    this.#sources = sources;
    this.#planned = new Map(contents.changes.map((change) => [change.path, change]));
    this.#reads = new Map(contents.reads.map(([path, digest]) => [path, digest]));
    this.#takers = Map.groupBy(contents.changes, ({ after }) => sourceOf(after)?.path);
    for (const operation of operationsOf(contents)) {
      if (operation.kind === "effect" || operation.after?.type !== "file") continue;
      if (operation.source || operation.before)
        this.#destinations.set((operation.source ?? operation).path, operation.path);
    }
  }

  /** Drops the change to a path that already holds what the plan would put there. */
  takeIfDone(path: string, now: Seen | null | undefined): boolean {
    const change = this.#planned.get(path);
    if (!change || !now || !sameContent(change.after, now) || this.#copiesOf(path).length > 0) return false;
    // Its mode does not show that it is the folder which the plan puts there.
    if (replacesFolder(change)) return false;
    this.#settle({ ...change, after: now.type === "file" ? { ...now, from: path } : now }, now);
    return true;
  }

  /** Takes in the edit to one path, or says why it cannot. */
  take(path: string, now: Seen | null | undefined): string | undefined {
    const change = this.#current(path);
    if (!change) return this.#whyNeeded(path, now);
    const { before, after } = change;
    const read = this.#reads.get(path);
    if (read !== undefined && read !== digestIn(before)) {
      return "It changed after the work read it and before the work wrote it, so the plan may lack that edit.";
    }
    const destination = this.#current(this.#destinations.get(path));
    const isKept = destination !== undefined && !isNoChange(destination);
    const copies = this.#copiesOf(path).filter((copy) => copy !== destination);
    if (copies.length > 0 && !this.#sources.ledger.bodies.has(digestIn(before) ?? "")) return COPIED;

    if (now === null && after === null && !isKept) this.#settle(change, null);
    else if (now === null) return `It was deleted, and the plan ${after ? "changes" : "moves"} it.`;
    else if (!before) return "It was created, and the plan creates it differently.";
    else if (before.type !== "file" || now?.type !== "file") return "Its type, mode or target has changed.";
    else if (!isKept) return `It was edited, and the plan ${after ? "replaces" : "deletes"} it.`;
    else {
      const file = this.#mergeFile(path, before, now, destination);
      if (typeof file === "string") return file;
      this.merge.changes.set(destination.path, { ...destination, after: file });
      this.#settle(this.#current(path) as ProposedChange, now);
    }
    for (const copy of copies) this.#detach(this.#current(copy.path) as ProposedChange);
    return undefined;
  }

  #mergeFile(path: string, base: SeenFile, now: SeenFile, destination: ProposedChange): PendingFile | string {
    const ours = destination.after as PendingFile;
    const mayRead = (actor: string): boolean =>
      this.#sources.gate.check({ actor, action: "fs.read", resource: path }).verdict === "allow";
    if (destination.path !== path && !destination.actors.every(mayRead)) {
      return "It was edited, and the plan's author may not read it, so the edit cannot move with it.";
    }
    if (new Set([base.mode, ours.mode, now.mode]).size === 3) return "Both changed its mode.";
    const file = { ...ours, mode: ours.mode === base.mode ? now.mode : ours.mode };
    const { digest, size } = now;
    if (digest === base.digest) return file;
    if ("from" in file) return { ...file, digest, size };
    if (ours.digest === base.digest || ours.digest === digest)
      return { ...file, digest, size, parts: [{ digest, size, path }] };

    const read = bytesOf.bind(undefined, this.#sources);
    const merged = mergeVersions(read, [base, path], [ours, destination.path], [now, path]);
    if (typeof merged === "string") return `Both changed it, and ${merged}.`;
    if (merged.conflicts.length === 0) return withBytes(file, merged.bytes, this.merge.bodies);
    return `Both changed the same lines, near line ${named(merged.conflicts.map(String), 5)}.`;
  }

  #whyNeeded(path: string, now: Seen | null | undefined): string {
    if (this.#takers.has(path)) return COPIED;
    const isAbove = this.#planned.keys().some((planned) => planned.startsWith(`${path}/`));
    return isAbove || !now
      ? "The plan writes in this folder, which is gone."
      : "It is new, in a folder that the plan removes.";
  }

  #current(path: string | undefined): ProposedChange | undefined {
    return path === undefined ? undefined : (this.merge.changes.get(path) ?? this.#planned.get(path));
  }

  /** The other changes that still take bytes from the disk's file at `path`. */
  #copiesOf(path: string): ProposedChange[] {
    const takers = (this.#takers.get(path) ?? []).map((taker) => this.#current(taker.path) as ProposedChange);
    return takers.filter((taker) => taker.path !== path && sourceOf(taker.after)?.path === path);
  }

  /** Makes a copy take the old bytes from the ledger. */
  #detach(copy: ProposedChange): void {
    if (!copy.after || !("parts" in copy.after)) return;
    const parts = copy.after.parts.map(({ digest, size }) => ({ digest, size }));
    this.merge.changes.set(copy.path, { ...copy, after: { ...copy.after, parts } });
  }

  #settle(change: ProposedChange, now: Seen | null): void {
    const { path } = change;
    this.merge.changes.set(path, { ...change, before: now });
    if (now?.type === "file" && now.size <= MAX_BASE_BYTES) {
      // The next diff or merge starts from here.
      const base = bytesOf(this.#sources, now, path);
      if (base && isReadable(base)) this.merge.bodies.set(now.digest, base);
    }
    this.merge.edits.push({ path, after: now });
  }
}

import type { Contents, ProposedChange } from "../../ledger/draft.ts";
import { digestIn, isNoChange, sameContent } from "../../protocol/changes.ts";
import { isSameEntry } from "../committed.ts";
import { formerPathOf, type Operation, operationsOf } from "../operations.ts";
import { dependentsIn, without } from "../reject.ts";
import { withSafeguards } from "../safeguards.ts";
import type { ReadBytes } from "../texts.ts";
import { withoutMerge } from "./edits.ts";
import { mergeVersions, type NewBodies, withBytes } from "./files.ts";

/** Takes what a reviewer turned down in an earlier plan out of the work that has been built on it since. */

export interface Bytes {
  read: ReadBytes;
  bodies: NewBodies;
}

const byPath = ({ changes }: Contents): Map<string, ProposedChange> =>
  new Map(changes.map((change) => [change.path, change]));

/** Where the disk has the file that a change leaves at its path. */
function originOf(change: ProposedChange): string {
  const { path, after } = change;
  return after && "from" in after ? after.from : (formerPathOf(change) ?? path);
}

const hasMoved = (change: ProposedChange): boolean => originOf(change) !== change.path;

/** `pending` without the `discarded` plan. Newer work stays whole, with all of the old plan that it cannot do without. */
export function withoutDiscarded(pending: Contents, discarded: Contents, { read, bodies }: Bytes): Contents {
  const old = byPath(discarded);
  const oldEffects = new Set(discarded.effects.map(({ key }) => key));
  const moves = new Map(discarded.changes.filter(hasMoved).map((change) => [originOf(change), change]));
  const changes = pending.changes.map((change): ProposedChange => {
    const { path, after } = change;
    const [origin, here] = [originOf(change), old.get(path)];
    const then = here && originOf(here) === origin ? here : (moves.get(origin) ?? old.get(origin));
    if (!then || after?.type !== "file" || (then === here && isSameEntry(then.after, after))) return change;
    const original = old.get(origin)?.before;
    if (original?.type !== "file" || then.after?.type !== "file") return change;
    const file = { ...after, mode: after.mode === then.after.mode ? original.mode : after.mode };
    const isEdited = "parts" in after && then.after.digest !== original.digest;
    const merged = isEdited && mergeVersions(read, [then.after, then.path], [after, path], [original, origin]);
    return { ...change, after: typeof merged === "object" ? withBytes(file, merged.bytes, bodies) : file };
  });
  const rest = { ...pending, changes: changes.filter((change) => !isNoChange(change)) };
  const isOldChange = ({ path, after }: ProposedChange): boolean =>
    old.has(path) && isSameEntry(old.get(path)?.after ?? null, after);
  const isOld = (operation: Operation): boolean =>
    operation.kind === "effect"
      ? oldEffects.has(operation.effect.key)
      : isOldChange(operation.change) && isOldChange(operation.source ?? operation.change);
  const operations = operationsOf(rest);
  const kept = withNeeded(
    operations,
    operations.filter((operation) => !isOld(operation)),
  );
  const newFiles = operations.filter((operation) => operation.kind === "create" && !kept.has(operation));
  const readMerged: ReadBytes = (file, path) => bodies.get(file.digest) ?? read(file, path);
  // Newer work may destroy what has gone into one of these, such as an archive.
  const isAtStake = !withSafeguards({ operations, reads: rest.reads }, newFiles, readMerged).isDisjointFrom(kept);
  const needed = isAtStake ? withNeeded(operations, [...kept, ...newFiles]) : kept;
  return without(rest, new Set(operations).difference(needed));
}

/** `chosen`, and every operation that one of them cannot happen without. */
function withNeeded(operations: Operation[], chosen: Operation[]): Set<Operation> {
  const dependentsOf = dependentsIn(operations);
  const pairs = operations.flatMap((needed) => dependentsOf(needed).map((dependent) => ({ needed, dependent })));
  const needs = Map.groupBy(pairs, ({ dependent }) => dependent);
  const kept = new Set(chosen);
  for (const operation of kept) for (const { needed } of needs.get(operation) ?? []) kept.add(needed);
  return kept;
}

/** `pending` without the hunks that `plan` has and its `successor` lacks. Where newer work overlaps one, that goes too. */
export function withoutHunks(
  pending: Contents,
  plan: Contents,
  successor: Contents,
  { read, bodies }: Bytes,
): Contents {
  const [shown, kept] = [byPath(plan), byPath(successor)];
  const overlapped = new Set<string>();
  const changes = pending.changes.map((change): ProposedChange => {
    const path = shown.has(change.path) ? change.path : (formerPathOf(change) ?? change.path);
    const [then, trimmed] = [shown.get(path)?.after ?? null, kept.get(path)?.after];
    if (change.after?.type !== "file" || trimmed?.type !== "file" || trimmed.digest === digestIn(then)) return change;
    const merged = mergeVersions(read, [then, path], [trimmed, path], [change.after, change.path]);
    if (typeof merged === "string" || merged.conflicts.length > 0) overlapped.add(formerPathOf(change) ?? path);
    const after = typeof merged === "string" ? trimmed : withBytes(change.after, merged.bytes, bodies);
    return { ...change, after };
  });
  // What went may hold a person's edit that was merged after the plan was made. It is then still to be merged.
  const unmerged = changes.flatMap((change) => {
    const before = overlapped.has(change.path) ? shown.get(change.path)?.before : undefined;
    return before && !sameContent(before, change.before) ? { ...change, before } : [];
  });
  return withoutMerge({ ...pending, changes }, unmerged);
}

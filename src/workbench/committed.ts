import type { Contents, ProposedChange } from "../ledger/draft.ts";
import {
  asSeen,
  diskFolderOf,
  type Entry,
  folderFrom,
  folderOriginOf,
  isNoChange,
  replacesFolder,
  sameContent,
} from "../protocol/changes.ts";
import { FILE } from "../protocol/file-calls.ts";
import type { Look } from "../protocol/looks.ts";
import { refusalKey } from "../protocol/refusals.ts";
import { looksAfter } from "./inputs.ts";
import { operationsOf } from "./operations.ts";
import { folderFinder, relocator } from "./relocate.ts";
import { growthOf } from "./texts.ts";

/**
 * What remains of `pending` once `committed`, an earlier state of the same workbench, is on the disk. The workbench
 * looks the same to a guest before and after. `isStored` says whether the ledger has a body.
 */
export function withoutCommitted(
  pending: Contents,
  committed: Contents,
  isStored: (digest: string) => boolean,
): Contents {
  const done = new Map(committed.changes.map((change) => [change.path, change]));
  const relocated = relocator(committed.changes, isStored);

  // A path that was committed but is no longer pending has since been put back as it was.
  const wanted = new Map(committed.changes.map((change) => [change.path, reverted(change)]));
  for (const change of pending.changes) wanted.set(change.path, change);

  const folderAt = folderFinder(committed.changes);
  const changes = [...wanted.values()].flatMap((change): ProposedChange[] => {
    const landed = done.get(change.path);
    const isSameFolder = landed?.after?.type === "directory" && diskFolderOf(landed) === diskFolderOf(change);
    if (landed && (isSameFolder ? sameContent : isSameEntry)(landed.after, change.after)) return [];
    // Only one of the two has taken in a person's edit. To write over what landed would lose it, so this stays stale.
    if (landed && !sameContent(landed.before, change.before)) return [change];
    const before = landed ? asSeen(landed.after) : change.before;
    if (change.after?.type === "directory") {
      const origin = diskFolderOf(change);
      const home = isSameFolder ? change.path : origin && folderAt(origin);
      const rest = { ...change, before, after: folderFrom(home, change.after.mode, change.path, before) };
      return isNoChange(rest) ? [] : [rest];
    }
    const after = relocated(change.after);
    const renamedFrom = change.renamedFrom && !done.has(change.renamedFrom) ? change.renamedFrom : undefined;
    if (after === undefined) return [];
    return [{ ...change, before, after: landed?.after ? inPlaceIfSame(after, landed.after) : after, renamedFrom }];
  });
  // No run could list a replaced folder that only this commit has made. It must hold just what the commit put there.
  const listings = changes.filter(replacesFolder).flatMap(({ path }): Look[] => {
    const landed = done.get(path);
    return landed && landed.before?.type !== "directory" ? [["entries", path, ""]] : [];
  });
  const performed = new Set(committed.effects.map(({ key }) => key));
  const reviewed = new Map(committed.refusals.map((refusal) => [refusalKey(refusal), refusal.count]));
  return {
    changes,
    effects: pending.effects.filter(({ key }) => !performed.has(key)),
    reads: pending.reads.filter(([path]) => !done.has(path)),
    looks: [...looksAfter([...listings, ...pending.looks], committed.changes), ...reliedOn(changes, committed.changes)],
    refusals: pending.refusals
      .map((refusal) => ({ ...refusal, count: refusal.count - (reviewed.get(refusalKey(refusal)) ?? 0) }))
      .filter(({ count }) => count > 0),
  };
}

/** What is left may destroy bytes that a new file was to keep, so it then counts on those files being there. */
function reliedOn(rest: ProposedChange[], committed: ProposedChange[]): Look[] {
  const destroys = operationsOf({ changes: rest, effects: [] }).some(
    (operation) => operation.kind === "delete" || (operation.kind === "overwrite" && growthOf(operation) < 0),
  );
  const made = destroys ? committed.filter(({ before, after }) => !before && after?.type === "file") : [];
  return made.map(({ path }) => ["type", path, FILE.toString(16)]);
}

/** Once a commit has put a file in another's place, what follows changes that file, and replaces nothing. */
function inPlaceIfSame(entry: Entry | null, landed: Entry): Entry | null {
  if (!entry || !("replaces" in entry) || !("from" in landed || "replaces" in landed)) return entry;
  const { replaces: _, ...file } = entry;
  return file;
}

function reverted({ path, before, actors }: ProposedChange): ProposedChange {
  return { path, before, after: before?.type === "file" ? { ...before, from: path } : before, actors };
}

export function isSameEntry(a: Entry | null, b: Entry | null): boolean {
  const timeOf = (entry: Entry | null): number | undefined => (entry?.type === "file" ? entry.mtimeMs : undefined);
  const isNew = (entry: Entry | null): boolean => entry?.type === "directory" && entry.replaces === true;
  return (
    sameContent(a, b) && timeOf(a) === timeOf(b) && folderOriginOf(a) === folderOriginOf(b) && isNew(a) === isNew(b)
  );
}

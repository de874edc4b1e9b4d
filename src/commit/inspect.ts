import type { Stats } from "node:fs";
import { fold } from "../gate/paths.ts";
import type { Transition } from "../ledger/commits.ts";
import type { Input } from "../ledger/draft.ts";
import { type Entry, folderOriginOf, type Seen, sourceOf } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import { inTreeOrder, parentOf } from "../util/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { databasesInUse } from "./databases.ts";
import { RootedDisk } from "./disk.ts";

/** A change to make. A file that names no source is a body in the ledger's store. */
export interface Edit {
  path: string;
  before: Seen | null;
  after: Entry | Seen | null;
  /** Where a file that was both renamed and written comes from. */
  renamedFrom?: string;
  /** For an undo: what the commit did, with the traits that `after` had before it. */
  original?: Transition;
}

/** An edit whose path held `before` when `stats` were taken. */
export interface CheckedEdit extends Edit {
  stats: Stats | undefined;
}

export interface Inspection {
  /** In tree order, without the folders that turn out to exist already. */
  edits: CheckedEdit[];
  changedTargets: string[];
  changedInputs: string[];
  /** The changed targets that are SQLite databases in use. Their own bytes may be as expected. */
  databases: string[];
}

/** Compares the workspace with what a commit or an undo expects to find. */
export async function inspect(
  workspace: Workspace,
  wanted: readonly Edit[],
  reads: readonly Input[] = [],
): Promise<Inspection> {
  const disk = new RootedDisk(workspace);
  const byPath = new Map(wanted.map((edit) => [edit.path, edit]));
  const edits: CheckedEdit[] = [];
  const targets = new Set<string>();
  const removed = new Map(wanted.filter(({ after }) => !after).map(({ path }) => [fold(path), path]));

  await pace();
  for (const edit of inTreeOrder(wanted)) {
    await pace();
    const { path, after } = edit;
    const found = disk.stat(path);
    const isVacant = found && after && isOtherSpelling(disk, path, found, removed);
    const { before, stats } = isVacant ? { before: null, stats: undefined } : { before: edit.before, stats: found };
    // A folder that someone has made meanwhile serves as a new one, but lacks what a moved one brings with it.
    const isNewFolder = !before && after?.type === "directory" && folderOriginOf(after) === undefined;
    if (isNewFolder && stats?.isDirectory() && !isMoreOpen(stats, after)) continue;
    edits.push({ ...edit, before, stats });

    const parent = parentOf(path);
    const plannedParent = byPath.get(parent);
    if (plannedParent ? after && plannedParent.after?.type !== "directory" : !disk.isFolder(parent))
      targets.add(parent);
    if (!(await disk.holds(path, stats, before))) targets.add(path);
    else if (before?.type === "directory" && (after?.type !== "directory" || edit.original?.remade)) {
      const stayed = new Set(edit.original?.stayed);
      const children = disk.names(path).flatMap((name) => (stayed.has(name) ? [] : `${path}/${name}`));
      for (const child of children) if (!byPath.has(child)) targets.add(child);
    }
    const source = sourceOf(after);
    if (source && !byPath.has(source.path) && !(await hasDigest(disk, source.path, source.digest))) {
      targets.add(source.path);
    }
  }

  const changedInputs: string[] = [];
  for (const [path, digest] of reads) {
    await pace();
    const edit = byPath.get(path);
    // What is to be written there may have been worked out from bytes that were gone by the time of the write.
    if (edit && (edit.before?.type !== "file" || edit.before.digest !== digest)) targets.add(path);
    else if (!edit && !(await hasDigest(disk, path, digest))) changedInputs.push(path);
  }
  const databases = await databasesInUse(workspace, wanted);
  return { edits, changedTargets: [...targets.union(new Set(databases))], changedInputs, databases };
}

/** Whether a folder lets more people list or enter it than the planned one would. */
function isMoreOpen(found: Stats, planned: { mode: number }): boolean {
  return (found.mode & ~planned.mode & 0o055) !== 0;
}

/** Where the filesystem ignores case, a rename from `a` to `A` finds the old file under its new name. */
function isOtherSpelling(disk: RootedDisk, path: string, stats: Stats, removed: Map<string, string>): boolean {
  const twin = removed.size > 0 ? removed.get(fold(path)) : undefined;
  return twin !== undefined && (stats.isDirectory() || stats.nlink === 1) && disk.stat(twin)?.ino === stats.ino;
}

async function hasDigest(disk: RootedDisk, path: string, digest: string): Promise<boolean> {
  return disk.stat(path)?.isFile() === true && (await disk.digest(path)) === digest;
}

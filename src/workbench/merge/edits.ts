import { RootedDisk } from "../../commit/disk.ts";
import { inspect } from "../../commit/inspect.ts";
import { modeOf } from "../../commit/modes.ts";
import type { Contents, Input, ProposedChange } from "../../ledger/draft.ts";
import { digestIn, isNoChange, type Seen } from "../../protocol/changes.ts";
import { pace } from "../../util/pace.ts";
import { looksAfter } from "../inputs.ts";
import { type Merge, Merger, type MergeSources } from "./merger.ts";

const DATABASE_IN_USE = "Another program has this database open, or has left changes in its log.";

/** Merges path by path. It reads the workspace and changes nothing. */
export async function mergeEdits(sources: MergeSources, contents: Contents): Promise<Merge> {
  const { changedTargets, databases } = await inspect(sources.workspace, contents.changes, contents.reads);
  const merger = new Merger(sources, contents);
  const disk = new RootedDisk(sources.workspace);
  const found = new Map<string, Seen | null | undefined>();
  for (const path of changedTargets) {
    await pace();
    if (databases.includes(path)) merger.merge.conflicts.push({ path, reason: DATABASE_IN_USE });
    else found.set(path, await seenAt(disk, path));
  }
  // A move that has been made already must be known as that before its source is judged.
  for (const [path, now] of found) if (merger.takeIfDone(path, now)) found.delete(path);
  for (const [path, now] of found) {
    await pace();
    const reason = merger.take(path, now);
    if (reason) merger.merge.conflicts.push({ path, reason });
  }
  return merger.merge;
}

/** `contents` on the workspace as the merge found it. */
export function withMerge(contents: Contents, { edits, changes }: Pick<Merge, "edits" | "changes">): Contents {
  const edited = new Map(edits.map(({ path, after }) => [path, digestIn(after)]));
  const reread = ([path, digest, ...rest]: Input): Input[] => {
    const now = edited.has(path) ? edited.get(path) : digest;
    return now === undefined ? [] : [[path, now, ...rest]];
  };
  return {
    ...contents,
    changes: contents.changes.map((change) => changes.get(change.path) ?? change).filter((one) => !isNoChange(one)),
    reads: contents.reads.flatMap(reread),
    looks: looksAfter(contents.looks, edits),
  };
}

/** `contents` with changes that start from an earlier version of their files, so that the edits since must be merged. */
export function withoutMerge(contents: Contents, unmerged: ProposedChange[]): Contents {
  if (unmerged.length === 0) return contents;
  const edits = unmerged.map(({ path, before }) => ({ path, after: before }));
  return withMerge(contents, { edits, changes: new Map(unmerged.map((change) => [change.path, change])) });
}

/** Undefined for what no plan can hold, and for a file that may not be read. */
export async function seenAt(disk: RootedDisk, path: string): Promise<Seen | null | undefined> {
  const stats = disk.stat(path);
  if (!stats) return null;
  if (stats.isSymbolicLink()) return { type: "symlink", target: disk.readlink(path) };
  if (stats.isDirectory()) return { type: "directory", mode: modeOf(stats) };
  const digest = stats.isFile() ? await disk.digest(path) : undefined;
  return digest === undefined ? undefined : { type: "file", mode: modeOf(stats), size: stats.size, digest };
}

import { pace } from "../util/pace.ts";
import { nameOf, parentOf } from "../util/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { RootedDisk } from "./disk.ts";
import { unless } from "./faults.ts";
import type { Edit } from "./inspect.ts";
import { modeOf } from "./modes.ts";
import type { Slot } from "./slots.ts";

/**
 * For each file that the edits leave, the path of the disk's file that it is: its own, unless it was moved. A file
 * that is made anew has none, and no two have the same.
 */
export async function fileOrigins(edits: readonly Edit[]): Promise<Map<string, string>> {
  const origins = new Map<string, string>();
  const unclaimed = new Set<string>();
  const claim = (path: string, from: string | undefined): void => {
    if (from !== undefined && !origins.has(path) && unclaimed.delete(from)) origins.set(path, from);
  };
  for (const { path, before, after } of edits) {
    if (before?.type === "file") unclaimed.add(path);
    if (after && "from" in after && after.from === path) claim(path, path);
    await pace();
  }
  for (const { path, after, renamedFrom } of edits) {
    if (after?.type === "file") claim(path, "from" in after ? after.from : renamedFrom);
    await pace();
  }
  for (const { path, after, renamedFrom } of edits) {
    const isAnother = !after || "from" in after || "replaces" in after || renamedFrom !== undefined;
    if (after?.type === "file" && !isAnother) claim(path, path);
    await pace();
  }
  return origins;
}

/** The files that a commit would change in place, but that it replaces since they have other hard links. */
export async function linkedFiles(workspace: Workspace, edits: readonly Edit[]): Promise<string[]> {
  const disk = new RootedDisk(workspace);
  const origins = await fileOrigins(edits);
  const linked: string[] = [];
  for (const { path, after } of edits) {
    const from = origins.get(path);
    const stats = from === undefined ? undefined : unless(["EACCES"], () => disk.stat(from));
    if (after?.type === "file" && stats?.isFile() && stats.nlink > 1) {
      const isOnlyMoved = "from" in after && after.mode === modeOf(stats) && after.mtimeMs === undefined;
      if (!isOnlyMoved) linked.push(path);
    }
    await pace();
  }
  return linked;
}

/** Each new folder that takes the files of a removed one, with that one's path. A stored plan may say no more of a move. */
export async function folderOrigins(slots: ReadonlyMap<string, Slot>): Promise<Map<string, string>> {
  const origins = new Map<string, string>();
  const pair = (to: string, from: string): boolean => {
    const [made, removed] = [slots.get(to)?.transition, slots.get(from)?.transition];
    const isMove = made?.after?.type === "directory" && !made.before && removed?.before?.type === "directory";
    if (!isMove || removed.after?.type === "directory" || origins.has(to)) return false;
    origins.set(to, from);
    return true;
  };
  for (const [path, { transition }] of slots) {
    let [to, from = path] = [path, transition.from];
    while (nameOf(to) === nameOf(from) && pair(parentOf(to), parentOf(from))) {
      [to, from] = [parentOf(to), parentOf(from)];
    }
    await pace();
  }
  for (const path of slots.keys()) {
    const above = origins.get(parentOf(path));
    if (above !== undefined) pair(path, `${above}/${nameOf(path)}`);
  }
  return origins;
}

import { isDeepStrictEqual } from "node:util";
import type { Attributes } from "../ledger/commits.ts";
import { type Change, diskFolderOf } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import { inTreeOrder, parentOf } from "../util/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { isPlain } from "./access.ts";
import { DEFAULT_ACL, readAttributes } from "./attributes.ts";
import { RootedDisk } from "./disk.ts";
import { unless } from "./faults.ts";
import { SETGID } from "./modes.ts";

type FolderChange = Pick<Change, "path" | "before" | "after">;

interface Folder {
  uid: number | undefined;
  gid: number | undefined;
  attributes: Attributes;
  /** It gives a new entry its group or an ACL. */
  handsDown: boolean;
}

/**
 * The paths of those `replacements` whose old folder cannot stand in for the new one: it has another owner or group, or
 * other attributes, or these are not known. `changeAt` gives the planned change to a folder above them.
 */
export async function unlikeFolders(
  workspace: Workspace,
  replacements: readonly FolderChange[],
  changeAt: (path: string) => FolderChange | undefined,
): Promise<Set<string>> {
  const unlike = new Set<string>();
  if (replacements.length === 0 || workspace.inMemory) return unlike;
  /** The disk's folder that will be the parent. None if that is new too. */
  const parentOnDisk = (path: string): string | undefined => {
    const change = changeAt(parentOf(path));
    return change ? diskFolderOf(change) : parentOf(path);
  };
  const paths = replacements.flatMap((change) => [
    change.path,
    diskFolderOf(change) ?? parentOnDisk(change.path) ?? [],
  ]);
  const folders = await foldersAt(workspace, new Set(paths.flat()));
  const plain = new Map<string, Folder | undefined>();
  for (const change of inTreeOrder(replacements)) {
    const { path } = change;
    const [origin, parent] = [diskFolderOf(change), parentOnDisk(path)];
    if (origin === undefined) {
      plain.set(path, plainFolderIn(parent === undefined ? plain.get(parentOf(path)) : folders.get(parent)));
    }
    const wanted = origin === undefined ? plain.get(path) : folders.get(origin);
    if (!wanted || !isDeepStrictEqual(folders.get(path), wanted)) unlike.add(path);
    await pace();
  }
  return unlike;
}

/** What `mkdir` makes in `parent`, unless it inherits something there. BSD always passes on the group. */
function plainFolderIn(parent: Folder | undefined): Folder | undefined {
  if (!parent || parent.handsDown) return undefined;
  const gid = process.platform === "linux" ? process.getegid?.() : parent.gid;
  return { uid: process.geteuid?.(), gid, attributes: {}, handsDown: false };
}

async function foldersAt(workspace: Workspace, paths: ReadonlySet<string>): Promise<Map<string, Folder>> {
  const disk = new RootedDisk(workspace);
  const present = [...paths].filter((path) => unless(["EACCES"], () => disk.isFolder(path)));
  const folders = new Map<string, Folder>();
  for (const [path, attributes] of await readAttributes(workspace, present)) {
    const stats = disk.stat(path);
    if (!stats) continue;
    const handsDown = (stats.mode & SETGID) !== 0 || DEFAULT_ACL in attributes;
    folders.set(path, { uid: stats.uid, gid: stats.gid, attributes: isPlain(attributes) ? {} : attributes, handsDown });
    await pace();
  }
  return folders;
}

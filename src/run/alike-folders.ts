import { isDeepStrictEqual } from "node:util";
import { isPlain } from "../commit/access.ts";
import { ACCESS_ACL, closedAcl, DEFAULT_ACL, handedDown, limitOf, readAttributes } from "../commit/attributes.ts";
import { isMine, RootedDisk } from "../commit/disk.ts";
import { unless } from "../commit/faults.ts";
import { modeOf, SETGID } from "../commit/modes.ts";
import { ownerIn } from "../commit/remake.ts";
import type { Attributes, Owner } from "../ledger/commits.ts";
import { type Change, type Directory, diskFolderOf, isNoChange, replacesFolder } from "../protocol/changes.ts";
import type { Reply } from "../protocol/job.ts";
import { ABSENT, entriesValue, type Look } from "../protocol/looks.ts";
import { typeOf } from "../sandbox/fs/folder-source.ts";
import { pace } from "../util/pace.ts";
import { inTreeOrder, parentOf } from "../util/paths.ts";
import type { Workbench } from "../workbench/workbench.ts";
import type { Workspace } from "../workspace/types.ts";

const OTHERS_READ_SEARCH = 0o005;

interface Folder extends Owner {
  mode: number;
  /** Null if they cannot be read. */
  attributes: Attributes | null;
}

/**
 * A folder that takes the place of one just like it is no change, like a file rewritten with the same bytes. Only the
 * host can tell, since the sandbox cannot read an ACL.
 */
export async function withAlikeFoldersKept(workspace: Workspace, workbench: Workbench, reply: Reply): Promise<Reply> {
  const { changes } = reply;
  const replacements = changes.filter(replacesFolder);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const changeAt = (path: string): Change | undefined => byPath.get(path) ?? workbench.get(path);
  /** The disk's folder that will be the parent. None if that is new too. */
  const parentOnDisk = (path: string): string | undefined => {
    const change = changeAt(parentOf(path));
    return change ? diskFolderOf(change) : parentOf(path);
  };
  const disk = new RootedDisk(workspace);
  const folders = await foldersAt(
    disk,
    replacements.flatMap((change) => [change.path, diskFolderOf(change) ?? parentOnDisk(change.path)]),
  );
  for (const change of inTreeOrder(replacements)) {
    await pace();
    const { path } = change;
    const [origin, { mode }] = [diskFolderOf(change), change.after as Directory];
    const [old, model] = [folders.get(path), folders.get(origin ?? parentOnDisk(path))];
    if (!old || !model) continue;
    const parentMode = (changeAt(parentOf(path))?.after as Directory | undefined)?.mode ?? model.mode;
    const wanted = origin === undefined ? madeIn({ ...model, mode: parentMode }, mode, old) : { ...model, mode };
    const keeps = () => canStandIn(old, wanted) && mayUse(disk, path, wanted.mode);
    if (workspace.inMemory || unless(["EACCES", "EROFS", "ENOENT"], keeps)) {
      byPath.set(path, { ...change, after: { type: "directory", mode: wanted.mode } });
    }
  }
  const oldFolders = replacements.map(({ path }) => ({ path, isThere: folders.has(path) }));
  return { ...reply, changes: [...byPath.values()], looks: await watching(disk, oldFolders, reply.looks, changeAt) };
}

/** The run's looks, with a listing of each old folder whose later entries the plan could open to other readers. */
async function watching(
  disk: RootedDisk,
  oldFolders: { path: string; isThere: boolean }[],
  given: Look[],
  changeAt: (path: string) => Change | undefined,
): Promise<Look[]> {
  // Each entry that was taken out of an old folder has a change, or a look if it is back as it was.
  const unchanged = new Set(
    given.flatMap(([aspect, path, value]) => (aspect === "type" && value !== ABSENT ? path : [])),
  );
  const wasThere = (path: string): boolean => Boolean(changeAt(path)?.before) || unchanged.has(path);
  /** A step for a folder can open all that is below it to other readers. */
  const mayOpen = (path: string): boolean => {
    const change = changeAt(path);
    return (change !== undefined && !isNoChange(change)) || (path !== "." && mayOpen(parentOf(path)));
  };
  const listings: Look[] = [];
  const unwatched = new Set<string>();
  for (const { path, isThere } of oldFolders) {
    await pace();
    if (!mayOpen(path)) unwatched.add(path);
    else if (isThere) listings.push(...listingOf(disk, path, (name) => wasThere(`${path}/${name}`)));
  }
  // A file that is rewritten with the same bytes is no input, so its look served only the listing.
  const looks = given.filter(
    ([aspect, path]) => !(aspect === "type" && unchanged.has(path) && unwatched.has(parentOf(path))),
  );
  // The listings come last, so that each takes the place of one that the run made.
  return [...looks, ...listings];
}

/** The new folder's readers could reach a file that someone adds to the old one, so that must make the plan stale. */
function listingOf(disk: RootedDisk, path: string, isExpected: (name: string) => boolean): Look[] {
  const entries = unless(["EACCES", "ENOENT", "ENOTDIR"], () => disk.entries(path));
  const typed = entries?.flatMap((entry) => (isExpected(entry.name) ? { name: entry.name, type: typeOf(entry) } : []));
  return typed ? [["entries", path, entriesValue(typed)]] : [];
}

/**
 * The folder that `mkdir` would make in `parent`, with two exceptions that let nobody else read it. It keeps the `old`
 * folder's extended attributes, as a replaced file does. If everyone may read it, it also keeps an owner or group that
 * `old` shares with `parent`, so a folder that root rebuilds in a user's workspace stays the user's.
 */
function madeIn(parent: Folder, asked: number, old: Folder): Folder {
  const acl = parent.attributes?.[DEFAULT_ACL];
  const mode = (acl === undefined ? asked : asked & limitOf(acl)) | (parent.mode & SETGID);
  const owner = ownerIn(parent);
  const isPublic = (mode & OTHERS_READ_SEARCH) === OTHERS_READ_SEARCH;
  for (const id of ["uid", "gid"] as const) if (isPublic && old[id] === parent[id]) owner[id] = old[id];
  const others = Object.entries(old.attributes ?? {}).filter(([key]) => key.startsWith("SCHILY.xattr."));
  return { ...owner, mode, attributes: parent.attributes && { ...Object.fromEntries(others), ...handedDown(acl) } };
}

function canStandIn(old: Folder, wanted: Folder): boolean {
  if (old.uid !== wanted.uid || old.gid !== wanted.gid || (old.mode ^ wanted.mode) & SETGID) return false;
  if (!old.attributes || !wanted.attributes) return false;
  return isDeepStrictEqual(beyondMode(old.attributes), beyondMode(wanted.attributes));
}

function beyondMode(attributes: Attributes): Attributes {
  return isPlain(attributes) ? {} : { ...attributes, [ACCESS_ACL]: closedAcl(attributes[ACCESS_ACL], true) };
}

/** This process cannot chmod another user's folder, so that must have the mode already. Throws if it is not writable. */
function mayUse(disk: RootedDisk, path: string, mode: number): boolean {
  const stats = disk.stat(path);
  if (stats && !isMine(stats)) disk.requireWritable(path);
  return stats !== undefined && (isMine(stats) || modeOf(stats) === mode);
}

async function foldersAt(disk: RootedDisk, paths: (string | undefined)[]): Promise<Map<string | undefined, Folder>> {
  const folders = new Map<string, Folder>();
  for (const path of new Set(paths)) {
    const stats = path === undefined ? undefined : unless(["EACCES", "ENAMETOOLONG"], () => disk.stat(path));
    if (stats?.isDirectory()) {
      folders.set(path as string, { uid: stats.uid, gid: stats.gid, mode: modeOf(stats), attributes: null });
    }
    await pace();
  }
  const attributes = await readAttributes(disk.workspace, [...folders.keys()]);
  for (const [path, folder] of folders) folder.attributes = attributes.get(path) ?? null;
  return folders;
}

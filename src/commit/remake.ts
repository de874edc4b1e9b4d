import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import type { Workspace } from "../workspace/types.ts";
import { RootedDisk, SAME } from "./disk.ts";
import { OWNER_ALL } from "./modes.ts";
import type { Slot } from "./slots.ts";

/**
 * Puts a new folder in an old one's place, around the same entries. The old one could not be made to fit, since `tar`
 * removes no extended attribute, and only its owner may change its ACL. It is kept until the journal ends, so a rollback
 * has it whole. Its name tells a recovery how far things came: `incoming` while its entries are on their way, in either
 * direction, and `outgoing` once the new folder has them all. Nothing else changes unless all are at `outgoing`.
 */

/** The new folder is closed to others until it is given its mode. */
export async function remake(workspace: Workspace, { transition: { path }, incoming, outgoing }: Slot): Promise<void> {
  const disk = new RootedDisk(workspace);
  disk.rename(path, incoming);
  disk.mkdir(path);
  await moveEntries(workspace, incoming, path);
  await renameDurably(workspace, incoming, outgoing);
}

export function isSetAside(disk: RootedDisk, { transition, outgoing }: Slot): boolean {
  return transition.remade === true && disk.stat(outgoing) !== undefined;
}

/** The old files must not come back under the new folder's owner or ACL. */
export function closeToOthers(disk: RootedDisk, path: string): void {
  disk.keepOwner(path, { uid: process.geteuid?.() ?? SAME, gid: SAME });
  disk.chmod(path, OWNER_ALL);
}

/** Takes `remake` back, from wherever it or an earlier call stopped. `slots` are in tree order. */
export async function bringBack(workspace: Workspace, slots: readonly Slot[]): Promise<void> {
  for (const { transition, incoming, outgoing } of slots.toReversed()) {
    const [disk, { path }] = [new RootedDisk(workspace), transition];
    // Someone may have deleted the new folder since, or put a file there.
    if (disk.isFolder(outgoing) && disk.isFolder(path)) await renameDurably(workspace, outgoing, incoming);
    if (!disk.isFolder(incoming)) continue;
    if (disk.isFolder(path)) await moveEntries(workspace, path, incoming);
    await renameDurably(workspace, incoming, path);
  }
}

/** A program that works in the old folder may have written there since it was emptied. */
export async function removeOldFolder(workspace: Workspace, { transition, outgoing }: Slot): Promise<void> {
  const disk = new RootedDisk(workspace);
  if (!disk.isFolder(outgoing)) return;
  if (disk.names(outgoing).length > 0) await moveEntries(workspace, outgoing, transition.path);
  disk.rmdir(outgoing);
}

async function moveEntries(workspace: Workspace, from: string, to: string): Promise<void> {
  for (const name of new RootedDisk(workspace).names(from)) {
    await pace();
    // A new view for each step: a folder on the way may have become a link since the last.
    const disk = new RootedDisk(workspace);
    const [source, target] = [`${from}/${name}`, `${to}/${name}`];
    if (!disk.isFolder(from) || !disk.isFolder(to) || disk.stat(target)) {
      throw new Error(printableLine(`${source} cannot become ${target}, which has changed. Move one of them away`));
    }
    disk.rename(source, target);
  }
  await new RootedDisk(workspace).flushFolders([from, to]);
}

async function renameDurably(workspace: Workspace, from: string, to: string): Promise<void> {
  const disk = new RootedDisk(workspace);
  disk.rename(from, to);
  await disk.flushFolders([parentOf(from), parentOf(to)]);
}

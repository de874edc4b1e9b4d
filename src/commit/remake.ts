import type { Stats } from "node:fs";
import type { Owner } from "../ledger/commits.ts";
import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import type { Workspace } from "../workspace/types.ts";
import { DEFAULT_ACL, handedDown, readAttributes, writeAttributes } from "./attributes.ts";
import { isMine, RootedDisk, SAME } from "./disk.ts";
import { errorCode } from "./faults.ts";
import { OWNER_ALL, SETGID } from "./modes.ts";
import type { Slot } from "./slots.ts";

/**
 * Replaces a folder with a new one, and moves its entries across. A new folder is better than a changed one, since `tar`
 * cannot remove an extended attribute, and only a folder's owner may change its ACL.
 *
 * The old folder is kept until the journal ends, so a rollback can put it back. Its name tells a recovery how far the
 * work came: `incoming` while its entries are being moved, in either direction, and `outgoing` once the new folder has
 * them all. The commit makes its other changes only when every old folder is at `outgoing`.
 *
 * An overlay filesystem cannot rename a folder of a lower layer. Such a folder is reset in place instead, and an empty
 * file at `outgoing` records that.
 */
export class Remaker {
  readonly #workspace: Workspace;
  readonly #defaultAcls = new Map<string, string | undefined>();
  readonly #withOldAcl = new Set<string>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Call it in tree order. The new folder is closed to others until it is given its mode. */
  async remake(slot: Slot): Promise<void> {
    const { transition, incoming, outgoing } = slot;
    const [disk, { path }] = [new RootedDisk(this.#workspace), transition];
    try {
      disk.rename(path, incoming);
    } catch (error) {
      const code = errorCode(error);
      if (code === "EXDEV" && isMine(disk.stat(path) as Stats)) return this.#reset(disk, slot);
      if (code !== "EXDEV" && code !== "EBUSY") throw error;
      const what = code === "EBUSY" ? "a mount point" : "another user's, in a lower layer of an overlay filesystem";
      throw irreplaceable(path, `is ${what}`);
    }
    disk.mkdir(path);
    await moveEntries(this.#workspace, incoming, path);
    await renameDurably(this.#workspace, incoming, outgoing);
  }

  /** Whether a folder may have kept an old ACL, or may inherit one. */
  mayHaveOldAcl(path: string): boolean {
    return path !== "." && (this.#withOldAcl.has(path) || this.mayHaveOldAcl(parentOf(path)));
  }

  /** Gives the old folder the owner, mode and ACLs that `mkdir` would give a new one. */
  async #reset(disk: RootedDisk, { transition: { path, attributes }, outgoing }: Slot): Promise<void> {
    disk.open(outgoing, "create")[Symbol.dispose]();
    await disk.flushFolders([parentOf(outgoing)]);
    const parent = disk.stat(parentOf(path)) as Stats;
    const mode = OWNER_ALL | (parent.mode & SETGID);
    closeToOthers(disk, path);
    if (disk.keepOwner(path, ownerIn(parent)) !== "all") {
      throw irreplaceable(path, "is in an overlay filesystem and cannot be given a new folder's owner and group");
    }
    disk.chmod(path, mode);
    const acl = await this.#defaultAcl(parentOf(path));
    this.#defaultAcls.set(path, acl);
    if (attributes === undefined && acl === undefined) return;
    const entry = { path, isFolder: true, mode, attributes: handedDown(acl) };
    if (attributes === null || !(await writeAttributes(this.#workspace, [entry]))) this.#withOldAcl.add(path);
  }

  async #defaultAcl(folder: string): Promise<string | undefined> {
    if (!this.#defaultAcls.has(folder)) {
      this.#defaultAcls.set(folder, (await readAttributes(this.#workspace, [folder])).get(folder)?.[DEFAULT_ACL]);
    }
    return this.#defaultAcls.get(folder);
  }
}

function irreplaceable(path: string, reason: string): Error {
  return new Error(`Cannot replace the folder ${printableLine(path)}, which ${reason}. Empty it instead`);
}

/** The owner of what this process makes in `parent`. On BSD, a new entry always gets its folder's group. */
export function ownerIn(parent: { gid: number; mode: number }): Owner {
  const inherits = process.platform !== "linux" || parent.mode & SETGID;
  return { uid: process.geteuid?.() ?? SAME, gid: inherits ? parent.gid : (process.getegid?.() ?? SAME) };
}

/** Whether the old folder was reset in place, because it could not be renamed. */
export function wasReset(disk: RootedDisk, { transition, outgoing }: Slot): boolean {
  return transition.remade === true && disk.stat(outgoing)?.isFile() === true;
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
export async function removeOldFolder(workspace: Workspace, slot: Slot): Promise<void> {
  const [disk, { transition, outgoing }] = [new RootedDisk(workspace), slot];
  if (wasReset(disk, slot)) disk.unlink(outgoing);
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

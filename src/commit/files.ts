import fs from "node:fs";
import type { Journal, Owner, Transition } from "../ledger/commits.ts";
import { parentOf } from "../plan/paths.ts";
import { Disk, errorCode } from "./disk.ts";

/** A folder's owner may do anything in it while a commit works there. */
export const OWNER_ALL = 0o700;
const CALLS_AT_ONCE = 128;

/** A transition with the workspace paths of its two temporary files: what it will put, and what it will remove. */
export interface Slot extends Transition {
  incoming: string;
  outgoing: string;
}

/**
 * Temporary files lie in the nearest folder that the commit leaves as it is. That keeps them on their target's
 * filesystem, where a rename is atomic, wherever the state folder may be.
 */
export function slotsOf({ token, transitions }: Journal): Slot[] {
  const homes = new Map<string, string>();
  return transitions.map((transition, index) => {
    const parent = parentOf(transition.path);
    const home = homes.get(parent) ?? parent;
    homes.set(transition.path, home);
    const name = `${home}/.safeworld-${token}-${index}`;
    return { ...transition, incoming: `${name}.new`, outgoing: `${name}.old` };
  });
}

/** Only a privileged process may give a file away, so for any other the file becomes its own. */
export function keepOwner(file: string, owner: Owner | undefined): void {
  try {
    if (owner) fs.lchownSync(file, owner.uid, owner.gid);
  } catch (error) {
    if (!["EPERM", "EINVAL", "ENOTSUP"].includes(errorCode(error) ?? "")) throw error;
  }
}

/** Flushes open files many at a time, which a filesystem serves with far fewer waits than one by one. */
export class Flusher {
  #open: number[] = [];

  /** Takes over the descriptor. */
  async add(descriptor: number): Promise<void> {
    if (this.#open.push(descriptor) >= CALLS_AT_ONCE) await this.flush();
  }

  async flush(): Promise<void> {
    const open = this.#open.splice(0);
    const errors = await Promise.all(open.map((file) => new Promise((resolve) => fs.fsync(file, resolve))));
    for (const file of open) fs.closeSync(file);
    // Some filesystems cannot flush a folder, and say so with EINVAL.
    const error = errors.find((error) => error && errorCode(error) !== "EINVAL");
    if (error) throw error;
  }

  [Symbol.dispose](): void {
    for (const file of this.#open.splice(0)) fs.closeSync(file);
  }
}

/** Removes those of `paths` that exist. Freeing a file's blocks waits for the disk, so many go at a time. */
export async function removeAll(root: string, paths: readonly string[]): Promise<void> {
  for (let at = 0; at < paths.length; at += CALLS_AT_ONCE) {
    const disk = new Disk(root);
    const present = paths.slice(at, at + CALLS_AT_ONCE).filter((path) => disk.stat(path));
    const errors = await Promise.all(
      present.map((path) => new Promise((resolve) => fs.unlink(disk.at(path), resolve))),
    );
    const error = errors.find(Boolean);
    if (error) throw error;
  }
}

/** Makes the names in the folders that hold `paths` survive a power cut. */
export async function flushFolders(root: string, paths: readonly string[]): Promise<void> {
  const disk = new Disk(root);
  using flusher = new Flusher();
  for (const folder of new Set(paths.map(parentOf))) {
    try {
      if (disk.isFolder(folder)) await flusher.add(fs.openSync(disk.at(folder), "r"));
    } catch (error) {
      // A plan may close a folder to its own committer.
      if (errorCode(error) !== "EACCES") throw error;
    }
  }
  await flusher.flush();
}

import fs from "node:fs";
import { isWithin } from "../gate/paths.ts";
import type { Journal, Transition } from "../ledger/commits.ts";
import { parentOf } from "../plan/paths.ts";
import type { Directory, Seen } from "../protocol/changes.ts";
import { Disk, errorCode } from "./disk.ts";

/** A folder's owner may do anything in it while a commit works there. */
export const OWNER_ALL = 0o700;
const CALLS_AT_ONCE = 128;

/** A folder that its own owner cannot look into. */
export function isClosed(entry: Seen | null): entry is Directory {
  return entry?.type === "directory" && (~entry.mode & 0o500) !== 0;
}

/** A transition with the workspace paths of its two temporary files: what it will put, and what it will remove. */
export interface Slot extends Transition {
  incoming: string;
  outgoing: string;
}

/**
 * Temporary files lie in the nearest folder that the commit leaves as it is, and within reach. That keeps them on their
 * target's filesystem, where a rename is atomic, wherever the state folder may be.
 */
export function slotsOf({ token, transitions }: Journal): Slot[] {
  const homes = new Map<string, string>();
  let closed: string | undefined;
  return transitions.map((transition, index) => {
    const { path, before, after } = transition;
    if (closed !== undefined && !isWithin(path, closed)) closed = undefined;
    const parent = closed ?? parentOf(path);
    const home = homes.get(parent) ?? parent;
    homes.set(path, home);
    if (isClosed(before) || isClosed(after)) closed ??= path;
    const name = `${home}/.safeworld-${token}-${index}`;
    return { ...transition, incoming: `${name}.new`, outgoing: `${name}.old` };
  });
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
    const present = paths.slice(at, at + CALLS_AT_ONCE).filter((path) => disk.isFolder(parentOf(path)));
    const errors = await Promise.all(
      present.map((path) => new Promise((resolve) => fs.unlink(disk.at(path), resolve))),
    );
    const error = errors.find((error) => error && errorCode(error) !== "ENOENT");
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

import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Journal } from "../ledger/commits.ts";
import { parentOf } from "../plan/paths.ts";
import { printableLine } from "../protocol/printable.ts";
import { Disk, modeOf } from "./disk.ts";
import { flushFolders, OWNER_ALL, type Slot, slotsOf } from "./files.ts";
import { keepOwner } from "./owners.ts";
import { pace } from "./pace.ts";

/** What is at a path: what the commit found, what it put, nothing, or someone's later edit. */
type Occupant = "original" | "ours" | "vacant" | "edited";

/**
 * Puts the workspace back as the journal found it. It goes by what is on the disk, not by how far the commit is thought
 * to have come, so it can itself be killed and started again. It gives a sentence for each later edit that it kept.
 */
export async function rollBack(root: string, state: string, journal: Journal): Promise<string[]> {
  const slots = slotsOf(journal);
  const occupants = new Map<Slot, Occupant>();
  const editedFiles = new Set<number | undefined>();
  const notes: string[] = [];

  let disk = new Disk(root);
  for (const slot of slots) {
    await pace();
    const occupant = await examine(disk, slot);
    occupants.set(slot, occupant);
    const stats = disk.stat(slot.path);
    if (occupant === "edited") editedFiles.add(stats?.ino);
    else if (stats?.isDirectory()) setMode(disk, slot.path, modeOf(stats) | OWNER_ALL);
  }

  for (const slot of slots.toReversed()) {
    await pace();
    if (occupants.get(slot) === "ours" && slot.before?.type !== slot.after?.type)
      occupants.set(slot, remove(disk, slot));
  }

  disk = new Disk(root);
  for (const slot of slots) {
    await pace();
    // Where the filesystem ignores case, work on one path may have changed what is found at another.
    let occupant = disk.stat(slot.path) ? occupants.get(slot) : "vacant";
    if (occupant === "edited" && (await examine(disk, slot)) === "original") occupant = "original";
    if (occupant === "original" || (occupant === "vacant" && !slot.before)) continue;
    // A moved file that was edited under its new name stays there, and there is no earlier version to put back.
    const kept = disk.stat(slot.outgoing);
    if (kept && editedFiles.has(kept.ino) && occupant !== "edited") continue;
    if (occupant !== "edited" && restore(disk, slot, occupant === "ours")) continue;
    const needsRescue = kept?.isFile() && !editedFiles.has(kept.ino);
    const copy = needsRescue ? rescue(disk, slot, join(state, "rescued", journal.plan)) : "";
    notes.push(printableLine(`${slot.path} was changed in the meantime, and is left as it is.${copy}`));
  }

  for (const slot of slots.toReversed()) {
    const { path, before } = slot;
    if (before?.type === "directory" && occupants.get(slot) !== "edited") setMode(disk, path, before.mode);
  }
  await flushFolders(
    root,
    slots.map(({ path }) => path),
  );
  return notes;
}

async function examine(disk: Disk, { path, before, after, incoming }: Slot): Promise<Occupant> {
  const stats = disk.stat(path);
  if (!stats) return "vacant";
  if (stats.isDirectory()) {
    // A commit and a rollback both open a folder up before they give it its mode.
    const passesThrough = (mode: number): boolean =>
      ((mode | OWNER_ALL) & 0o777) === ((stats.mode | OWNER_ALL) & 0o777);
    const isNew = (modeOf(stats) & 0o777) === OWNER_ALL;
    if (after?.type === "directory" && (passesThrough(after.mode) || (isNew && before?.type !== "directory")))
      return "ours";
    return before?.type === "directory" && (passesThrough(before.mode) || isNew) ? "original" : "edited";
  }
  if (after && !disk.stat(incoming) && (await disk.holds(path, stats, after))) return "ours";
  return (await disk.holds(path, stats, before)) ? "original" : "edited";
}

function remove(disk: Disk, { path, after }: Slot): Occupant {
  if (after?.type !== "directory") fs.unlinkSync(disk.at(path));
  else if (fs.readdirSync(disk.at(path)).length === 0) fs.rmdirSync(disk.at(path));
  else {
    setMode(disk, path, after.mode);
    return "edited";
  }
  return "vacant";
}

function restore(disk: Disk, { path, before, after, outgoing, owner }: Slot, isOurs: boolean): boolean {
  // What a commit replaces in one step is never missing, unless someone has deleted it.
  if (!disk.isFolder(parentOf(path)) || (!isOurs && before?.type === after?.type)) return false;
  if (before?.type !== "directory") {
    if (disk.stat(outgoing)) fs.renameSync(disk.at(outgoing), disk.at(path));
  } else if (!isOurs) {
    fs.mkdirSync(disk.at(path), OWNER_ALL);
    keepOwner(disk.at(path), owner);
  }
  return true;
}

/** The original cannot go back to its place, and may be the only copy. */
function rescue(disk: Disk, { path, outgoing }: Slot, folder: string): string {
  const copy = join(folder, path);
  fs.mkdirSync(dirname(copy), { recursive: true, mode: OWNER_ALL });
  fs.rmSync(copy, { force: true });
  fs.copyFileSync(disk.at(outgoing), copy);
  return ` Its earlier version is at ${copy}`;
}

function setMode(disk: Disk, path: string, mode: number): void {
  const stats = disk.stat(path);
  if (stats?.isDirectory() && modeOf(stats) !== mode) fs.chmodSync(disk.at(path), mode);
}

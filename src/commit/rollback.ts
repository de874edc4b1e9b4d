import type { Transition } from "../ledger/commits.ts";
import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import { isPlain } from "./access.ts";
import { readAttributes, writeAttributes } from "./attributes.ts";
import { lockDatabases } from "./database-locks.ts";
import { type DatabaseEdit, databaseOf, databasesInUse } from "./databases.ts";
import { RootedDisk } from "./disk.ts";
import { unless } from "./faults.ts";
import { modeOf, OWNER_ALL, PERMISSIONS, withoutGroupRights } from "./modes.ts";
import { bringBack, closeToOthers, isSetAside, wasReset } from "./remake.ts";
import { type Rollback, rollBackBytes } from "./rollback-bytes.ts";
import { foldersOf, type Slot, staysInPlace } from "./slots.ts";

/** A short transaction must not keep a database from being rolled back, nor must the lock of a commit that was killed. */
const DATABASE_WAIT_MS = 250;

/** What is at a path: what the commit found, what it put, nothing, or someone's later edit. */
type Occupant = "original" | "ours" | "vacant" | "edited";

/**
 * Puts the workspace back as the journal found it. It goes by what is on the disk, not by how far the commit is thought
 * to have come, so it can itself be killed and started again. What was edited since is kept.
 */
export async function rollBack(rollback: Rollback): Promise<void> {
  const { disk } = rollback;
  const slots = [...rollback.slots.values()].filter(({ transition }) => !staysInPlace(transition));
  const remade = slots.filter(({ transition }) => transition.remade);
  // Until then some entries are not at their paths. Nothing of the plan's is in those folders at such a time.
  if (!remade.every((slot) => isSetAside(disk, slot))) await bringBack(disk.workspace, remade);
  const occupants = new Map<Slot, Occupant>();
  for (const slot of slots) {
    await pace();
    if (isSetAside(disk, slot) && disk.isFolder(slot.transition.path)) {
      closeToOthers(disk, slot.transition.path);
      occupants.set(slot, "original");
      continue;
    }
    const occupant = examineFolder(disk, slot.transition);
    if (occupant) occupants.set(slot, occupant);
    if (occupant && occupant !== "edited") openFolder(disk, slot.transition);
  }
  const reversed = Array.from(rollback.slots.values(), ({ transition: { path, before, after } }) => ({
    path,
    before: after,
    after: before,
  }));
  await using locks = await lockDatabases(disk.workspace, reversed, DATABASE_WAIT_MS);
  const inUse = await takenUp(disk, reversed, locks?.inUse ?? []);
  const left = new Set(await rollBackBytes(rollback, inUse));

  const editedFiles = new Set<number | undefined>();
  for (const slot of slots) {
    await pace();
    const { path } = slot.transition;
    if (!occupants.has(slot)) occupants.set(slot, inUse.has(path) ? "edited" : await examine(rollback, slot));
    if (occupants.get(slot) !== "edited") continue;
    editedFiles.add(disk.stat(path)?.ino);
    left.add(path);
  }
  const leftDatabases = new Set(locks?.paths.filter((path) => left.has(path)));
  for (const slot of slots.toReversed()) {
    await pace();
    const { before, after } = slot.transition;
    if (occupants.get(slot) === "ours" && before?.type !== after?.type) occupants.set(slot, remove(disk, slot));
  }

  const afterwards = { ...rollback, disk: new RootedDisk(disk.workspace) };
  for (const slot of slots) {
    await pace();
    const { path } = slot.transition;
    // SQLite would apply the old database's log to the new one.
    const isOldLog = databaseOf(path) !== path && leftDatabases.has(databaseOf(path));
    if (isOldLog && afterwards.disk.stat(slot.outgoing)?.isFile()) {
      await rollback.leftovers.rescue(path, afterwards.disk.chunks(slot.outgoing));
    } else await putBack(afterwards, slot, occupants.get(slot), editedFiles);
  }
  if (remade.length > 0) await afterwards.disk.flushFolders(foldersOf(slots));
  await bringBack(disk.workspace, remade);
  const folders = slots.filter((slot) => slot.transition.before?.type === "directory");
  await closeFolders(
    afterwards.disk,
    folders.filter((slot) => occupants.get(slot) !== "edited"),
  );
  await afterwards.disk.flushFolders(foldersOf(slots));
}

/** The databases that a program has opened since the commit wrote them. Its log would not fit the old bytes. */
async function takenUp(disk: RootedDisk, reversed: DatabaseEdit[], busy: string[]): Promise<Set<string>> {
  // The only locks left to see are the rollback's own.
  const used = new Set([...busy, ...(await databasesInUse(disk.workspace, reversed, { ignoresLocks: true }))]);
  const paths = new Set<string>();
  for (const { path, before: written } of reversed) {
    if (used.has(path) && (await disk.holds(path, disk.stat(path), written))) paths.add(path);
  }
  return paths;
}

/** Nothing if no folder is there. */
function examineFolder(disk: RootedDisk, { path, before, after }: Transition): Occupant | undefined {
  const stats = disk.stat(path);
  if (!stats?.isDirectory()) return undefined;
  // A commit and a rollback both open a folder up, and may narrow it, before they give it its mode.
  const isAt = (mode: number): boolean => ((mode ^ stats.mode) & PERMISSIONS & ~OWNER_ALL) === 0;
  if (before?.type === "directory" && after?.type === "directory") {
    return [before.mode, after.mode, before.mode & after.mode].some(isAt) ? "original" : "edited";
  }
  const [folder, occupant] = after?.type === "directory" ? [after, "ours" as const] : [before, "original" as const];
  const isKnown = folder?.type === "directory" && [folder.mode, withoutGroupRights(folder.mode), OWNER_ALL].some(isAt);
  return isKnown ? occupant : "edited";
}

/** What goes back into a folder must not be open to more people than it was. */
function openFolder(disk: RootedDisk, { path, before }: Transition): void {
  const limit = before?.type === "directory" ? before.mode | 0o7000 : ~0;
  setMode(disk, path, (mode) => (mode & limit) | OWNER_ALL);
}

async function examine({ disk, slots }: Rollback, { transition, incoming }: Slot): Promise<Occupant> {
  const { path, before, from = path, rewrite } = transition;
  const stats = disk.stat(path);
  if (!stats) return "vacant";
  // A file that was moved and changed has its old bytes again by now.
  const put = rewrite ? (slots.get(from)?.transition.before ?? null) : transition.after;
  if (put && !disk.stat(incoming) && (await disk.holds(path, stats, put))) return "ours";
  return (await disk.holds(path, stats, before)) ? "original" : "edited";
}

function remove(disk: RootedDisk, { transition: { path, after } }: Slot): Occupant {
  if (after?.type !== "directory") disk.unlink(path);
  else if (disk.names(path).length === 0) disk.rmdir(path);
  else {
    setMode(disk, path, () => after.mode);
    return "edited";
  }
  return "vacant";
}

async function putBack(
  rollback: Rollback,
  slot: Slot,
  known: Occupant | undefined,
  editedFiles: ReadonlySet<number | undefined>,
): Promise<void> {
  const { disk, leftovers } = rollback;
  const { path, before } = slot.transition;
  // Where the filesystem ignores case, work on one path may have changed what is found at another.
  let occupant = disk.stat(path) ? known : "vacant";
  if (
    occupant === "edited" &&
    (examineFolder(disk, slot.transition) ?? (await examine(rollback, slot))) === "original"
  ) {
    occupant = "original";
  }
  if (occupant === "original" || (occupant === "vacant" && !before)) return;
  // A moved file that was edited under its new name stays there, and there is no earlier version to put back.
  const kept = disk.stat(slot.outgoing);
  if (kept && editedFiles.has(kept.ino) && occupant !== "edited") return;
  if (occupant !== "edited" && restore(disk, slot, occupant === "ours")) return;
  if (kept?.isFile() && !editedFiles.has(kept.ino)) await leftovers.rescue(path, disk.chunks(slot.outgoing));
  else leftovers.leave(path);
}

function restore(disk: RootedDisk, { transition: { path, before, after }, outgoing }: Slot, isOurs: boolean): boolean {
  // What a commit replaces in one step is never missing, unless someone has deleted it.
  if (!disk.isFolder(parentOf(path)) || (!isOurs && before?.type === after?.type)) return false;
  if (before?.type === "directory") disk.mkdir(path);
  else if (disk.stat(outgoing)) disk.rename(outgoing, path);
  return true;
}

/** Gives folders their modes back, and first their owners and attributes if they were made again or reset. */
async function closeFolders(disk: RootedDisk, folders: readonly Slot[]): Promise<void> {
  const remade = folders.flatMap((slot) => {
    const { transition } = slot;
    const isIntact = transition.after?.type === "directory" && !wasReset(disk, slot);
    const stats = isIntact ? undefined : disk.stat(transition.path);
    return stats?.isDirectory() && (stats.mode & PERMISSIONS) === OWNER_ALL
      ? { ...transition, mode: modeOf(stats) }
      : [];
  });
  const inherited = await readAttributes(
    disk.workspace,
    remade.map(({ path }) => path),
  );
  const special = remade.filter(
    ({ path, attributes }) => attributes !== undefined || !isPlain(inherited.get(path) ?? null),
  );
  const entries = special.map((folder) => ({ ...folder, isFolder: true, attributes: folder.attributes ?? {} }));
  const isWritten = await writeAttributes(disk.workspace, entries);
  const unsafe = new Set(special.filter(({ attributes }) => !isWritten || attributes === null).map(({ path }) => path));
  for (const { path, owner, mtimeMs } of remade) {
    if (mtimeMs !== undefined) unless(["EPERM"], () => disk.setTime(path, mtimeMs));
    if (disk.keepOwner(path, owner) === "none") unsafe.add(path);
  }
  for (const { transition } of folders.toReversed()) {
    const { path, before } = transition;
    if (before?.type !== "directory") continue;
    setMode(disk, path, () => (unsafe.has(path) ? withoutGroupRights(before.mode) : before.mode));
    await pace();
  }
}

function setMode(disk: RootedDisk, path: string, change: (mode: number) => number): void {
  const stats = disk.stat(path);
  if (stats?.isDirectory() && change(modeOf(stats)) !== modeOf(stats)) disk.chmod(path, change(modeOf(stats)));
}

import type { CommitJournal, JournalHeading, Transition } from "../ledger/commits.ts";
import { IN_MEMORY } from "../ledger/database.ts";
import type { Ledger } from "../ledger/index.ts";
import { newId } from "../ledger/plans.ts";
import { asSeen, type Change, type PendingFile, replacesFolder, type SeenFile, sourceOf } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import { named } from "../util/words.ts";
import { folderWorkspace } from "../workspace/folder.ts";
import type { Workspace } from "../workspace/types.ts";
import { apply } from "./apply.ts";
import { closeAgain } from "./closed.ts";
import { lockDatabases } from "./database-locks.ts";
import { RootedDisk } from "./disk.ts";
import { DatabasesInUse, unless } from "./faults.ts";
import type { CheckedEdit } from "./inspect.ts";
import { OWNER_READ } from "./modes.ts";
import { isSparse } from "./open-file.ts";
import { fileOrigins } from "./origins.ts";
import { removeOldFolder } from "./remake.ts";
import { Leftovers } from "./rescue.ts";
import { rollBack } from "./rollback.ts";
import { privateFolderOf, type Slot, slotsOf, staysInPlace } from "./slots.ts";
import { Stage } from "./stage.ts";

export interface CommitContext {
  workspace: Workspace;
  ledger: Ledger;
}

export interface Work {
  edits: readonly CheckedEdit[];
  onProgress(phase: "staging" | "applying", done: number, total: number): void;
}

/** The files that this process has changed in place. A rollback after a crash has to examine them all. */
const touchedFiles = new WeakMap<CommitJournal, Set<string>>();

/**
 * Records what is about to happen. From here on, whoever next holds the workspace's lock must `settle` the journal.
 * The caller holds that lock, and has held it since the edits were inspected.
 */
export async function begin(
  { workspace, ledger }: CommitContext,
  who: Pick<JournalHeading, "plan" | "kind" | "actor">,
  edits: Work["edits"],
): Promise<CommitJournal> {
  const [origins, byPath] = [await fileOrigins(edits), await indexed(edits)];
  const transitions: Transition[] = [];
  for (const edit of edits) {
    const transition = transitionOf(edit, byPath.get(origins.get(edit.path) ?? ""));
    // A folder in memory has no owner or ACL to replace, so setting its mode is enough.
    if (!workspace.inMemory && (edit.original?.remade || replacesFolder(edit as Change))) transition.remade = true;
    transitions.push(transition);
    await pace();
  }
  const journal: CommitJournal = { ...who, token: newId(), hasPrivateFolders: true, transitions, phase: "staging" };
  await ledger.commits.advance(journal, "staging");
  return journal;
}

/**
 * Changes the workspace. Until the journal is advanced to `applied`, settling it takes every change back. Gives what a
 * person should be told.
 */
export async function write(
  { workspace, ledger }: CommitContext,
  journal: CommitJournal,
  work: Work,
): Promise<string[]> {
  const { bodies } = ledger;
  using _room = workspace.admit(
    work.edits.values().map(({ path, before, after }) => ({ path, from: sizeOf(before), to: sizeOf(after) })),
  );
  await using locks = await lockDatabases(workspace, work.edits);
  if (locks?.inUse.length) throw new DatabasesInUse(locks.inUse);
  const [slots, edits, touched] = [await slotsOf(journal), await indexed(work.edits), new Set<string>()];
  const progress = (phase: "staging" | "applying") => (done: number) => work.onProgress(phase, done, edits.size);
  touchedFiles.set(journal, touched);
  const staged = await new Stage({ workspace, bodies }, journal, slots, edits).prepare(progress("staging"));
  ledger.database.requirePresent();
  // The old bytes and the new must be durable before any target changes.
  await ledger.commits.advance(journal, "applying");
  await apply({ ...staged, workspace, bodies, journal, slots, edits, touched, onProgress: progress("applying") });
  const narrowed = [...staged.access.narrowed];
  if (narrowed.length === 0) return [];
  const remedy = staged.access.hasTarFailed ? ". Reading an ACL takes GNU tar or bsdtar" : "";
  const why = `its group or its ACL could not be carried over${remedy}`;
  return [`The group has no more access than everyone else to ${named(narrowed)}, since ${why}.`];
}

/** Leaves the workspace wholly before or wholly after, with no temporary file. Gives what a person should be told. */
export async function settle({ workspace, ledger }: CommitContext, journal: CommitJournal): Promise<string[]> {
  const slots = await slotsOf(journal);
  const leftovers = new Leftovers(
    ledger.folder === IN_MEMORY ? workspace : folderWorkspace(ledger.folder),
    journal.plan,
  );
  if (journal.phase === "staging") closeAgain(workspace, journal.transitions);
  if (journal.phase === "applying") {
    const touched = touchedFiles.get(journal);
    await rollBack({ disk: new RootedDisk(workspace), bodies: ledger.bodies, slots, leftovers, touched });
    // Rolling back tells its own files from a person's by the temporary ones, so it must not run once they are gone.
    await ledger.commits.advance(journal, "rolled-back");
  }
  await removeTemporaries(new RootedDisk(workspace), slots.values(), journal.phase === "applied");
  return leftovers.notes;
}

function transitionOf({ path, before, after, stats }: CheckedEdit, source: CheckedEdit | undefined): Transition {
  // A copy, because its mode is corrected to the one that the filesystem gives.
  const transition: Transition = { path, before, after: asSeen(after && { ...after }) };
  if (stats) {
    transition.owner = { uid: stats.uid, gid: stats.gid };
    transition.mtimeMs = stats.mtimeMs;
    if (stats.isFile() && isSparse(stats)) transition.sparse = true;
  }
  if (source) {
    transition.from = source.path;
    transition.kept = keptOf(source, after as PendingFile);
    if ((after as PendingFile).mtimeMs !== undefined) transition.retimed = true;
  }
  return transition;
}

function sizeOf(entry: CheckedEdit["after"]): number | undefined {
  return entry?.type === "file" ? entry.size : entry ? 0 : undefined;
}

function keptOf({ path, before }: CheckedEdit, after: PendingFile): number {
  const { digest, size } = before as SeenFile;
  if (digest === after.digest) return size;
  const start = sourceOf(after);
  // An undo could not read them from a file that is closed to its owner.
  return start?.path === path && start.digest === digest && after.mode & OWNER_READ ? start.size : 0;
}

async function indexed(edits: Work["edits"]): Promise<Map<string, CheckedEdit>> {
  await pace();
  return new Map(edits.map((edit) => [edit.path, edit]));
}

async function removeTemporaries(disk: RootedDisk, slots: Iterable<Slot>, isApplied: boolean): Promise<void> {
  const files: string[] = [];
  const [homes, privateFolders] = [new Set<string>(), new Set<string | undefined>()];
  for (const slot of slots) {
    const { before, after } = slot.transition;
    if (staysInPlace(slot.transition)) continue;
    if (before && before.type !== "directory") files.push(slot.outgoing);
    if (slot.transition.remade) await removeOldFolder(disk.workspace, slot);
    if (after && !isApplied) files.push(slot.incoming);
    homes.add(slot.home);
    privateFolders.add(privateFolderOf(slot));
    await pace();
  }
  await disk.removeAll(files);
  for (const folder of privateFolders) {
    if (folder !== undefined && disk.isFolder(parentOf(folder))) unless(["ENOENT"], () => disk.rmdir(folder));
    await pace();
  }
  await new RootedDisk(disk.workspace).flushFolders(homes);
}

import type { Stats } from "node:fs";
import { fold } from "../gate/paths.ts";
import type { Bodies } from "../ledger/bodies.ts";
import type { CommitJournal, Rewrite } from "../ledger/commits.ts";
import type { PendingFile, SeenFile } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import { named } from "../util/words.ts";
import type { Workspace } from "../workspace/types.ts";
import { isMine, RootedDisk } from "./disk.ts";
import { ChangedMeanwhile, faultAt } from "./faults.ts";
import { addedChunks, changeInPlace, type InPlaceChange, purposeOf } from "./in-place.ts";
import type { CheckedEdit } from "./inspect.ts";
import { modeOf, OWNER_ALL, SETGID } from "./modes.ts";
import { Flusher } from "./open-file.ts";
import { Remaker } from "./remake.ts";
import { foldersOf, type Slot, staysInPlace } from "./slots.ts";
import type { Staged } from "./stage.ts";

export interface Application extends Staged {
  workspace: Workspace;
  bodies: Bodies;
  journal: CommitJournal;
  slots: ReadonlyMap<string, Slot>;
  edits: ReadonlyMap<string, CheckedEdit>;
  /** Takes the path of each file before it is changed in place. */
  touched: Set<string>;
  onProgress(done: number): void;
}

type EditAction = (disk: RootedDisk, edit: CheckedEdit) => void | Promise<void>;

/** Makes the changes that were staged, and makes them survive a power cut. */
export async function apply(application: Application): Promise<void> {
  const { workspace, slots, access, folders, onProgress } = application;
  const edits = [...application.edits.values()];
  const ofFolders = edits.filter(({ before, after }) => before?.type === "directory" || after?.type === "directory");
  using flusher = new Flusher();
  let done = 0;
  const slotOf = ({ path }: CheckedEdit): Slot => slots.get(path) as Slot;
  await applyEach(workspace, ofFolders, (disk, edit) => openFolder(disk, edit, slotOf(edit)));
  const remade = ofFolders.filter((edit) => slotOf(edit).transition.remade);
  const remaker = new Remaker(workspace);
  await applyEach(workspace, remade, (disk, edit) => {
    confirm(disk, edit.path, edit.stats);
    slotOf(edit).transition.stayed = disk.names(edit.path).filter((name) => !slots.has(`${edit.path}/${name}`));
    return remaker.remake(slotOf(edit));
  });
  for (const folder of folders.values()) if (remaker.mayHaveOldAcl(folder.at)) access.narrowForUnknownAcl(folder);
  await applyEach(workspace, edits.filter(isRemoval).reverse(), remove);
  await applyEach(workspace, edits, async (disk, edit) => {
    await put(disk, edit, application, flusher);
    await flusher.makeRoom();
    onProgress(++done);
  });
  await flusher.flush();
  await access.attribute([...folders.values()]);
  await applyEach(workspace, ofFolders.toReversed(), (disk, edit) => closeFolder(disk, edit, application));
  await new RootedDisk(workspace).flushFolders(foldersOf(slots.values()));
}

async function applyEach(workspace: Workspace, edits: CheckedEdit[], action: EditAction): Promise<void> {
  for (const edit of edits) {
    await pace();
    try {
      // A new view for each step: a folder on the way may have become a link since the last.
      await action(new RootedDisk(workspace), edit);
    } catch (error) {
      const twin = edits.find(({ path }) => path !== edit.path && fold(path) === fold(edit.path));
      if (!twin || !(error instanceof ChangedMeanwhile)) throw faultAt(edit.path, error);
      throw new Error(`The plan changes both ${named([twin.path])} and ${named([edit.path])}, which are one name here`);
    }
  }
}

/** Staging takes time, so each path is looked at once more, directly before it changes. */
function confirm(disk: RootedDisk, path: string, expected: Stats | undefined, at = path): void {
  const found = disk.stat(at);
  const keys = expected?.isDirectory() ? (["ino"] as const) : (["ino", "mode", "size", "mtimeMs"] as const);
  // A link that is made in a deleted folder's place often gets its inode's number.
  const isSame =
    found?.isDirectory() === expected?.isDirectory() && keys.every((key) => found?.[key] === expected?.[key]);
  if (!isSame || !disk.isFolder(parentOf(at))) throw new ChangedMeanwhile(path);
}

/** Opens a folder to its owner, and closes it to those who will lose it before anything new is put in it. */
function openFolder(disk: RootedDisk, { path, before, after, stats }: CheckedEdit, { transition }: Slot): void {
  if (before?.type !== "directory") return;
  const mode =
    (before.mode & (after?.type === "directory" && !transition.remade ? after.mode | 0o7000 : ~0)) | OWNER_ALL;
  if (mode === before.mode) return;
  confirm(disk, path, stats);
  disk.chmod(path, mode);
}

function isRemoval({ before, after }: CheckedEdit): boolean {
  return before !== null && before.type !== after?.type;
}

function remove(disk: RootedDisk, { path, before, stats }: CheckedEdit): void {
  confirm(disk, path, stats);
  if (before?.type === "directory") disk.rmdir(path);
  else disk.unlink(path);
}

async function put(disk: RootedDisk, edit: CheckedEdit, application: Application, flusher: Flusher): Promise<void> {
  const { path, before, after, stats } = edit;
  if (!after) return;
  const slot = application.slots.get(path) as Slot;
  if (slot.transition.rewrite) await rewrite(disk, slot, application, flusher);
  if (staysInPlace(slot.transition) || slot.transition.remade) return;
  const replaces = before?.type === after.type;
  confirm(disk, path, replaces ? stats : undefined);
  if (after.type !== "directory") disk.rename(slot.incoming, path);
  else if (!replaces) disk.mkdir(path);
}

/** A file that is also moved is changed between its two names. */
async function rewrite(disk: RootedDisk, slot: Slot, application: Application, flusher: Flusher): Promise<void> {
  const { bodies, journal, edits, touched } = application;
  const { transition, incoming } = slot;
  const { path, from = path, kept = 0 } = transition;
  const [to, plan] = [transition.after as SeenFile, transition.rewrite as Rewrite];
  const source = edits.get(from) as CheckedEdit;
  const [stats, at] = [source.stats as Stats, from === path ? path : incoming];
  const { mtimeMs } = (edits.get(path) as CheckedEdit).after as PendingFile;
  const change: InPlaceChange = {
    to,
    chunks: (source.before as SeenFile).digest === to.digest ? undefined : addedChunks(plan, bodies),
    start: kept,
    sparse: plan.sparse,
    // An undo is not given up for the time of a colleague's file.
    mtimeMs: journal.kind === "commit" || isMine(stats) ? mtimeMs : undefined,
  };
  confirm(disk, from, stats, at);
  touched.add(path);
  const file = flusher.add(disk.forceOpen(at, purposeOf(change, stats)));
  const opened = file.stat();
  if (opened.ino !== stats.ino || (from === path && opened.nlink > 1)) throw new ChangedMeanwhile(from);
  to.mode = await changeInPlace(file, change, stats);
  // Its old name may be still to be replaced.
  if (from !== path) source.stats = file.stat();
}

function closeFolder(disk: RootedDisk, { path, after, original }: CheckedEdit, application: Application): void {
  if (after?.type !== "directory") return;
  const stats = disk.stat(path);
  if (!stats?.isDirectory()) throw new ChangedMeanwhile(path);
  const made = application.folders.get(path);
  // A new folder in a shared tree inherits this bit, as it would from mkdir. One that is moved or put back does not.
  const inherited = made && made.model === undefined ? stats.mode & SETGID : 0;
  if (made && original?.mtimeMs !== undefined) disk.setTime(path, original.mtimeMs);
  disk.chmod(path, (made ? application.access.own(made) : after.mode) | inherited);
  const { transition } = application.slots.get(path) as Slot;
  transition.after = { ...after, mode: modeOf(disk.stat(path) as Stats) };
}

import fs, { type Stats } from "node:fs";
import { fold } from "../gate/paths.ts";
import type { Journal } from "../ledger/commits.ts";
import { parentOf } from "../plan/paths.ts";
import { named } from "../protocol/words.ts";
import { Disk, modeOf } from "./disk.ts";
import { ChangedMeanwhile, faultAt } from "./faults.ts";
import { flushFolders, OWNER_ALL, type Slot, slotsOf } from "./files.ts";
import type { CheckedEdit } from "./inspect.ts";
import { keepOwner, SETGID } from "./owners.ts";
import { pace } from "./pace.ts";

type Step = Slot & Pick<CheckedEdit, "stats" | "newOwner">;

/** Puts what was staged in its place. A file that is overwritten is never missing or half written. */
export async function apply(
  root: string,
  journal: Journal,
  edits: readonly CheckedEdit[],
  onProgress: (done: number) => void,
): Promise<void> {
  const steps = slotsOf(journal).map(
    (slot, at): Step => ({ ...slot, stats: edits[at]?.stats, newOwner: edits[at]?.newOwner }),
  );
  const paths = steps.map(({ path }) => path);
  let done = 0;
  const folders = steps.filter(({ before, after }) => before?.type === "directory" || after?.type === "directory");
  await inTurn(root, folders, openFolder);
  await inTurn(root, steps.filter(isRemoval).reverse(), remove);
  await inTurn(root, steps, (disk, step) => {
    put(disk, step);
    onProgress(++done);
  });
  await inTurn(root, folders.toReversed(), closeFolder);
  await flushFolders(root, paths);
}

async function inTurn(root: string, steps: Step[], work: (disk: Disk, step: Step) => void): Promise<void> {
  for (const step of steps) {
    await pace();
    try {
      // A new view for each step: a folder on the way may have become a link since the last.
      work(new Disk(root), step);
    } catch (error) {
      const twin = steps.find(({ path }) => path !== step.path && fold(path) === fold(step.path));
      if (!twin || !(error instanceof ChangedMeanwhile)) throw faultAt(step.path, error);
      throw new Error(`The plan changes both ${named([twin.path])} and ${named([step.path])}, which are one name here`);
    }
  }
}

/** Staging takes time, so each path is looked at once more, directly before it changes. */
function confirm(disk: Disk, path: string, expected: Stats | undefined): string {
  const found = disk.stat(path);
  const keys = expected?.isDirectory() ? (["ino"] as const) : (["ino", "mode", "size", "mtimeMs"] as const);
  if (!disk.isFolder(parentOf(path)) || keys.some((key) => found?.[key] !== expected?.[key])) {
    throw new ChangedMeanwhile(path);
  }
  return disk.at(path);
}

function openFolder(disk: Disk, { path, before, stats }: Step): void {
  if (before?.type !== "directory" || (before.mode & OWNER_ALL) === OWNER_ALL) return;
  fs.chmodSync(confirm(disk, path, stats), before.mode | OWNER_ALL);
}

function isRemoval({ before, after }: Step): boolean {
  return before !== null && before.type !== after?.type;
}

function remove(disk: Disk, { path, before, stats }: Step): void {
  if (before?.type === "directory") fs.rmdirSync(confirm(disk, path, stats));
  else fs.unlinkSync(confirm(disk, path, stats));
}

function put(disk: Disk, { path, before, after, stats, incoming, newOwner }: Step): void {
  if (!after) return;
  const replaces = before?.type === after.type;
  const target = confirm(disk, path, replaces ? stats : undefined);
  if (after.type !== "directory") fs.renameSync(disk.at(incoming), target);
  else if (!replaces) {
    fs.mkdirSync(target, OWNER_ALL);
    keepOwner(target, newOwner);
  }
}

function closeFolder(disk: Disk, { path, before, after, newOwner }: Step): void {
  if (after?.type !== "directory") return;
  const stats = disk.stat(path);
  if (!stats?.isDirectory()) throw new ChangedMeanwhile(path);
  // A new folder in a shared tree inherits this bit, as it would from mkdir. One that is moved or put back does not.
  const inherited = before?.type === "directory" || newOwner ? 0 : stats.mode & SETGID;
  fs.chmodSync(disk.at(path), after.mode | inherited);
  after.mode = modeOf(fs.lstatSync(disk.at(path)));
}

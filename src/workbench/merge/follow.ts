import { RootedDisk } from "../../commit/disk.ts";
import type { Contents, ProposedChange } from "../../ledger/draft.ts";
import { type Change, digestIn, type Part, partsOf, sameContent, sourceOf } from "../../protocol/changes.ts";
import { pace } from "../../util/pace.ts";
import type { Workspace } from "../../workspace/types.ts";
import type { Sightings } from "../sightings.ts";
import type { Workbench } from "../workbench.ts";
import { mergeEdits, withMerge, withoutMerge } from "./edits.ts";
import type { MergeSources } from "./merger.ts";

/** A look costs a `stat` for each pending path. A large or slow one is repeated seldom enough to stay a small share. */
const LOOKING = { freePaths: 2000, freeMs: 20, share: 0.1 };
/** A file that changed this recently may change again under the same timestamp. */
const CLOCK_TICK_MS = 20;

interface Watch {
  /** What `stat` said of each path when it was last examined, and what was expected there. */
  stamps: Map<string, string>;
  /** The conflicts that the workbench has been told of. */
  conflicts: Set<string>;
  nextLookAt: number;
}

const watches = new WeakMap<Workbench, Watch>();

type Surroundings = Pick<MergeSources, "workspace" | "gate">;

/** Has a lasting workbench take in what a person has done to the files that it changes, as far as that merges cleanly. */
async function followEdits(sources: Surroundings, workbench: Workbench): Promise<void> {
  try {
    await follow(sources, workbench);
  } catch (error) {
    // A file that is being replaced, or is closed to us, must not stop the work. The commit looks at it again.
    if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
  }
}

/**
 * Makes a model's call on the merged workbench. The model chose it before it could know of the merge, and is told of
 * that with the result.
 */
export async function callOnMerged<T>(sources: Surroundings, workbench: Workbench, call: () => Promise<T>): Promise<T> {
  await followEdits(sources, workbench);
  const { version } = workbench;
  const { unseenEdits } = workbench.sightings;
  const unseen = new Map(unseenEdits);
  const starts = mergedStarts(workbench);
  const result = await call();
  if (unseen.size === 0) return result;
  await mergeAgain(sources, workbench, unseen, version, starts);
  unseenEdits.clear();
  return result;
}

/** The same for a program's run. Nobody tells it of a merge, so an edit is new to it until it has read the file. */
export async function runOnMerged<T>(sources: Surroundings, workbench: Workbench, run: () => Promise<T>): Promise<T> {
  await followEdits(sources, workbench);
  const { version } = workbench;
  const starts = mergedStarts(workbench);
  const result = await run();
  const { unseenEdits } = workbench.sightings;
  if (unseenEdits.size > 0) await mergeAgain(sources, workbench, unseenEdits, version, starts);
  return result;
}

/** How each pending file starts before a run. One that starts the same afterwards still has its merged edits. */
function mergedStarts(workbench: Workbench): Set<string> {
  if (workbench.sightings.unseenEdits.size === 0) return new Set();
  const files = workbench.contents().changes.filter(({ after }) => after?.type === "file" && after.size > 0);
  return new Set(files.map(startOf));
}

/** Names the first piece of a file, which has all that was merged into it. */
function startOf(change: Change): string {
  return nameOfStart(sourceOf(change.after) ?? partsOf(change.after)[0], originOf(change));
}

function nameOfStart(first: Part | undefined, origin: string): string {
  return [first?.digest, first?.size, origin].join();
}

function originOf({ path, after, renamedFrom }: Change): string {
  return after && "from" in after ? after.from : (renamedFrom ?? path);
}

/** A file that was rewritten after `version`, by one who had not seen a person's edit, may lack that edit again. */
async function mergeAgain(
  sources: Surroundings,
  workbench: Workbench,
  unseen: Sightings["unseenEdits"],
  version: number,
  starts: Set<string>,
): Promise<void> {
  // A file that waits in `/tmp` is one that the plan deletes.
  const changes = workbench.since(version).changes.filter(({ path }) => !workbench.scratch.changes.has(path));
  const touched = new Set(changes.flatMap(({ path, renamedFrom }) => [path, renamedFrom]));
  // A file that was only moved, given a mode or appended to still has the edit.
  for (const change of changes) {
    const [origin, start] = [originOf(change), startOf(change)];
    const now = unseen.get(origin)?.now;
    if (now?.type === "file" && (starts.has(start) || start === nameOfStart(now, origin))) touched.delete(origin);
  }
  const unmerged = [...unseen].flatMap(([path, { was, now }]): ProposedChange[] => {
    const change = workbench.get(path);
    return change && touched.has(path) && sameContent(change.before, now) ? [{ ...change, before: was }] : [];
  });
  if (unmerged.length === 0) return;
  workbench.takeMerge(withoutMerge(workbench.contents(), unmerged));
  watches.delete(workbench);
  await followEdits(sources, workbench);
}

async function follow(sources: Surroundings, workbench: Workbench): Promise<void> {
  workbench.makeLasting();
  workbench.refresh();
  const watch = watches.get(workbench) ?? { stamps: new Map(), conflicts: new Set(), nextLookAt: 0 };
  watches.set(workbench, watch);
  for (const path of watch.conflicts) if (!workbench.get(path)) watch.conflicts.delete(path);
  if (workbench.isEmpty || performance.now() < watch.nextLookAt) return;
  const { version } = workbench;
  const contents = workbench.contents();
  const { stamps, isEdited, statMs } = await look(sources.workspace, contents, watch.stamps);
  const isFree = contents.changes.length < LOOKING.freePaths && statMs < LOOKING.freeMs;
  watch.nextLookAt = isFree ? 0 : performance.now() + statMs / LOOKING.share;
  const merge = isEdited && (await mergeEdits({ ...sources, ledger: { bodies: workbench.bodies } }, contents));
  workbench.refresh();
  // Whatever changed the workbench meanwhile, the next look starts from there.
  if (workbench.version !== version) return;
  watch.stamps = stamps;
  if (!merge) return;
  const known = watch.conflicts;
  watch.conflicts = new Set(merge.conflicts.map(({ path }) => path));
  const conflicts = merge.conflicts.filter(({ path }) => !known.has(path));
  const merged = merge.edits.map(({ path }) => path);
  if (merged.length > 0) workbench.takeMerge(withMerge(workbench.contents(), merge), merge.bodies);
  if (merged.length + conflicts.length > 0) workbench.events.add({ status: "merged", merged, conflicts });
}

/** Reads only the files whose stamp is new. */
async function look(
  workspace: Workspace,
  { changes, reads }: Contents,
  known: Watch["stamps"],
): Promise<{ stamps: Watch["stamps"]; isEdited: boolean; statMs: number }> {
  const disk = new RootedDisk(workspace);
  const readAs = new Map(reads.map(([path, digest]) => [path, digest]));
  const stamps = new Map<string, string>();
  let [isEdited, statMs] = [false, 0];
  for (const { path, before } of changes) {
    await pace();
    const start = performance.now();
    const stats = disk.stat(path);
    const stamp = [digestIn(before), stats?.ino, stats?.size, stats?.ctimeMs].join();
    statMs += performance.now() - start;
    if (Date.now() - (stats?.ctimeMs ?? 0) > CLOCK_TICK_MS) stamps.set(path, stamp);
    if (isEdited || known.get(path) === stamp) continue;
    const wasReadEarlier = readAs.has(path) && readAs.get(path) !== digestIn(before);
    isEdited = wasReadEarlier || !(await disk.holds(path, stats, before));
  }
  return { stamps, isEdited, statMs };
}

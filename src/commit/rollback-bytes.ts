import type { Bodies } from "../ledger/bodies.ts";
import type { SeenFile } from "../protocol/changes.ts";
import { SafeworldError } from "../protocol/errors.ts";
import { pace } from "../util/pace.ts";
import { printableLine } from "../util/printable.ts";
import { isMine, type RootedDisk } from "./disk.ts";
import { changeInPlace, type InPlaceChange, oldChunks, purposeOf } from "./in-place.ts";
import { OWNER_READ_WRITE, PERMISSIONS } from "./modes.ts";
import { Flusher } from "./open-file.ts";
import type { Leftovers } from "./rescue.ts";
import type { Slot } from "./slots.ts";
import { type BeforeAndAfter, isTorn } from "./torn.ts";

export interface Rollback {
  disk: RootedDisk;
  bodies: Bodies;
  slots: ReadonlyMap<string, Slot>;
  leftovers: Leftovers;
  /** The files that were changed in place, if the process that changed them is still there to say. */
  touched?: ReadonlySet<string>;
}

/** A file that may have been changed in place. It is `at` its own path, or at the second name of the one that it left. */
interface Rewritten extends BeforeAndAfter {
  at: string;
  path: string;
  from: string;
  mtimeMs: number | undefined;
}

/**
 * Takes back the changes in place, apart from those to the databases `inUse`, and gives the paths that it left. All are
 * examined, and their old bytes checked, before the first is touched.
 */
export async function rollBackBytes(rollback: Rollback, inUse: ReadonlySet<string>): Promise<string[]> {
  const { disk, bodies, leftovers } = rollback;
  const ours: [Rewritten, InPlaceChange][] = [];
  const edited: Rewritten[] = [];
  for (const rewritten of rewrittenIn(rollback)) {
    const change = await reversal(rollback, rewritten).catch((error: unknown) => {
      throw error instanceof SafeworldError ? withoutOriginal(rewritten.from, error) : error;
    });
    if (change && !inUse.has(rewritten.path)) ours.push([rewritten, change]);
    else edited.push(rewritten);
    await pace();
  }
  for (const { from, before, rewrite } of edited) {
    // Of a file that was only appended to, or cut back by an undo, the earlier bytes are in the file or in the plan.
    if (rewrite.old?.digest !== before.digest) leftovers.leave(from);
    else await leftovers.rescue(from, bodies.read(before.digest)).catch((error) => lost(leftovers, from, error));
  }
  using flusher = new Flusher();
  // Backwards, so that the room which a file needs is as free as it was.
  for (const [{ at }, change] of ours.reverse()) {
    const stats = disk.stat(at);
    if (!stats) continue;
    const file = flusher.add(disk.forceOpen(at, purposeOf(change, stats)));
    const isOnTime = change.chunks === undefined && stats.mtimeMs === change.mtimeMs;
    await changeInPlace(file, isMine(stats) && !isOnTime ? change : { ...change, mtimeMs: undefined }, stats);
    await flusher.makeRoom();
    await pace();
  }
  await flusher.flush();
  return edited.map(({ path }) => path);
}

function* rewrittenIn({ disk, slots, touched }: Rollback): Generator<Rewritten> {
  for (const { transition } of slots.values()) {
    const { path, from = path, kept = 0, rewrite } = transition;
    if (!rewrite || touched?.has(path) === false) continue;
    const source = slots.get(from) as Slot;
    const at = from === path ? path : source.outgoing;
    // A moved file gets its old name back last of all.
    if (from !== path && !disk.stat(at)) continue;
    const [before, after] = [source.transition.before, transition.after] as [SeenFile, SeenFile];
    yield { at, path, from, before, after, kept, rewrite, mtimeMs: source.transition.mtimeMs };
  }
}

/** Nothing if the file has been edited since. */
async function reversal({ disk, bodies }: Rollback, rewritten: Rewritten): Promise<InPlaceChange | undefined> {
  const { at, before, after, kept, rewrite, mtimeMs } = rewritten;
  const stats = disk.stat(at);
  if (!stats?.isFile()) return undefined;
  const isAt = (mode: number): boolean => ((mode ^ stats.mode) & PERMISSIONS & ~OWNER_READ_WRITE) === 0;
  if (![before.mode, after.mode, before.mode & after.mode].some(isAt)) return undefined;
  const change: InPlaceChange = { to: before, start: kept, sparse: rewrite.sparse, mtimeMs };
  using file = disk.forceOpen(at, "read");
  if (stats.size === before.size && (await file.digest()) === before.digest) return change;
  if (!(await isTorn(file, rewritten, bodies))) return undefined;
  return { ...change, chunks: oldChunks(rewrite, bodies) };
}

function withoutOriginal(path: string, cause: SafeworldError): Error {
  const remedy = "Put a good copy of the file there, or delete it";
  return new Error(
    `${printableLine(path)} may be half written, and its bytes in the ledger cannot be read. ${remedy}`,
    {
      cause,
    },
  );
}

function lost(leftovers: Leftovers, path: string, error: unknown): void {
  if (!(error instanceof SafeworldError)) throw error;
  leftovers.leave(path, " Its earlier version is lost: the ledger's copy is damaged.");
}

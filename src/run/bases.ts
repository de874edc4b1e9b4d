import { RootedDisk } from "../commit/disk.ts";
import { checked } from "../ledger/chunks.ts";
import { type Change, MAX_BASE_BYTES, type SeenFile } from "../protocol/changes.ts";
import { MB } from "../protocol/limits.ts";
import { pace, paced } from "../util/pace.ts";
import { isReadable } from "../util/text.ts";
import type { UnsavedBodies } from "../workbench/unsaved-bodies.ts";
import type { Workspace } from "../workspace/types.ts";

/** A guest chooses what it changes, so the host's work for one run is bounded. */
const LIMITS = { bytes: 256 * MB, deletedFiles: 1_000 };

/** Keeps what the disk holds of each text file that a run changed, so that a diff or a merge has it whatever follows. */
export async function keepBases(
  workspace: Workspace,
  changes: readonly Change[],
  bodies: UnsavedBodies,
): Promise<void> {
  if (changes.length === 0) return;
  const disk = new RootedDisk(workspace);
  let bytesLeft = LIMITS.bytes;
  let unpaced = 0;
  for (const { path, before } of await losingBytes(changes)) {
    if (++unpaced % 64 === 0 || before.size > MB / 16) await pace();
    if (before.size > bytesLeft || bodies.has(before.digest)) continue;
    bytesLeft -= before.size;
    const bytes = textAt(disk, path, before);
    if (!bytes) continue;
    bodies.add(before.digest, bytes);
    await bodies.storeIfMany();
  }
}

/** The files that are written over, and then some of those that are deleted. A plain move keeps its bytes. */
async function losingBytes(all: readonly Change[]): Promise<{ path: string; before: SeenFile }[]> {
  const written: { path: string; before: SeenFile }[] = [];
  const deleted: typeof written = [];
  const moved = new Set<string>();
  const renamed = new Set<string | undefined>();
  for await (const changes of paced(all)) {
    for (const { path, before, after, renamedFrom } of changes) {
      if (after && "from" in after) moved.add(after.from);
      renamed.add(renamedFrom);
      if (before?.type !== "file" || before.size === 0 || before.size > MAX_BASE_BYTES) continue;
      (after?.type === "file" ? written : deleted).push({ path, before });
    }
  }
  const gone = deleted.filter(({ path }) => !moved.has(path));
  return [
    ...written.filter(({ path }) => !moved.has(path)),
    ...gone.filter(({ path }, index) => index < LIMITS.deletedFiles || renamed.has(path)),
  ];
}

/** A file that has changed since the run saw it makes the plan stale anyway. */
function textAt(disk: RootedDisk, path: string, file: SeenFile): Uint8Array | undefined {
  try {
    if (!disk.stat(path)?.isFile()) return undefined;
    const chunks = [...checked(disk.chunks(path), file)];
    const bytes = chunks.length === 1 ? (chunks[0] as Uint8Array) : Buffer.concat(chunks);
    return isReadable(bytes) ? bytes : undefined;
  } catch {
    return undefined;
  }
}

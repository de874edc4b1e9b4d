import type { Stats } from "node:fs";
import type { Bodies } from "../ledger/bodies.ts";
import type { Rewrite } from "../ledger/commits.ts";
import type { SeenFile } from "../protocol/changes.ts";
import { isMine, type Purpose } from "./disk.ts";
import { modeOf, PERMISSIONS } from "./modes.ts";
import type { OpenFile } from "./open-file.ts";

/** A change to an open file: forwards for a commit or an undo, and backwards for a rollback. */
export interface InPlaceChange {
  to: SeenFile;
  /** Its bytes from `start` on. Absent if they are there already. */
  chunks?: Iterable<Uint8Array>;
  start: number;
  sparse?: true;
  mtimeMs?: number;
}

export function* oldChunks({ old }: Rewrite, bodies: Bodies): Generator<Uint8Array> {
  let skip = old?.skip ?? 0;
  for (const chunk of old ? bodies.read(old.digest) : []) {
    yield chunk.subarray(skip);
    skip = Math.max(0, skip - chunk.length);
  }
}

export function* addedChunks({ added }: Rewrite, bodies: Bodies): Generator<Uint8Array> {
  for (const { digest, size } of added) {
    let left = size;
    for (const chunk of bodies.read(digest)) {
      yield chunk.subarray(0, left);
      left = Math.max(0, left - chunk.length);
    }
  }
}

/** What the file, which has `stats`, must be opened for. */
export function purposeOf({ chunks, start }: InPlaceChange, stats: Stats): Purpose {
  if (!chunks) return "read";
  return start === stats.size && start > 0 ? "append" : "write";
}

/** Changes an open file, so that it stays the same file to all who hold it open. Gives the mode that it ends with. */
export async function changeInPlace(file: OpenFile, change: InPlaceChange, stats: Stats): Promise<number> {
  const { to, chunks, start, sparse, mtimeMs } = change;
  const mode = modeOf(stats);
  if (chunks) {
    // Nobody may read the old bytes by the new mode, or the new bytes by the old.
    if (mode & ~to.mode & PERMISSIONS) file.setMode(mode & to.mode);
    if (purposeOf(change, stats) === "append") await file.append(chunks);
    else if (sparse) await file.overwriteWithHoles(start, chunks, to.size);
    else await file.overwrite(start, chunks, to.size);
  }
  if (mtimeMs !== undefined) file.setTime(mtimeMs);
  // A write clears setuid and setgid, and only the owner can set them again.
  return isMine(stats) || (mode ^ to.mode) & PERMISSIONS ? file.setMode(to.mode) : modeOf(file.stat());
}

import type { Hash } from "node:crypto";
import type { Part } from "../../protocol/changes.ts";
import { newHash } from "../../util/digest.ts";
import type { Disk } from "./disk.ts";
import { fail, quietly } from "./errno.ts";

/** Bytes that files share, and that are never written to. Without `bytes` they are on the disk, or lost. */
export interface Piece extends Part {
  bytes?: Uint8Array | undefined;
}

export function sizeOfPieces(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { size }) => sum + size, 0);
}

/** The pieces that hold the first `size` bytes. */
export function startOf(pieces: readonly Piece[], size: number): Piece[] {
  let left = size;
  return pieces.flatMap((piece) => {
    const kept = Math.min(left, piece.size);
    left -= kept;
    return kept > 0 ? { ...piece, size: kept } : [];
  });
}

/** Each view is valid until the next. */
export function* readPieces(disk: Disk, pieces: readonly Piece[], from: number, to: number): Generator<Uint8Array> {
  let at = 0;
  for (const piece of pieces) {
    const [start, end] = [Math.max(from - at, 0), Math.min(to - at, piece.size)];
    at += piece.size;
    if (start >= end) continue;
    const bytes = piece.bytes?.subarray(start, end) ?? disk.readPart(pathOf(disk, piece), end - start, start);
    yield bytes.length === end - start ? bytes : lost(piece);
  }
}

/** A hash that has taken in all the pieces. */
export function hashPieces(disk: Disk, pieces: readonly Piece[]): Hash {
  let hash = newHash();
  for (const piece of pieces) {
    // Only a first piece can be on the disk.
    if (piece.bytes) hash.update(piece.bytes.subarray(0, piece.size));
    else hash = disk.hashOfStart(pathOf(disk, piece), piece.size);
  }
  return hash;
}

/** Where the disk has a piece. Its file may have grown since, as a log does. */
function pathOf(disk: Disk, piece: Piece): string {
  const { path = lost(piece), digest, size } = piece;
  const isThere = quietly(
    () => disk.seen(path).digest === digest || disk.hashOfStart(path, size).digest("base64url") === digest,
  );
  return isThere ? path : lost(piece);
}

function lost({ path }: Piece): never {
  const cause =
    path === undefined
      ? "The ledger has lost this pending file's bytes."
      : `This pending file starts with the bytes of '${path}', which has since changed on the disk.`;
  fail("EIO", `${cause} Write the file anew, or discard the plan.`);
}

import { RootedDisk } from "../commit/disk.ts";
import { unless } from "../commit/faults.ts";
import { type Bodies, WrongBytes } from "../ledger/bodies.ts";
import { chunksOf, type Stores } from "../ledger/chunks.ts";
import { MAX_BASE_BYTES, type PendingFile, type SeenFile } from "../protocol/changes.ts";
import { digestOf } from "../util/digest.ts";
import type { Workspace } from "../workspace/types.ts";

export interface ByteSources {
  workspace: Workspace;
  ledger: { bodies: Pick<Bodies, "has" | "read"> };
}

/**
 * A file's checked bytes, a chunk at a time, from the ledger or else from the disk. `path` is where the disk has a file
 * that names no source. Throws `WrongBytes` if neither has them any more.
 */
export function readFile(
  { workspace, ledger }: ByteSources,
  file: PendingFile | SeenFile,
  path?: string,
): Iterable<Uint8Array> {
  const { bodies } = ledger;
  const readDisk: Stores["readDisk"] = (at, digest) => {
    if (bodies.has(digest)) return bodies.read(digest);
    const disk = new RootedDisk(workspace);
    return disk.stat(at)?.isFile() ? disk.chunks(at) : [];
  };
  const { digest, size } = file;
  const isBare = !("parts" in file || "from" in file);
  return chunksOf(isBare && path !== undefined ? { ...file, parts: [{ digest, size, path }] } : file, {
    bodies,
    readDisk,
  });
}

/** The whole of a file that is known to be small, or nothing if neither the ledger nor the disk has it any more. */
export function bytesOf(sources: ByteSources, file: PendingFile | SeenFile, path?: string): Uint8Array | undefined {
  try {
    return Buffer.concat([...readFile(sources, file, path)]);
  } catch (error) {
    if (error instanceof WrongBytes) return undefined;
    throw error;
  }
}

/** Nothing unless the disk has a readable file there, small enough to hash without a pause. */
export function digestOnDisk(workspace: Workspace, path: string): string | undefined {
  const disk = new RootedDisk(workspace);
  return unless(["EACCES", "ENOENT"], () => {
    const stats = disk.stat(path);
    return stats?.isFile() && stats.size <= MAX_BASE_BYTES
      ? digestOf(Buffer.concat([...disk.chunks(path)]))
      : undefined;
  });
}

import type { Hash } from "node:crypto";
import { type Part, type PendingFile, type SeenFile, sourceOf } from "../protocol/changes.ts";
import { digestOf, newHash } from "../util/digest.ts";
import { type Bodies, CHUNK_BYTES, WrongBytes } from "./bodies.ts";

/** Where a file's bytes can be. */
export interface Stores {
  bodies: Pick<Bodies, "read">;
  /** The workspace's file at `path`, which should have `digest`. */
  readDisk(path: string, digest: string): Iterable<Uint8Array>;
}

/**
 * A file's bytes, a chunk at a time. One that names no source is a stored body. Unless all of it is
 * what its digest says, this throws in place of the last chunk: `LEDGER_ERROR` for a damaged body, else `WrongBytes`.
 */
export function* chunksOf(file: PendingFile | SeenFile, stores: Stores): Generator<Uint8Array> {
  const { digest, size } = file;
  if (size === 0) return;
  const parts = "parts" in file ? file.parts : [sourceOf(file) ?? { digest, size }];
  const isOneBody = parts.length === 1 && parts[0]?.path === undefined && parts[0]?.digest === digest;
  yield* isOneBody ? stores.bodies.read(digest) : checked(joined(parts, stores), file);
}

function* joined(parts: readonly Part[], { bodies, readDisk }: Stores): Generator<Uint8Array> {
  for (const { digest, size, path } of parts) {
    let left = size;
    for (const chunk of path === undefined ? bodies.read(digest) : readDisk(path, digest)) {
      yield chunk.subarray(0, left);
      left -= chunk.length;
      if (left <= 0) break;
    }
  }
}

/** Passes chunks on, and throws `WrongBytes` in place of the last unless they are what `expected` says. */
export function* checked(
  chunks: Iterable<Uint8Array>,
  expected: { digest: string; size: number },
): Generator<Uint8Array> {
  let hash: Hash | undefined;
  let size = 0;
  for (const whole of chunks) {
    for (let at = 0; at < whole.length; at += CHUNK_BYTES) {
      const chunk = whole.subarray(at, at + CHUNK_BYTES);
      size += chunk.length;
      if (size > expected.size) throw new WrongBytes(expected.digest);
      if (size < expected.size) hash = (hash ?? newHash()).update(chunk);
      else if ((hash?.update(chunk).digest("base64url") ?? digestOf(chunk)) !== expected.digest) {
        throw new WrongBytes(expected.digest);
      }
      yield chunk;
    }
  }
  if (size < expected.size) throw new WrongBytes(expected.digest);
}

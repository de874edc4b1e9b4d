import type { Bodies } from "../ledger/bodies.ts";
import type { Rewrite } from "../ledger/commits.ts";
import type { SeenFile } from "../protocol/changes.ts";
import { newHash } from "../util/digest.ts";
import { pace } from "../util/pace.ts";
import { addedChunks, oldChunks } from "./in-place.ts";
import type { OpenFile } from "./open-file.ts";

export interface BeforeAndAfter {
  before: SeenFile;
  after: SeenFile;
  kept: number;
  rewrite: Rewrite;
}

/**
 * Whether a file is what a write in place, or its rollback, could have left if it was cut short or even if it was not.
 * After a kill that is the start of one version and the rest of the other. After a power cut any block may be from
 * either, or zeros where the file grew. Anything else is someone's later edit.
 *
 * If it is, the old version has been read in full and found to be what its digest says.
 */
export async function isTorn(file: OpenFile, versions: BeforeAndAfter, bodies: Bodies): Promise<boolean> {
  const { before, after, kept, rewrite } = versions;
  const shortest = rewrite.sparse ? kept : Math.min(before.size, after.size);
  const { size } = file.stat();
  if (size < shortest || size > Math.max(before.size, after.size)) return false;

  const hash = newHash();
  using old = new Reader(oldChunks(rewrite, bodies));
  using added = new Reader(addedChunks(rewrite, bodies));
  let at = 0;
  for (const whole of file.chunks()) {
    const common = Math.min(whole.length, Math.max(0, kept - at));
    hash.update(whole.subarray(0, common));
    const chunk = whole.subarray(common);
    if (!isMixed(chunk, old.take(chunk.length), added.take(chunk.length), shortest - at - common)) return false;
    at += whole.length;
    await pace();
  }
  for (const chunk of oldChunks(rewrite, bodies)) {
    hash.update(chunk);
    await pace();
  }
  return hash.digest("base64url") === before.digest;
}

function isMixed(chunk: Buffer, old: Buffer, added: Buffer, zerosFrom: number): boolean {
  if (chunk.equals(added) || chunk.equals(old)) return true;
  return chunk.every((byte, at) => byte === old[at] || byte === added[at] || (byte === 0 && at >= zerosFrom));
}

/** Gives the bytes of chunks in pieces of any length. */
class Reader {
  readonly #chunks: Generator<Uint8Array>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(chunks: Generator<Uint8Array>) {
    this.#chunks = chunks;
  }

  /** Fewer at the end. */
  take(length: number): Buffer {
    const pieces: Uint8Array[] = [this.#rest];
    for (let size = this.#rest.length; size < length; ) {
      const { done, value } = this.#chunks.next();
      if (done) break;
      if (value.length > 0) pieces.push(value);
      size += value.length;
    }
    const all = Buffer.concat(pieces);
    this.#rest = all.subarray(length);
    return all.subarray(0, length);
  }

  [Symbol.dispose](): void {
    this.#chunks.return(undefined);
  }
}

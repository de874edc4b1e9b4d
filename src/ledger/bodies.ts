import { MB } from "../protocol/limits.ts";

/** Bytes are read and written this many at a time, so that no file is too large and no step takes long. */
export const CHUNK_BYTES = MB;

/** Bytes to store. `chunks` may never be called, if the store has them. */
export interface BodySource {
  digest: string;
  size: number;
  chunks(): Iterable<Uint8Array>;
  /** The host has hashed these very bytes, in its own memory, so to hash them again would tell nothing. */
  isChecked?: true;
}

/**
 * File contents, each stored once under its digest. A body lasts while it has a holder, such as `commit:PLAN`. It is
 * stored and held in one step, so a process that releases it cannot take it from under another.
 */
export interface Bodies {
  /**
   * Stores and holds bodies of any size and number, and lets the event loop turn. They survive a power cut once the
   * ledger next writes `durably`. Throws `WrongBytes` if a source does not give what its digest says.
   */
  keep(holder: string, sources: Iterable<BodySource>): Promise<void>;
  /** Stores and holds bodies, by digests that the caller has checked, at once and as part of its transaction. */
  put(holder: string, bodies: Iterable<[digest: string, bytes: Uint8Array]>): void;
  /** Holds those of `digests` that are stored. */
  hold(holder: string, digests: Iterable<string>): void;
  /** Forgets the bodies that nothing else holds, as part of the caller's transaction. `sweep` frees their files. */
  release(holder: string): void;
  has(digest: string): boolean;
  /** Throws `LEDGER_ERROR` if the body is missing or damaged, at the latest in place of its last chunk. */
  read(digest: string): Iterable<Uint8Array>;
  /** What the bodies take up outside the database. */
  bytesInFiles(): number;
  /** Deletes the files of forgotten bodies, and those that a killed process left. It does nothing in a transaction. */
  sweep(): void;
}

/** Bytes that are not the ones that their digest names. */
export class WrongBytes extends Error {
  readonly digest: string;

  constructor(digest: string) {
    super("A file's bytes are not the ones that were recorded");
    this.digest = digest;
  }
}

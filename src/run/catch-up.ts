import { CHUNK_BYTES } from "../ledger/bodies.ts";
import { type Change, MAX_BASE_BYTES, partsOf } from "../protocol/changes.ts";
import { SafeworldError } from "../protocol/errors.ts";
import { type CatchUp, type CatchUpPage, PAGE } from "../protocol/job.ts";
import type { Workbench } from "../workbench/workbench.ts";

type Chunk = CatchUpPage["chunks"][number];

/** Tells a worker what its copy of a workbench lacks, a page at a time. It never gives a body of anything else. */
export class CatchUpPages {
  readonly #workbench: Workbench;
  #heading: Omit<CatchUp, "changes"> = { version: 0, whole: false };
  #rest: Iterator<Change | Chunk> = [].values();

  constructor(workbench: Workbench) {
    this.#workbench = workbench;
  }

  changes(since: number): CatchUpPage {
    const { changes, ...heading } = this.#workbench.since(since);
    this.#heading = heading;
    this.#rest = this.#withLastParts(changes);
    return this.next();
  }

  bodies(digests: readonly string[]): CatchUpPage {
    const isNeeded = (digest: string): boolean =>
      this.#workbench.scratch.body(digest) !== undefined ||
      this.#workbench.partsWith(digest).some(({ path, size }) => path === undefined || size <= MAX_BASE_BYTES);
    const needed = digests.filter(isNeeded).values();
    this.#rest = needed.flatMap((digest) => this.#chunks(digest));
    return this.next();
  }

  next(): CatchUpPage {
    const page: CatchUpPage = { ...this.#heading, changes: [], chunks: [], isLast: false };
    for (let entries = 0, bytes = 0; entries < PAGE.entries && bytes < PAGE.bytes; entries += PAGE.entriesPerChange) {
      const { done, value } = this.#rest.next();
      if (done) return { ...page, isLast: true };
      if (Array.isArray(value)) {
        page.chunks.push(value);
        bytes += value[1]?.length ?? 0;
      } else page.changes.push(value);
    }
    return page;
  }

  /** A changed file's last part is nearly always new to the worker, so a small one comes unasked. */
  *#withLastParts(changes: readonly Change[]): Generator<Change | Chunk> {
    const sent = new Set<string>();
    for (const change of changes) {
      yield change;
      const last = partsOf(change.after).at(-1);
      if (!last || last.path !== undefined || last.size > CHUNK_BYTES || sent.has(last.digest)) continue;
      sent.add(last.digest);
      yield* this.#chunks(last.digest);
    }
  }

  /** A body that the ledger has lost is sent as null. Only that file is then unreadable, and a run can overwrite it. */
  *#chunks(digest: string): Generator<Chunk> {
    const scratch = this.#workbench.scratch.body(digest);
    if (scratch) {
      // Each is a copy, since a message carries the whole buffer that a view is of.
      for (let at = 0; at < scratch.length; at += CHUNK_BYTES)
        yield [digest, new Uint8Array(scratch.subarray(at, at + CHUNK_BYTES))];
      return;
    }
    try {
      for (const bytes of this.#workbench.bodies.read(digest)) yield [digest, bytes];
    } catch (error) {
      if (!(error instanceof SafeworldError)) throw error;
      yield [digest, null];
    }
  }
}

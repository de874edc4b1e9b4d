import { isAppend, partsOf } from "../protocol/changes.ts";
import { SafeworldError } from "../protocol/errors.ts";
import type { Bodies } from "./bodies.ts";
import type { Database } from "./database.ts";
import type { Contents } from "./draft.ts";

const STEPS_AT_ONCE = 8;

/** Gives a body that is not stored yet. */
type Unsaved = (digest: string) => Uint8Array | undefined;

/** Logs of steps. Each step holds the bodies of its files and their bases, unless an earlier one in its log does. */
export class Steps {
  readonly #database: Database;
  readonly #bodies: Bodies;

  constructor(database: Database, bodies: Bodies) {
    this.#database = database;
    this.#bodies = bodies;
  }

  /**
   * Call it in a transaction. `held` has the parts that the log holds, and gains this step's. `position` names the
   * log's state after the step, and `size` is what the step adds.
   */
  append(log: string, step: Contents, held: Set<string>, unsaved: Unsaved): { position: number; size: number } {
    const body = JSON.stringify(step);
    const position = this.#database.run("INSERT INTO steps (log, body) VALUES (?, ?)", log, body).lastInsertRowid;
    let size = body.length;
    const digests: string[] = [];
    const appendBases: string[] = [];
    for (const change of step.changes) {
      const { before, after } = change;
      if (before?.type === "file") (isAppend(change) ? appendBases : digests).push(before.digest);
      for (const part of partsOf(after)) {
        if (part.path !== undefined || (held.has(part.digest) && !unsaved(part.digest))) continue;
        held.add(part.digest);
        digests.push(part.digest);
        size += part.size;
      }
    }
    this.#hold(holderOfStep(position), digests, unsaved);
    this.#hold(`bases:${log}`, appendBases, unsaved);
    return { position, size };
  }

  /** False once pruning has taken the step. */
  has(log: string, position: number): boolean {
    return this.#database.get("SELECT 1 FROM steps WHERE seq = ? AND log = ?", position, log) !== undefined;
  }

  /** The steps up to `position`, oldest first. It reads them a few at a time, and throws if any has gone. */
  *read(log: string, position: number): Generator<Contents> {
    const sql = `SELECT seq, body FROM steps WHERE log = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ${STEPS_AT_ONCE}`;
    for (let reached = 0; reached < position; ) {
      const rows = this.#database.all<{ seq: number; body: string }>(sql, log, reached, position);
      if (rows.length === 0) throw new SafeworldError("NOT_FOUND", "The plan was removed while it was being read.");
      for (const { seq, body } of rows) {
        reached = seq;
        yield JSON.parse(body);
      }
    }
  }

  /** Drops the steps after `position`. */
  trim(log: string, position: number): void {
    const sql = "DELETE FROM steps WHERE log = ? AND seq > ? RETURNING seq";
    this.#database.transaction(() => {
      for (const { seq } of this.#database.all<{ seq: number }>(sql, log, position)) {
        this.#bodies.release(holderOfStep(seq));
      }
      if (position === 0) this.releaseAppendBases(log);
    });
  }

  /** An append's base is kept only while a plan waits, or each commit of one line would keep the whole file. */
  releaseAppendBases(log: string): void {
    this.#bodies.release(`bases:${log}`);
  }

  #hold(holder: string, digests: string[], unsaved: Unsaved): void {
    const fresh: [string, Uint8Array][] = [];
    const stored: string[] = [];
    for (const digest of digests) {
      const bytes = unsaved(digest);
      if (bytes) fresh.push([digest, bytes]);
      else stored.push(digest);
    }
    if (fresh.length > 0) this.#bodies.put(holder, fresh);
    if (stored.length > 0) this.#bodies.hold(holder, stored);
  }
}

export function holderOfStep(position: number): string {
  return `step:${position}`;
}

import type { Seen } from "../protocol/changes.ts";
import type { Database } from "./database.ts";

export interface Owner {
  uid: number;
  gid: number;
}

/** What a commit or an undo does to one path. `owner` and `mtimeMs` are those of `before`. */
export interface Transition {
  path: string;
  before: Seen | null;
  after: Seen | null;
  owner?: Owner;
  mtimeMs?: number;
}

/** A commit or an undo that is under way, or that a killed process left. */
export interface Journal {
  plan: string;
  kind: "commit" | "undo";
  actor: string;
  /** Part of the name of each of its temporary files. */
  token: string;
  /** In tree order. */
  transitions: Transition[];
  /** Only while `applying` can the workspace be partly changed. Before and after, it holds temporary files at most. */
  phase: "staging" | "applying" | "rolled-back" | "applied";
}

/** `started` and `compensating` are written before the call, so after a crash they mean that nobody knows. */
export type EffectState = "started" | "done" | "failed" | "compensating" | "compensated";

export interface EffectRecord {
  seq: number;
  key: string;
  plan: string;
  state: EffectState;
  /** JSON. */
  result: string | null;
}

/** What commits need in order to be finished, undone and never repeated. */
export class CommitStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  hasJournal(): boolean {
    return this.#database.get("SELECT 1 FROM journal") !== undefined;
  }

  journals(): Journal[] {
    return this.#database
      .all<{ phase: Journal["phase"]; body: string }>("SELECT phase, body FROM journal")
      .map(({ phase, body }) => ({ ...JSON.parse(body), phase }));
  }

  openJournal(journal: Journal): void {
    this.#database.durably(() => this.#write(journal));
  }

  #write({ phase, ...journal }: Journal): void {
    this.#database.run("INSERT OR REPLACE INTO journal VALUES (?, ?, ?)", journal.plan, phase, JSON.stringify(journal));
  }

  /** Moves a journal on. Whatever `alongside` writes is part of the same transaction. */
  advance(journal: Journal, phase: Journal["phase"], alongside?: () => void): void {
    this.#database.durably(() => {
      this.#write({ ...journal, phase });
      alongside?.();
    });
    journal.phase = phase;
  }

  closeJournal({ plan }: Journal): void {
    this.#database.run("DELETE FROM journal WHERE plan = ?", plan);
  }

  saveCommit({ plan, transitions }: Journal): void {
    this.#database.run("INSERT INTO commits VALUES (?, ?)", plan, JSON.stringify(transitions));
  }

  transitions(plan: string): Transition[] | undefined {
    const row = this.#database.get<{ changes: string }>("SELECT changes FROM commits WHERE plan = ?", plan);
    return row && JSON.parse(row.changes);
  }

  /** Keeps parts of the files that a commit is about to remove from the disk. */
  saveDisplaced(plan: string, parts: { digest: string; part: number; bytes: Uint8Array }[]): void {
    this.#database.transaction(() => {
      for (const { digest, part, bytes } of parts) {
        this.#database.run("INSERT OR REPLACE INTO displaced VALUES (?, ?, ?, ?)", plan, digest, part, bytes);
      }
    });
  }

  /** A displaced file's bytes, a part at a time. An empty file has no parts. */
  *displaced(plan: string, digest: string): Generator<Uint8Array> {
    const sql = "SELECT bytes FROM displaced WHERE plan = ? AND digest = ? AND part = ?";
    for (let part = 0; ; part++) {
      const row = this.#database.get<{ bytes: Uint8Array }>(sql, plan, digest, part);
      if (!row) return;
      yield row.bytes;
    }
  }

  /** The whole of a displaced file, if the ledger has it. */
  displacedBytes(plan: string, { digest, size }: { digest: string; size: number }): Uint8Array | undefined {
    const bytes = Buffer.concat([...this.displaced(plan, digest)]);
    return bytes.length === size ? bytes : undefined;
  }

  dropDisplaced(plan: string): void {
    this.#database.run("DELETE FROM displaced WHERE plan = ?", plan);
  }

  effect(key: string): EffectRecord | undefined {
    return this.#database.get("SELECT * FROM effects WHERE key = ?", key);
  }

  /** Throws if the effect was ever started before: the key is unique. */
  startEffect(key: string, plan: string): void {
    this.#database.durably(() =>
      this.#database.run("INSERT INTO effects (key, plan, state) VALUES (?, ?, 'started')", key, plan),
    );
  }

  advanceEffect(key: string, state: EffectState, result?: string): void {
    const sql = "UPDATE effects SET state = ?, result = coalesce(?, result) WHERE key = ?";
    this.#database.durably(() => this.#database.run(sql, state, result ?? null, key));
  }
}

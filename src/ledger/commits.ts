import type { Part, Seen } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import type { Database } from "./database.ts";

export interface Owner {
  uid: number;
  gid: number;
}

/** A file's or folder's ACLs and extended attributes, as the records of a pax header, with values in Latin-1. */
export type Attributes = Record<string, string>;

/** What an entry has besides its bytes and mode. */
export interface Traits {
  owner?: Owner;
  mtimeMs?: number;
  sparse?: true;
  /** Only of an entry that leaves the disk. Absent if it has none, and null if they could not be read. */
  attributes?: Attributes | null;
}

/** What a commit or an undo does to one path. The traits are those of `before`. */
export interface Transition extends Traits {
  path: string;
  before: Seen | null;
  after: Seen | null;
  /** `after` is the file that was at this path, which may be its own. Absent for a file that is made anew. */
  from?: string;
  /** How many of that file's first bytes stay as they are. */
  kept?: number;
  /** Its time is set. */
  retimed?: true;
  /** Only if that file is changed in place. */
  rewrite?: Rewrite;
  /** Both are folders, and `after` is made anew. The old one has a temporary name until the journal ends. */
  remade?: true;
  /** The entries of a remade folder that the commit left unchanged. An undo is refused if it has gained others. */
  stayed?: string[];
}

/** Where the store has both versions of a file that is changed in place, from the end of what is `kept`. */
export interface Rewrite {
  /** `skip` bytes into this body. Absent if all of the old file is kept. */
  old?: { digest: string; skip: number };
  added: Part[];
  /** The file is cut back and written with holes. */
  sparse?: true;
}

export interface JournalHeading {
  plan: string;
  kind: "commit" | "undo";
  actor: string;
  /** Part of the name of each of its temporary files. */
  token: string;
  /** Temporary files that others must not see lie in a folder of their own. Format 1 had none. */
  hasPrivateFolders?: true;
  /** Only while `applying` can the workspace be partly changed. Before and after, it holds temporary files at most. */
  phase: "staging" | "applying" | "rolled-back" | "applied";
}

/** A commit or an undo that is under way, or that a killed process left. */
export interface CommitJournal extends JournalHeading {
  /** In tree order. */
  transitions: Transition[];
}

/** Few enough that a row is written or parsed without holding up the event loop. */
export const TRANSITIONS_PER_ROW = 500;

/** Holds the bytes that a commit took off the disk, for as long as it can be undone. */
export const commitHolder = (plan: string): string => `commit:${plan}`;
/** Holds the bytes that only a rollback needs. */
export const journalHolder = (plan: string): string => `journal:${plan}`;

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

  journals(): JournalHeading[] {
    return this.#database
      .all<{ phase: CommitJournal["phase"]; body: string }>("SELECT phase, body FROM journal")
      .map(({ phase, body }) => ({ ...JSON.parse(body), phase }));
  }

  async readJournal(heading: JournalHeading): Promise<CommitJournal> {
    return { ...heading, transitions: await this.#read(heading) };
  }

  /** Moves a journal on, durably. Whatever `alongside` writes is part of the same transaction as the new phase. */
  async advance(journal: CommitJournal, phase: CommitJournal["phase"], alongside?: () => void): Promise<void> {
    const { transitions, phase: _, ...heading } = journal;
    // A recovery is right with any mix of older and newer rows, so they need no common transaction.
    for (let at = 0; at < transitions.length; at += TRANSITIONS_PER_ROW) {
      this.#database.run(
        `INSERT INTO transitions VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET body = excluded.body WHERE body != excluded.body`,
        ...[journal.plan, journal.token, at, JSON.stringify(transitions.slice(at, at + TRANSITIONS_PER_ROW))],
      );
      await pace();
    }
    this.#database.durably(() => {
      this.#database.run(
        "INSERT OR REPLACE INTO journal VALUES (?, ?, ?)",
        journal.plan,
        phase,
        JSON.stringify(heading),
      );
      alongside?.();
    });
    journal.phase = phase;
  }

  closeJournal({ plan }: JournalHeading): void {
    this.#database.transaction(() => {
      this.#database.run("DELETE FROM journal WHERE plan = ?", plan);
      this.#database.run(
        "DELETE FROM transitions WHERE plan = ?1 AND token IS NOT (SELECT token FROM commits WHERE plan = ?1)",
        plan,
      );
    });
  }

  /** Keeps a journal's transitions, for an undo. */
  saveCommit({ plan, token }: JournalHeading, byPerson: boolean): void {
    this.#database.run("INSERT INTO commits VALUES (?, ?, ?)", plan, token, Number(byPerson));
  }

  forgetCommit(plan: string): void {
    this.#database.run("DELETE FROM commits WHERE plan = ?", plan);
    this.#database.run("DELETE FROM transitions WHERE plan = ?", plan);
    // An effect's key stays for good: it is what keeps the effect from being performed again.
    this.#database.run("UPDATE effects SET result = NULL WHERE plan = ?", plan);
  }

  /** What a plan's commit did. */
  async transitions(plan: string): Promise<Transition[] | undefined> {
    const row = this.#database.get<{ token: string }>("SELECT token FROM commits WHERE plan = ?", plan);
    return row && this.#read({ plan, token: row.token });
  }

  async #read({ plan, token }: { plan: string; token: string }): Promise<Transition[]> {
    const sql = "SELECT body FROM transitions WHERE plan = ? AND token = ? AND first = ?";
    const transitions: Transition[] = [];
    for (;;) {
      const row = this.#database.get<{ body: string }>(sql, plan, token, transitions.length);
      if (!row) return transitions;
      transitions.push(...JSON.parse(row.body));
      await pace();
    }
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

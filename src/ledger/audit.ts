import type { Authority, Gate, Risk } from "../gate/types.ts";
import { decodeData } from "../protocol/data.ts";
import { addRunUsage, noRunUsage, type RunUsage } from "../protocol/usage.ts";
import type { Database } from "./database.ts";

export interface AuditEntry {
  kind:
    | "run"
    | "query"
    | "refusal"
    | "prompt"
    | "rejection"
    | "commit"
    | "undo"
    | "discard"
    | "recovery"
    | (string & {});
  actor: string;
  action?: string;
  resource?: string;
  rule?: string;
  reason?: string;
  outcome?: string;
  plan?: string;
  count?: number;
  /** What an effect returned, as encoded data. */
  result?: string;
  /** The id of the result that a run, a query or a refusal was part of. */
  run?: string;
  /** The SHA-256 of a run's code, in hex. */
  digest?: string;
  usage?: RunUsage;
}

export interface AuditRecord extends Omit<AuditEntry, "result"> {
  /** What an effect returned. */
  result?: unknown;
  /** ISO 8601. */
  at: string;
  /** The actor's authority and the action's risk, as the policy had them at the time. */
  authority: Authority;
  risk?: Risk;
  /** For a decision on a plan: who decided what and why, in one line that is safe to print. */
  text?: string;
}

export interface AuditFilter {
  actor?: string;
  /** An action, a family of them such as `http.*`, or a kind of entry such as `commit`. */
  action?: string;
  kind?: string;
  plan?: string;
  /** A result's id. */
  run?: string;
  /** Milliseconds since 1970. Both ends are included. */
  since?: number;
  until?: number;
  /** Keeps the newest. */
  limit?: number;
}

interface Waiting {
  entry: AuditEntry;
  at: number;
  authority: Authority;
  risk: Risk | undefined;
}

interface Folded {
  last: number;
  runs: number;
  records: number;
  digests: number;
  /** JSON objects, with commas between them. */
  usages: string | null;
}

const BATCH = { rows: 1_000, delayMs: 250 };
/** A run or a query keeps a record of its own until this many records have come `after` it. A loop makes millions a day. */
const FOLDING = { after: 100_000, every: 5_000 };
const FOLDABLE = "seq > ?1 AND seq <= ?2 AND kind IN ('run', 'query') AND plan IS NULL";
const COLUMNS =
  "at, kind, actor, authority, action, risk, resource, rule, reason, outcome, plan, count, run, digest, usage, result";
const BATCHED = new Set(["run", "query", "refusal"]);

/** The trails that hold unwritten rows. One listener serves them all, however many runtimes a process makes. */
const unflushed = new Set<AuditTrail>();
process.on("exit", () => {
  for (const trail of unflushed) trail.flushOrWarn();
});

/** Equal queries that one run makes in a row share a record, with a count. */
function isSameQuery(a: AuditEntry, b: AuditEntry): boolean {
  const isSame = a.run === b.run && a.actor === b.actor && a.action === b.action && a.resource === b.resource;
  return a.kind === "query" && b.kind === "query" && isSame && a.rule === b.rule;
}

export class AuditTrail {
  readonly #database: Database;
  #waiting: Waiting[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Runs, queries and refusals that left no plan are written in batches. Everything else is written at once. */
  record(entry: AuditEntry, gate: Gate): void {
    const last = this.#waiting.at(-1);
    if (last && isSameQuery(last.entry, entry)) {
      last.entry = { ...entry, count: (last.entry.count ?? 1) + 1 };
      return;
    }
    const risk = entry.action === undefined ? undefined : gate.action(entry.action)?.risk;
    this.#waiting.push({ entry, at: Date.now(), authority: gate.actor(entry.actor).authority, risk });
    const canWait = entry.plan === undefined && BATCHED.has(entry.kind);
    if (!canWait || this.#waiting.length >= BATCH.rows) this.flush();
    else if (!this.#timer) {
      this.#timer = setTimeout(() => this.flushOrWarn(), BATCH.delayMs).unref();
      unflushed.add(this);
    }
  }

  flush(): void {
    const waiting = this.#waiting;
    this.#waiting = [];
    clearTimeout(this.#timer);
    this.#timer = undefined;
    unflushed.delete(this);
    // A run that was cut short by closing reports after the ledger has gone.
    if (waiting.length === 0 || !this.#database.isOpen) return;
    this.#database.transaction(() => {
      for (const row of waiting) this.#insert(row);
    });
  }

  /** For a flush that no caller waits on, where a throw would bring down the host. */
  flushOrWarn(): void {
    try {
      this.flush();
    } catch (error) {
      process.emitWarning(error as Error);
    }
  }

  /** Oldest first. */
  read({ actor, action, kind, plan, since, until, run, limit }: AuditFilter): AuditRecord[] {
    this.flush();
    const rows = this.#database.all<{ at: number; usage: string | null; result: string | null }>(
      `SELECT ${COLUMNS} FROM audit
       WHERE (?1 IS NULL OR actor = ?1) AND (?2 IS NULL OR action GLOB ?2 OR kind = ?2) AND (?3 IS NULL OR kind = ?3)
         AND (?4 IS NULL OR plan GLOB ?4 || '*') AND (?5 IS NULL OR at >= ?5) AND (?6 IS NULL OR at <= ?6)
         AND (?7 IS NULL OR run = ?7)
       ORDER BY seq DESC LIMIT ?8`,
      ...[actor, action, kind, plan, since, until, run].map((value) => value ?? null),
      limit ?? -1,
    );
    return rows.reverse().map((row) => {
      const present = Object.entries(row).filter(([, value]) => value !== null);
      const usage = row.usage === null ? {} : { usage: JSON.parse(row.usage) };
      const result = row.result === null ? {} : { result: decodeData(row.result) };
      return { ...Object.fromEntries(present), ...usage, ...result, at: new Date(row.at).toISOString() } as AuditRecord;
    });
  }

  #insert({ entry, at, authority, risk }: Waiting): void {
    const { kind, actor, action, resource, rule, reason, outcome, plan, count, run, digest } = entry;
    const usage = entry.usage && JSON.stringify(entry.usage);
    const values = [
      at,
      kind,
      actor,
      authority,
      action,
      risk,
      resource,
      rule,
      reason,
      outcome,
      plan,
      count,
      run,
      digest,
      usage,
      entry.result,
    ];
    const { lastInsertRowid: seq } = this.#database.run(
      `INSERT INTO audit (${COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...values.map((value) => value ?? null),
    );
    if (seq % FOLDING.every === 0 && seq > FOLDING.after) this.#foldRuns(seq - FOLDING.after);
  }

  /**
   * Folds equal runs of one day into the last of them, with a count and the sum of their usage. Each pass also covers
   * the previous pass's records, so a busy agent's total is carried along, and a pass costs the same in any trail.
   */
  #foldRuns(upTo: number): void {
    const groups = `SELECT max(seq) AS last, sum(coalesce(count, 1)) AS runs, count(*) AS records,
                      count(DISTINCT coalesce(digest, '')) AS digests, group_concat(usage) AS usages FROM audit WHERE ${FOLDABLE}
                    GROUP BY kind, actor, authority, action, resource, rule, outcome, at / 86400000`;
    const stretch = [upTo - 2 * FOLDING.every, upTo];
    const kept = this.#database.all<Folded>(groups, ...stretch);
    for (const { last, runs, records, digests, usages } of kept) {
      if (records === 1) continue;
      const total = noRunUsage();
      for (const usage of JSON.parse(`[${usages ?? ""}]`)) addRunUsage(total, usage);
      this.#database.run(
        "UPDATE audit SET count = ?, usage = ?, run = NULL, digest = iif(?, digest, NULL) WHERE seq = ?",
        runs,
        usages && JSON.stringify(total),
        Number(digests === 1),
        last,
      );
    }
    this.#database.run(
      `DELETE FROM audit WHERE ${FOLDABLE} AND seq NOT IN (SELECT value FROM json_each(?3))`,
      ...stretch,
      JSON.stringify(kept.map(({ last }) => last)),
    );
  }
}

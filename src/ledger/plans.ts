import { randomUUID } from "node:crypto";
import type { Gate, GateSpec } from "../gate/types.ts";
import { digestOf } from "../util/digest.ts";
import { pace } from "../util/pace.ts";
import type { Database } from "./database.ts";
import { type Contents, Draft } from "./draft.ts";
import { END_LEASES_FROM_PLAN, NOT_LEASED } from "./leases.ts";
import { ID_LENGTH } from "./schema.ts";
import type { Steps } from "./steps.ts";

const DECISIONS = ["committed", "undone", "discarded", "rejected", "rebased"] as const;
const STATUSES = ["pending", "superseded", "outdated", ...DECISIONS] as const;

/** A `pending` plan is its workbench's newest. It and a `superseded` one are open: they can still be committed. */
export type PlanStatus = (typeof STATUSES)[number];

export interface PlanRecord {
  id: string;
  workbench: string;
  /** A plan is a position in a log of steps. */
  log: string;
  position: number;
  actor: string;
  title: string;
  /** The hash of the policy that it was made under. */
  policy: string;
  status: PlanStatus;
  /** The last decision that its workbench had adopted. */
  decided: number;
  createdAt: number;
  closedAt: number | null;
  /** For a rejected or rebased plan: the one that takes its place. */
  successor: string | null;
  /** JSON: how many operations it has of each kind, once anyone has asked. */
  tally: string | null;
}

/** What a person or a committer did with a plan, for its workbench to adopt. */
export interface PlanDecision {
  seq: number;
  plan: string;
  status: (typeof DECISIONS)[number];
  successor: string | null;
  /** JSON: the identities of the rejected operations. */
  rejected: string | null;
}

/** How many of a workbench's superseded plans outlive their log because someone looked at them. */
const SHOWN_PLANS_KEPT = 8;
const IS_OPEN = "status IN ('pending', 'superseded')";
/**
 * True of every plan, and there only for speed. The index is by workbench, status and `seq`, so SQLite can seek to a
 * `seq` only if the query names the statuses. Otherwise it scans all of the workbench's plans.
 */
const ANY_STATUS = `status IN (${STATUSES.map((status) => `'${status}'`).join(", ")})`;

/** Starts the name of a log whose plan holds no new work: it only brings an earlier one up to date with a decision. */
export const CARRIED = "carried-";

export function isOpen({ status }: PlanRecord): boolean {
  return status === "pending" || status === "superseded";
}

export function newId(): string {
  return randomUUID().slice(-ID_LENGTH);
}

export class PlanStore {
  readonly #database: Database;
  readonly #policies = new WeakMap<Gate, { hash: string; spec: string }>();
  readonly #steps: Steps;

  constructor(database: Database, steps: Steps) {
    this.#database = database;
    this.#steps = steps;
  }

  /** Starts a log with one step, whose bodies are stored already or among `fresh`. */
  append(log: string, step: Contents, fresh: Map<string, Uint8Array>): { position: number } {
    return this.#database.transaction(() => this.#steps.append(log, step, new Set(), (digest) => fresh.get(digest)));
  }

  contents({ log, position }: PlanRecord): Contents {
    return new Draft(this.#steps.read(log, position)).contents();
  }

  /** The same, and it lets the event loop turn. */
  async pacedContents({ log, position }: PlanRecord): Promise<Contents> {
    const draft = new Draft();
    for (const step of this.#steps.read(log, position)) {
      draft.apply(step);
      await pace();
    }
    return draft.contents();
  }

  /** Stores a gate's policy unless it is there, and gives its hash. */
  savePolicy(gate: Gate): string {
    let policy = this.#policies.get(gate);
    if (!policy) {
      const spec = JSON.stringify(gate.spec);
      policy = { hash: digestOf(spec), spec };
      this.#policies.set(gate, policy);
    }
    if (!this.#database.get("SELECT 1 FROM policies WHERE hash = ?", policy.hash)) {
      this.#database.run("INSERT OR IGNORE INTO policies VALUES (?, ?)", policy.hash, policy.spec);
    }
    return policy.hash;
  }

  policy(hash: string): GateSpec {
    return JSON.parse(
      this.#database.get<{ spec: string }>("SELECT spec FROM policies WHERE hash = ?", hash)?.spec ?? "",
    );
  }

  /** Gives the new plan's id. Its `seq` is at least its position, since SQLite would reuse that of a forgotten plan. */
  insert(plan: Omit<PlanRecord, "id" | "createdAt" | "closedAt" | "successor" | "tally">): string {
    const id = newId();
    const { workbench, log, position, actor, title, policy, status, decided } = plan;
    this.#database.run(
      `INSERT INTO plans (id, workbench, log, position, actor, title, policy, status, decided, createdAt, seq)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, max(?4, coalesce((SELECT max(seq) FROM plans), 0) + 1))`,
      ...[id, workbench, log, position, actor, title, policy, status, decided, Date.now()],
    );
    return id;
  }

  supersede(workbench: string): void {
    this.#database.run("UPDATE plans SET status = 'superseded' WHERE workbench = ? AND status = 'pending'", workbench);
  }

  get(id: string): PlanRecord | undefined {
    return this.#database.get("SELECT * FROM plans WHERE id = ?", id);
  }

  pending(workbench: string): PlanRecord | undefined {
    return this.#database.get("SELECT * FROM plans WHERE workbench = ? AND status = 'pending'", workbench);
  }

  /** The place of a workbench's newest plan among all plans. */
  lastSeq(workbench: string): number {
    const sql = `SELECT max(seq) AS seq FROM plans WHERE workbench = ? AND ${ANY_STATUS}`;
    return this.#database.get<{ seq: number | null }>(sql, workbench)?.seq ?? 0;
  }

  /** If new work has been published for a workbench after `seq`: that plan, and all that came later. */
  fromNewWork(workbench: string, seq: number): string[] {
    const plans = this.#database.all<{ id: string }>(
      `SELECT id FROM plans WHERE workbench = ?1 AND ${ANY_STATUS} AND seq >= (
         SELECT min(seq) FROM plans WHERE workbench = ?1 AND ${ANY_STATUS} AND seq > ?2 AND log NOT LIKE '${CARRIED}%'
           AND NOT EXISTS (SELECT 1 FROM decisions WHERE workbench = ?1 AND successor = plans.id))`,
      workbench,
      seq,
    );
    return plans.map(({ id }) => id);
  }

  /** Undefined for a plan that never was, or that has been pruned. */
  status(id: string): PlanStatus | undefined {
    return this.get(id)?.status;
  }

  /** The first few plans whose id starts with `prefix`. `~` sorts after every hex digit. */
  startingWith(prefix: string): PlanRecord[] {
    return this.#database.all("SELECT * FROM plans WHERE id >= ?1 AND id < ?1 || '~' LIMIT 5", prefix);
  }

  /** Newest first. */
  list(statuses: readonly PlanStatus[], limit = -1, offset = 0): PlanRecord[] {
    return this.#database.all(
      "SELECT * FROM plans WHERE status IN (SELECT value FROM json_each(?)) ORDER BY seq DESC LIMIT ? OFFSET ?",
      JSON.stringify(statuses),
      limit,
      offset,
    );
  }

  /** Keeps a plan that someone is looking at from being forgotten as its workbench moves on. */
  markShown(id: string): void {
    this.#database.run(`UPDATE plans SET shownAt = ? WHERE id = ? AND ${IS_OPEN}`, Date.now(), id);
  }

  saveTally(id: string, tally: string): void {
    this.#database.run("UPDATE plans SET tally = ? WHERE id = ?", tally, id);
  }

  /** Closes a plan, and the older ones of its workbench, which would bring back what was decided. */
  decide(
    plan: PlanRecord,
    status: PlanDecision["status"],
    { successor = null, rejected }: { successor?: string | null; rejected?: string[] } = {},
  ): void {
    const database = this.#database;
    const { id, workbench } = plan;
    database.transaction(() => {
      database.run(
        "UPDATE plans SET status = ?, closedAt = ?, successor = ? WHERE id = ?",
        status,
        Date.now(),
        successor,
        id,
      );
      if (status !== "undone") {
        database.run(
          `UPDATE plans SET status = 'outdated', closedAt = ?
           WHERE workbench = ? AND ${IS_OPEN} AND seq < (SELECT seq FROM plans WHERE id = ?) AND status != 'pending'`,
          ...[Date.now(), workbench, id],
        );
        database.run(END_LEASES_FROM_PLAN, workbench, id);
      }
      const { lastInsertRowid: seq } = database.run(
        "INSERT INTO decisions (workbench, plan, status, successor, rejected) VALUES (?, ?, ?, ?, ?)",
        ...[workbench, id, status, successor, rejected ? JSON.stringify(rejected) : null],
      );
      database.run("UPDATE plans SET decided = ? WHERE id = ?", seq, successor);
      const waiting = `SELECT 1 FROM plans WHERE workbench = ? AND log = ? AND ${IS_OPEN}`;
      if (!database.get(waiting, workbench, plan.log)) this.#steps.releaseAppendBases(plan.log);
    });
  }

  /** Closes the superseded plans that were made before their workbench's last decision, and so take no account of it. */
  outdateUnaware(workbench: string): void {
    this.#database.run(
      `UPDATE plans SET status = 'outdated', closedAt = ?1 WHERE workbench = ?2 AND status = 'superseded'
         AND decided < (SELECT max(seq) FROM decisions WHERE workbench = ?2 AND status != 'undone')`,
      Date.now(),
      workbench,
    );
  }

  decisions(workbench: string, after: number): PlanDecision[] {
    return this.#database.all("SELECT * FROM decisions WHERE workbench = ? AND seq > ? ORDER BY seq", workbench, after);
  }

  /** Forgets the plans that a workbench has left behind, but for those in `keptLog` and the last few shown. */
  forgetOld(workbench: string, keptLog: string): void {
    const forgotten = this.#database.all<{ log: string }>(
      `DELETE FROM plans WHERE workbench = ?1 AND status IN ('superseded', 'outdated') AND log != ?2
         AND id NOT IN (SELECT plan FROM journal) AND ${NOT_LEASED} AND id NOT IN (
           SELECT id FROM plans WHERE workbench = ?1 AND status = 'superseded' AND shownAt IS NOT NULL
           ORDER BY shownAt DESC, seq DESC LIMIT ${SHOWN_PLANS_KEPT})
       RETURNING log`,
      workbench,
      keptLog,
    );
    for (const log of new Set(forgotten.map((plan) => plan.log))) this.trimLog(workbench, log);
  }

  /** Drops the steps that lie past every remaining plan in a log. */
  trimLog(workbench: string, log: string): void {
    const sql = "SELECT max(position) AS last FROM plans WHERE workbench = ? AND log = ?";
    this.#steps.trim(log, this.#database.get<{ last: number | null }>(sql, workbench, log)?.last ?? 0);
  }
}

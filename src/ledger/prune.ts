import { commitHolder } from "./commits.ts";
import type { Ledger } from "./index.ts";

export interface PruneReport {
  /** How many were forgotten. */
  plans: number;
  auditRecords: number;
  /** The commits that can no longer be undone. */
  notUndoable: { id: string; title: string; actor: string; committedAt: string }[];
  bytesBefore: number;
  bytesAfter: number;
}

interface Forgotten {
  id: string;
  workbench: string;
  log: string;
  status: string;
  title: string;
  actor: string;
  closedAt: number;
}

const PRUNABLE = "status != 'pending' AND id NOT IN (SELECT plan FROM journal)";
const AGE = "coalesce(closedAt, shownAt, createdAt)";
const AUDIT_ROWS_AT_ONCE = 500;

/** Forgets all that ended up to `before`, and then the oldest of the rest until the ledger fits in `maxBytes`. */
export function prune(ledger: Ledger, before: number, maxBytes: number, dryRun: boolean): PruneReport {
  const { database } = ledger;
  ledger.trail.flush();
  const bytesBefore = bytesInUse(ledger);
  const report: PruneReport = { plans: 0, auditRecords: 0, notUndoable: [], bytesBefore, bytesAfter: bytesBefore };
  database.transaction(() => {
    database.exec("SAVEPOINT prune");
    report.auditRecords = database.run("DELETE FROM audit WHERE at <= ?", before).changes;
    const plans = database.all<Forgotten & { age: number }>(
      `SELECT *, ${AGE} AS age FROM plans WHERE ${PRUNABLE} ORDER BY age, seq`,
    );
    const isTooLarge = (): boolean => bytesInUse(ledger) > maxBytes;
    const shortenAudit = (upTo: number): void => {
      for (let removed = 1; removed > 0 && isTooLarge(); report.auditRecords += removed) {
        removed = database.run(
          `DELETE FROM audit WHERE at <= ? AND seq IN (SELECT seq FROM audit ORDER BY seq LIMIT ${AUDIT_ROWS_AT_ONCE})`,
          upTo,
        ).changes;
      }
    };
    for (const plan of plans) {
      if (plan.age > before) shortenAudit(plan.age - 1);
      if (plan.age > before && !isTooLarge()) break;
      forget(ledger, plan, report);
    }
    shortenAudit(Number.MAX_SAFE_INTEGER);
    database.run("DELETE FROM policies WHERE hash NOT IN (SELECT policy FROM plans)");
    // A workbench in another process may not have adopted its last decisions yet, so those stay.
    database.run(
      "DELETE FROM decisions AS d WHERE seq < (SELECT min(decided) FROM plans WHERE workbench = d.workbench)",
    );
    report.bytesAfter = bytesInUse(ledger);
    if (dryRun) database.exec("ROLLBACK TO prune");
  });
  if (!dryRun) database.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  ledger.bodies.sweep();
  return report;
}

function forget({ database, plans, commits, bodies }: Ledger, plan: Forgotten, report: PruneReport): void {
  const { id, title, actor } = plan;
  database.run("DELETE FROM plans WHERE id = ?", id);
  commits.forgetCommit(id);
  bodies.release(commitHolder(id));
  plans.trimLog(plan.workbench, plan.log);
  report.plans++;
  if (plan.status === "committed") {
    report.notUndoable.push({ id, title, actor, committedAt: new Date(plan.closedAt).toISOString() });
  }
}

function bytesInUse({ database, bodies }: Ledger): number {
  const sql = `SELECT (page_count - freelist_count) * page_size AS bytes
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  return (database.get<{ bytes: number }>(sql)?.bytes ?? 0) + bodies.bytesInFiles();
}

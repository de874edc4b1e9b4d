import { commitHolder } from "./commits.ts";
import type { Ledger } from "./index.ts";
import { NOT_LEASED } from "./leases.ts";
import type { PlanRecord } from "./plans.ts";

/** What pruning and the ledger's own upkeep have in common. */

export type AgedPlan = PlanRecord & { closedAt: number; age: number };

/** When anything last happened to a plan. */
export const AGE = "coalesce(closedAt, shownAt, createdAt)";
/** A waiting plan is discarded before it is forgotten, which its workbench hears of. */
export const NOT_IN_USE = `id NOT IN (SELECT plan FROM journal) AND (status = 'pending' OR ${NOT_LEASED})`;
const AUDIT_ROWS_AT_ONCE = 500;
/** A workbench in another process adopts a decision when it next runs, which may be after its plans are forgotten. */
const DECISIONS_KEPT = 10_000;

/** What the ledger takes up, without the free pages that it will use again. */
export function bytesInUse({ database, bodies }: Ledger): number {
  if (database.isUnused) return 0;
  const sql = `SELECT (page_count - freelist_count) * page_size AS bytes
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  return (database.get<{ bytes: number }>(sql)?.bytes ?? 0) + bodies.bytesInFiles();
}

/** Call it in a transaction, and `tidyUp` after the last. */
export function forgetPlan({ database, plans, commits, bodies }: Ledger, { id, workbench, log }: PlanRecord): void {
  database.run("DELETE FROM plans WHERE id = ?", id);
  commits.forgetCommit(id);
  bodies.release(commitHolder(id));
  plans.trimLog(workbench, log);
}

/** Forgets some of the oldest records, if they are from `upTo` or earlier. Gives how many. */
export function shortenTrail({ database }: Ledger, upTo: number): number {
  const oldest = `SELECT seq FROM audit ORDER BY seq LIMIT ${AUDIT_ROWS_AT_ONCE}`;
  return database.run(`DELETE FROM audit WHERE at <= ? AND seq IN (${oldest})`, upTo).changes;
}

/** Removes what only the `forgotten` plans needed. */
export function tidyUp({ database }: Ledger, forgotten: readonly PlanRecord[]): void {
  database.run("DELETE FROM policies WHERE hash NOT IN (SELECT policy FROM plans)");
  database.run(
    `DELETE FROM decisions AS d WHERE seq < (SELECT max(seq) FROM decisions) - ${DECISIONS_KEPT}
       AND seq < coalesce((SELECT min(decided) FROM plans WHERE workbench = d.workbench), seq + 1)`,
  );
  // What an agent would have to unlearn if a commit were undone is under a key that ends with `plan/ID`.
  const endings = forgotten.flatMap(({ id, status }) => (status === "committed" ? `"plan/${id}"]` : []));
  if (endings.length === 0) return;
  const sql = "DELETE FROM memory WHERE substr(key, -?) IN (SELECT value FROM json_each(?))";
  database.run(sql, (endings[0] as string).length, JSON.stringify(endings));
}

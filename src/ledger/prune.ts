import type { Failure } from "../protocol/errors.ts";
import { MB } from "../protocol/limits.ts";
import { counted } from "../util/words.ts";
import { AGE, type AgedPlan, bytesInUse, forgetPlan, NOT_IN_USE, shortenTrail, tidyUp } from "./forget.ts";
import type { Ledger } from "./index.ts";

export interface PruneReport {
  /** False if the ledger cannot be brought down to `maxMb`. Then nothing was forgotten for its size. */
  ok: boolean;
  error: Failure | null;
  /** How many were forgotten. */
  plans: number;
  auditRecords: number;
  /** The commits that can no longer be undone. */
  notUndoable: { id: string; title: string; actor: string; committedAt: string }[];
  bytesBefore: number;
  bytesAfter: number;
}

interface Forgotten {
  plans: AgedPlan[];
  auditRecords: number;
}

/** Forgets all that ended up to `before`, and then the oldest of the rest if that makes the ledger fit in `maxBytes`. */
export function prune(ledger: Ledger, before: number, maxBytes: number, dryRun: boolean): PruneReport {
  const { database } = ledger;
  ledger.trail.flush();
  // This needs no room, and may make some on a full disk.
  database.exec("PRAGMA wal_checkpoint(RESTART)");
  if (!dryRun) ledger.leases.endAbandoned();
  const bytesBefore = bytesInUse(ledger);
  const report = database.transaction((): PruneReport => {
    database.exec("SAVEPOINT by_age");
    const sql = `SELECT *, ${AGE} AS age FROM plans WHERE status != 'pending' AND ${NOT_IN_USE} ORDER BY age, seq`;
    const { old = [], recent = [] } = Object.groupBy(database.all<AgedPlan>(sql), ({ age }) =>
      age <= before ? "old" : "recent",
    );
    const oldRecords = database.run("DELETE FROM audit WHERE at <= ?", before).changes;
    for (const plan of old) forgetPlan(ledger, plan);
    tidyUp(ledger, old);

    database.exec("SAVEPOINT by_size");
    const more = forgetUntil(ledger, recent, maxBytes);
    const least = bytesInUse(ledger);
    const ok = least <= maxBytes;
    if (!ok) database.exec("ROLLBACK TO by_size");
    const plans = ok ? [...old, ...more.plans] : old;
    const bytesAfter = bytesInUse(ledger);
    if (dryRun) database.exec("ROLLBACK TO by_age");
    return {
      ok,
      error: ok ? null : outOfReach(ledger, least, maxBytes),
      plans: plans.length,
      auditRecords: oldRecords + (ok ? more.auditRecords : 0),
      notUndoable: plans
        .filter(({ status }) => status === "committed")
        .map(({ id, title, actor, closedAt }) => ({ id, title, actor, committedAt: new Date(closedAt).toISOString() })),
      bytesBefore,
      bytesAfter,
    };
  });
  if (!dryRun) {
    ledger.bodies.sweep();
    database.shrink();
  }
  return report;
}

function forgetUntil(ledger: Ledger, plans: readonly AgedPlan[], maxBytes: number): Forgotten {
  const forgotten: Forgotten = { plans: [], auditRecords: 0 };
  const isTooLarge = (): boolean => bytesInUse(ledger) > maxBytes;
  const shortenTrailUpTo = (time: number): void => {
    for (let removed = 1; removed > 0 && isTooLarge(); forgotten.auditRecords += removed) {
      removed = shortenTrail(ledger, time);
    }
  };
  for (const plan of plans) {
    shortenTrailUpTo(plan.age - 1);
    if (!isTooLarge()) break;
    forgetPlan(ledger, plan);
    forgotten.plans.push(plan);
  }
  tidyUp(ledger, forgotten.plans);
  shortenTrailUpTo(Number.MAX_SAFE_INTEGER);
  return forgotten;
}

function outOfReach({ plans }: Ledger, least: number, maxBytes: number): Failure {
  const size = (bytes: number): string => `${Math.ceil((10 * bytes) / MB) / 10} MB`;
  const waiting = plans.list(["pending"]).length;
  const cause =
    waiting > 0
      ? `it keeps ${counted(waiting, "waiting plan")}. Commit or discard what waits (\`safeworld plans\`), or allow more`
      : "it keeps its tables, agents' memory and the keys of effects. Allow more";
  const message = `Nothing was forgotten for size: the ledger cannot go below ${size(least)}, which is more than ${size(maxBytes)}, since ${cause}.`;
  return { code: "LEDGER_ERROR", message };
}

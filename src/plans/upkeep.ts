import type { Environment } from "../host/environment.ts";
import { commitHolder } from "../ledger/commits.ts";
import { AGE, type AgedPlan, bytesInUse, forgetPlan, NOT_IN_USE, shortenTrail, tidyUp } from "../ledger/forget.ts";
import type { Ledger } from "../ledger/index.ts";
import { holderOfStep } from "../ledger/steps.ts";
import { MB } from "../protocol/limits.ts";
import { pace } from "../util/pace.ts";
import { counted } from "../util/words.ts";
import { discardOne } from "./discard.ts";
import { exclusively } from "./recovery.ts";

/** What the ledger keeps whatever its size. */
const SPARED = { commits: 10, waitingPlans: 10, personsCommitsMs: 7 * 86_400_000, auditRecords: 10_000 };
/** It goes this far below its bound, so that it need not start again at once. */
const TARGET = 0.75;
const PLANS_AT_ONCE = 1_000;

/** Takes the time before which a person's commits are no longer spared. */
const SPARED_PLANS = `
  SELECT * FROM (SELECT id FROM plans WHERE status = 'committed' ORDER BY closedAt DESC, seq DESC LIMIT ${SPARED.commits})
  UNION SELECT * FROM (SELECT id FROM plans WHERE status = 'pending' ORDER BY ${AGE} DESC, seq DESC LIMIT ${SPARED.waitingPlans})
  UNION SELECT id FROM plans JOIN commits ON plan = id WHERE status = 'committed' AND byPerson AND closedAt > ?1`;

/**
 * Forgets history until the ledger is within its bound. The files of what is spared do not count, or one large commit
 * would push out all else. Gives the size past which it is worth calling again.
 */
export async function keepWithin(environment: Environment, maxBytes: number): Promise<number> {
  const { ledger } = environment;
  ledger.leases.endAbandoned();
  const allowance = sparedBytes(ledger);
  const isTooLarge = (): boolean => bytesInUse(ledger) > TARGET * maxBytes + allowance;
  // The lock is given up between batches, so that commits go on.
  for (let goOn = bytesInUse(ledger) > maxBytes + allowance; goOn; ) {
    goOn = await exclusively(environment, () => forgetSome(environment, isTooLarge, maxBytes));
  }
  return Math.max(maxBytes, bytesInUse(ledger) + maxBytes / 16);
}

/** Plans that are over go first, and then waiting plans, commits and the trail, oldest first. False if that was all. */
async function forgetSome(environment: Environment, isTooLarge: () => boolean, maxBytes: number): Promise<boolean> {
  const { ledger, gate } = environment;
  const reason = `The ledger passed its bound of ${maxBytes / MB} MB`;
  const plans = ledger.database.all<AgedPlan>(
    `SELECT *, ${AGE} AS age FROM plans WHERE ${NOT_IN_USE} AND id NOT IN (${SPARED_PLANS})
     ORDER BY status IN ('pending', 'committed') OR (status = 'superseded' AND shownAt IS NOT NULL), age, seq
     LIMIT ${PLANS_AT_ONCE}`,
    Date.now() - SPARED.personsCommitsMs,
  );
  const forgotten: AgedPlan[] = [];
  let records = 0;
  const shortenTrailUpTo = async (time: number): Promise<void> => {
    const upTo = Math.min(time, lastUnsparedRecord(ledger));
    for (let removed = 1; removed > 0 && isTooLarge(); records += removed) {
      removed = shortenTrail(ledger, upTo);
      await pace();
    }
  };
  for (const plan of plans) {
    if (plan.status === "pending" || plan.status === "committed") await shortenTrailUpTo(plan.age - 1);
    if (!isTooLarge()) break;
    ledger.transaction(() => {
      // Its workbench may be alive, and must learn that its bytes are gone.
      if (ledger.plans.status(plan.id) === "pending")
        discardOne(environment, plan, { actor: "host", reason: `${reason}.` });
      forgetPlan(ledger, plan);
    });
    forgotten.push(plan);
    await pace();
  }
  const hasMore = forgotten.length === PLANS_AT_ONCE;
  if (!hasMore) await shortenTrailUpTo(Number.MAX_SAFE_INTEGER);
  if (forgotten.length + records === 0) return false;
  ledger.transaction(() => tidyUp(ledger, forgotten));
  const commits = forgotten.filter(({ status }) => status === "committed").length;
  const what = `${counted(forgotten.length, "plan")} and ${counted(records, "audit record")}`;
  const summary = `${reason}, and forgot ${what}. ${counted(commits, "commit")} can no longer be undone.`;
  ledger.audit({ kind: "prune", actor: "host", outcome: "pruned", reason: summary }, gate);
  environment.logger.warn({}, summary);
  ledger.bodies.sweep();
  return hasMore;
}

/** The time just before the oldest record that is spared. */
function lastUnsparedRecord({ database }: Ledger): number {
  const sql = `SELECT at FROM audit WHERE seq <= (SELECT max(seq) FROM audit) - ${SPARED.auditRecords}
               ORDER BY seq DESC LIMIT 1`;
  return (database.get<{ at: number }>(sql)?.at ?? 0) - 1;
}

/** The bodies that the spared plans hold, and those that are stored ahead of a plan. */
function sparedBytes({ database }: Ledger): number {
  const spared = database.all<{ id: string; step: number | null }>(
    `SELECT id, steps.seq AS step FROM plans LEFT JOIN steps ON steps.log = plans.log AND steps.seq <= position
     WHERE id IN (${SPARED_PLANS})`,
    Date.now() - SPARED.personsCommitsMs,
  );
  const holders = new Set(spared.flatMap(({ id, step }) => [commitHolder(id), holderOfStep(step ?? 0)]));
  const sql = `SELECT total(size) AS bytes FROM bodies WHERE id IN (SELECT body FROM holds
               WHERE holder IN (SELECT value FROM json_each(?) UNION SELECT name FROM leases))`;
  return database.get<{ bytes: number }>(sql, JSON.stringify([...holders]))?.bytes ?? 0;
}

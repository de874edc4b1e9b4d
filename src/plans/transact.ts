import { ChangedMeanwhile, DatabasesInUse } from "../commit/faults.ts";
import { begin, write } from "../commit/index.ts";
import type { CheckedEdit } from "../commit/inspect.ts";
import type { Environment } from "../host/environment.ts";
import type { CommitJournal } from "../ledger/commits.ts";
import { type Failure, messageOf, SafeworldError } from "../protocol/errors.ts";
import type { Compensation } from "./effects.ts";
import type { Plan, Stop } from "./plan.ts";
import { finish } from "./recovery.ts";
import { databaseRefusal } from "./stale.ts";
import type { CommitOptions, CommitResult, Progress } from "./types.ts";

export interface Transaction extends Pick<CommitJournal, "kind" | "actor"> {
  edits: readonly CheckedEdit[];
  report(progress: Progress): void;
  /** Runs once the files are in place. A failure takes them back. */
  beforeSealing?(): Promise<Failure | undefined>;
  /** Writes to the ledger in the one transaction that makes it final. */
  seal(journal: CommitJournal): void;
}

/** All or nothing. The caller holds the lock. */
export async function transact(
  environment: Environment,
  plan: Plan,
  transaction: Transaction,
): Promise<Compensation & { stop?: Stop }> {
  const { kind, actor, edits, report } = transaction;
  const journal = await begin(environment, { plan: plan.record.id, kind, actor }, edits);
  let stop: Stop | undefined;
  let notes: string[] = [];
  try {
    notes = await write(environment, journal, {
      edits,
      onProgress: (phase, done, total) => report({ phase, done, total }),
    });
    stop = await transaction.beforeSealing?.();
    if (!stop) environment.ledger.database.requirePresent();
    if (!stop) await environment.ledger.commits.advance(journal, "applied", () => transaction.seal(journal));
  } catch (error) {
    stop = stopFor(error);
  }
  try {
    const ending = await finish(environment, plan, journal);
    const message = [stop?.message, "The files are as they were.", ...ending.notes].join(" ");
    return { ...ending, notes: [...notes, ...ending.notes], stop: stop && { ...stop, message } };
  } catch (error) {
    const note = `Tidying up failed (${messageOf(error)}), and is tried again at the next start.`;
    return { count: 0, failed: false, notes: [note], stop: stop && { ...stop, message: `${stop.message} ${note}` } };
  }
}

export function stopFor(error: unknown): Stop {
  if (error instanceof SafeworldError && error.code !== "LEDGER_ERROR")
    return { code: error.code, message: error.message };
  if (error instanceof DatabasesInUse) return databaseRefusal(error.paths);
  const code = error instanceof ChangedMeanwhile ? "PLAN_STALE" : "COMMIT_FAILED";
  return { code, message: messageOf(error).replace(/\.?$/, ".") };
}

/** Records a commit or an undo that did not happen, and gives its result. */
export function stopped(
  { ledger, logger }: Environment,
  plan: Plan,
  { kind, actor }: Pick<CommitJournal, "kind" | "actor">,
  { code, message, rule = code }: Stop,
): CommitResult {
  const outcome = code === "COMMIT_FAILED" || code === "EFFECT_FAILED" ? "failed" : "refused";
  const count = plan.operations.length;
  try {
    ledger.audit({ kind, actor, plan: plan.record.id, rule, reason: message, outcome, count }, plan.gate);
  } catch (error) {
    // The disk that stopped the commit may be the ledger's too, and the caller must still learn why.
    logger.error({ plan: plan.record.id }, messageOf(error));
  }
  return { ok: false, committed: 0, skipped: count, error: { code, message } };
}

/** Progress is for show: a callback that throws must not stop a commit half way. */
export function reporter({ logger }: Environment, { onProgress }: CommitOptions): Transaction["report"] {
  return (progress) => {
    try {
      onProgress?.(progress);
    } catch (error) {
      logger.warn({}, `onProgress threw: ${messageOf(error)}`);
    }
  };
}

import { settle } from "../commit/index.ts";
import { lockWorkspace } from "../commit/lock.ts";
import type { Environment } from "../host/environment.ts";
import { type CommitJournal, commitHolder, journalHolder } from "../ledger/commits.ts";
import { messageOf, SafeworldError } from "../protocol/errors.ts";
import { type Compensation, compensate } from "./effects.ts";
import { openPlan, type Plan } from "./plan.ts";

/** Brings a commit or an undo to its end, whether it went well, failed, or lost its process. */
export async function finish(environment: Environment, plan: Plan, journal: CommitJournal): Promise<Compensation> {
  const { ledger } = environment;
  const notes = await settle(environment, journal);
  const isOnDisk = (journal.kind === "commit") === (journal.phase === "applied");
  const compensation = isOnDisk ? { count: 0, notes: [], failed: false } : await compensate(environment, plan);
  ledger.transaction(() => {
    if (journal.kind === "commit" && !isOnDisk) ledger.bodies.release(commitHolder(journal.plan));
    ledger.bodies.release(journalHolder(journal.plan));
    ledger.commits.closeJournal(journal);
  });
  ledger.bodies.sweep();
  return { ...compensation, notes: [...notes, ...compensation.notes] };
}

/** For the holder of the lock: any journal that it finds was left by a process that has gone. */
async function finishAbandoned(environment: Environment): Promise<string[]> {
  const sentences: string[] = [];
  const { commits } = environment.ledger;
  for (const heading of commits.journals()) {
    const journal = await commits.readJournal(heading);
    const plan = await openPlan(environment, journal.plan);
    const outcome = journal.phase === "applied" ? "completed" : "rolled back";
    const interrupted = `The ${journal.kind} of the plan ${journal.plan} was interrupted`;
    const { notes } = await finish(environment, plan, journal).catch((error: unknown) => {
      const remedy = "Put that right, and it is tried again. Until then nothing can be committed.";
      throw new SafeworldError(
        "COMMIT_FAILED",
        `${interrupted}, and cannot be ${outcome}: ${messageOf(error)}. ${remedy}`,
      );
    });
    const found = [`${interrupted}, and has been ${outcome}.`, ...notes];
    const entry = { kind: "recovery", actor: journal.actor, plan: journal.plan, outcome, reason: found.join(" ") };
    environment.ledger.audit(entry, plan.gate);
    sentences.push(...found);
  }
  return sentences;
}

/** A fault here must not keep a person from the commands that would explain it, so it is reported and not thrown. */
export async function recover(environment: Environment): Promise<string[]> {
  try {
    using lock = await lockWorkspace(environment, 0);
    return lock ? await finishAbandoned(environment) : [];
  } catch (error) {
    return [messageOf(error)];
  }
}

/** Runs `work` while no other commit, undo or decision can, on a workspace that is whole. */
export async function exclusively<T>(environment: Environment, work: () => T | Promise<T>): Promise<T> {
  const { limits, logger } = environment;
  environment.ledger.database.requirePresent();
  using lock = await lockWorkspace(environment, limits.waitMs);
  if (!lock)
    throw new SafeworldError("BUSY", `Another commit has held this workspace for ${limits.waitMs} ms. Try again.`);
  for (const sentence of await finishAbandoned(environment)) logger.warn({}, sentence);
  return await work();
}

import type { Journal, Transition } from "../ledger/commits.ts";
import type { Ledger } from "../ledger/index.ts";
import { newId } from "../ledger/plans.ts";
import { asSeen } from "../plan/rebase.ts";
import { apply } from "./apply.ts";
import { closeAgain } from "./closed.ts";
import { flushFolders, removeAll, slotsOf } from "./files.ts";
import type { CheckedEdit } from "./inspect.ts";
import { assignOwners } from "./owners.ts";
import { rollBack } from "./rollback.ts";
import { Stage } from "./stage.ts";

export interface Place {
  root: string;
  ledger: Ledger;
}

export interface Work {
  edits: readonly CheckedEdit[];
  /** The paths whose present bytes an undo will need from the ledger. */
  displaced: readonly string[];
  onProgress(phase: "staging" | "applying", done: number, total: number): void;
}

/**
 * Records what is about to happen. From here on, whoever next holds the workspace's lock must `settle` the journal.
 * The caller holds that lock, and has held it since the edits were inspected.
 */
export function begin({ ledger }: Place, who: Pick<Journal, "plan" | "kind" | "actor">, edits: Work["edits"]): Journal {
  const transitions = edits.map(({ path, before, after, stats }): Transition => {
    const owner = stats && { uid: stats.uid, gid: stats.gid };
    // A copy, because its mode is corrected to the one that the filesystem gives.
    return { path, before, after: asSeen(after && { ...after }), owner, mtimeMs: stats?.mtimeMs };
  });
  const journal: Journal = { ...who, token: newId(), transitions, phase: "staging" };
  ledger.commits.openJournal(journal);
  return journal;
}

/** Changes the workspace. Until the journal is advanced to `applied`, settling it takes every change back. */
export async function write({ root, ledger }: Place, journal: Journal, work: Work): Promise<void> {
  const { edits, displaced, onProgress } = work;
  assignOwners(edits);
  const stage = new Stage(root, ledger.commits, journal, edits);
  await stage.prepare((done) => onProgress("staging", done, edits.length));
  await stage.saveDisplaced(displaced);
  // The old bytes and the new must be durable before any target changes.
  ledger.commits.advance(journal, "applying");
  await apply(root, journal, edits, (done) => onProgress("applying", done, edits.length));
}

/** Leaves the workspace wholly before or wholly after, with no temporary file. Gives what a person should be told. */
export async function settle({ root, ledger }: Place, journal: Journal): Promise<string[]> {
  let notes: string[] = [];
  if (journal.phase === "staging") closeAgain(root, journal.transitions);
  if (journal.phase === "applying") {
    notes = await rollBack(root, ledger.folder, journal);
    // Rolling back tells its own files from a person's by the temporary ones, so it must not run once they are gone.
    ledger.commits.advance(journal, "rolled-back");
  }
  const leftovers = slotsOf(journal).flatMap(({ before, after, incoming, outgoing }) => [
    ...(before && before.type !== "directory" ? [outgoing] : []),
    ...(after && after.type !== "directory" && journal.phase !== "applied" ? [incoming] : []),
  ]);
  await removeAll(root, leftovers);
  await flushFolders(root, leftovers);
  return notes;
}

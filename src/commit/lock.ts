import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { isBusy, openSqlite } from "../ledger/database.ts";

const POLL_MS = 15;

/**
 * Takes the right to change the workspace, or gives nothing if another holder keeps it for `waitMs`. It is the
 * operating system's lock on an empty database, so it ends with its process, and the ledger stays free meanwhile.
 */
export async function lockWorkspace(state: string, waitMs: number): Promise<Disposable | undefined> {
  const lock = openSqlite(path.join(state, "commit.lock"), 0);
  for (const deadline = performance.now() + waitMs; ; await setTimeout(POLL_MS * (0.5 + Math.random()))) {
    try {
      lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
      return lock;
    } catch (error) {
      if (isBusy(error) && performance.now() < deadline) continue;
      lock.close();
      if (isBusy(error)) return undefined;
      throw error;
    }
  }
}

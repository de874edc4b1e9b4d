import path from "node:path";
import { misuse } from "../protocol/errors.ts";
import type { Workspace } from "../workspace/types.ts";
import { IN_MEMORY, isBusy, lockFile } from "./database.ts";
import { Ledger } from "./index.ts";
import { followRename, noteWorkspace } from "./location.ts";

/** `claim` is to be let go of once the ledger is closed. */
export function openLedger({ root, inMemory }: Workspace, state: string): { ledger: Ledger; claim?: Disposable } {
  if (!inMemory) followRename(root, state);
  const ledger = new Ledger(state);
  if (!inMemory) noteWorkspace(root, state);
  if (!inMemory || state === IN_MEMORY) return { ledger };
  // Files in memory have no path to tell them apart, so two tenants with one state folder would share their plans.
  try {
    return { ledger, claim: lockFile(path.join(state, "owner.lock")) };
  } catch (error) {
    ledger.close();
    if (!isBusy(error)) throw error;
    misuse(`Another workspace in memory keeps its ledger in ${path.dirname(state)}. Give each its own state folder.`);
  }
}

import path from "node:path";
import { defaultStateHome, stateFolder } from "../host/paths.ts";
import { IN_MEMORY } from "../ledger/database.ts";
import type { Workspace } from "../workspace/types.ts";

/** Where a workspace has its ledger, and the folders of state that no guest may reach. */
export function placeState({ root, inMemory, hostFiles }: Workspace, given: string | undefined): [string, string[]] {
  if (inMemory && given === undefined) return [IN_MEMORY, []];
  const home = hostFiles.realPath(path.resolve(given ?? defaultStateHome()));
  const state = inMemory ? path.join(home, "in-memory") : stateFolder(home, root);
  return [state, [home, state]];
}

import type { Directory } from "../protocol/changes.ts";
import { inTreeOrder } from "../util/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { RootedDisk } from "./disk.ts";
import { unless } from "./faults.ts";
import { type Edit, type Inspection, inspect } from "./inspect.ts";
import { isClosed, modeOf, OWNER_ALL } from "./modes.ts";

/** A commit may leave a folder that its own committer cannot look into. Its undo has to, before it can begin. */

type Closed = Edit & { before: Directory };

export function closedFolders(edits: readonly Edit[]): Closed[] {
  return inTreeOrder(edits.filter((edit): edit is Closed => isClosed(edit.before)));
}

/** Inspects `wanted`, and leaves its closed folders open. A journal must name those first, so that they close again. */
export async function openAndInspect(workspace: Workspace, wanted: readonly Edit[]): Promise<Inspection> {
  const opened = new Map<string, Directory>();
  for (const { path, before } of closedFolders(wanted)) {
    if (swapMode(workspace, path, before.mode, before.mode | OWNER_ALL)) opened.set(path, before);
  }
  const asOpened = wanted.map((edit) => {
    const before = opened.get(edit.path);
    return before ? { ...edit, before: { ...before, mode: before.mode | OWNER_ALL } } : edit;
  });
  const inspection = await inspect(workspace, asOpened);
  for (const edit of inspection.edits) edit.before = opened.get(edit.path) ?? edit.before;
  return inspection;
}

export function closeAgain(workspace: Workspace, edits: readonly Edit[]): void {
  for (const { path, before } of closedFolders(edits).reverse()) {
    swapMode(workspace, path, before.mode | OWNER_ALL, before.mode);
  }
}

function swapMode(workspace: Workspace, path: string, from: number, to: number): boolean {
  const disk = new RootedDisk(workspace);
  // It may lie in a folder that is closed.
  const stats = unless(["EACCES"], () => disk.stat(path));
  if (!stats?.isDirectory() || modeOf(stats) !== from) return false;
  disk.chmod(path, to);
  return true;
}

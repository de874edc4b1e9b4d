import { unlikeFolders } from "../commit/replaced-folders.ts";
import { asSeen, type Change, diskFolderOf, replacesFolder } from "../protocol/changes.ts";
import type { Workbench } from "../workbench/workbench.ts";
import type { Workspace } from "../workspace/types.ts";

/**
 * A folder that was deleted and made again just as it was is no change, like a file rewritten with the same bytes. Only
 * the host can tell, since the sandbox cannot read an ACL.
 */
export async function withAlikeFoldersKept(
  workspace: Workspace,
  workbench: Workbench,
  changes: Change[],
): Promise<Change[]> {
  const remade = new Set(changes.filter((change) => replacesFolder(change) && diskFolderOf(change) === undefined));
  if (remade.size === 0) return changes;
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const unlike = await unlikeFolders(workspace, [...remade], (path) => byPath.get(path) ?? workbench.get(path));
  return changes.map((change) =>
    remade.has(change) && !unlike.has(change.path)
      ? { ...change, after: asSeen(change.after) as Change["after"] }
      : change,
  );
}

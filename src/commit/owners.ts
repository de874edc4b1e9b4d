import fs from "node:fs";
import type { Owner } from "../ledger/commits.ts";
import { nameOf, parentOf } from "../plan/paths.ts";
import { errorCode } from "./disk.ts";
import type { CheckedEdit } from "./inspect.ts";

export const SETGID = 0o2000;
/** For `chown`: leave it as it is. */
const SAME = -1;

/** Whether the file has that owner now. Only a privileged process may give a file away; others can keep its group. */
export function keepOwner(file: string, owner: Owner | undefined): boolean {
  if (!owner || chown(file, owner)) return true;
  chown(file, { uid: SAME, gid: owner.gid });
  return false;
}

function chown(file: string, { uid, gid }: Owner): boolean {
  try {
    fs.lchownSync(file, uid, gid);
    return true;
  } catch (error) {
    if (["EPERM", "EACCES", "EINVAL", "ENOSYS", "ENOTSUP"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}

/**
 * Gives new entries the owners that they would have had from a script outside the sandbox. A moved folder is made anew,
 * and a new file is staged above its own folder, so neither would come by them. `edits` are in tree order.
 */
export function assignOwners(edits: readonly CheckedEdit[]): void {
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  const origins = movedFolders(edits, byPath);
  /** The group that each changed folder hands down, if it does. */
  const groups = new Map<string, number | undefined>();
  for (const edit of edits) {
    const { path, before, after, stats } = edit;
    const handedDown = groups.get(parentOf(path));
    if (after?.type === "directory") {
      const old = before?.type === "directory" ? stats : byPath.get(origins.get(path) ?? "")?.stats;
      if (old && old !== stats) edit.newOwner ??= old;
      groups.set(path, old ? (after.mode & SETGID ? old.gid : undefined) : handedDown);
    } else if (after && !stats && !("from" in after) && handedDown !== undefined) {
      edit.newOwner ??= { uid: SAME, gid: handedDown };
    }
  }
}

/** Each moved folder's old path, by its new one. A plan shows the move only in the files inside. */
function movedFolders(edits: readonly CheckedEdit[], byPath: Map<string, CheckedEdit>): Map<string, string> {
  const origins = new Map<string, string>();
  const pair = (to: string, from: string): boolean => {
    const [made, removed] = [byPath.get(to), byPath.get(from)];
    const isMove = made?.after?.type === "directory" && !made.before && removed?.before?.type === "directory";
    if (!isMove || removed.after?.type === "directory" || origins.has(to)) return false;
    origins.set(to, from);
    return true;
  };
  for (const { path, after } of edits) {
    if (!after || !("from" in after)) continue;
    for (let [to, from] = [path, after.from]; nameOf(to) === nameOf(from) && pair(parentOf(to), parentOf(from)); ) {
      [to, from] = [parentOf(to), parentOf(from)];
    }
  }
  for (const { path } of edits) {
    const above = origins.get(parentOf(path));
    if (above !== undefined) pair(path, `${above}/${nameOf(path)}`);
  }
  return origins;
}

import fs from "node:fs";
import path from "node:path";

/**
 * A state folder is named after its workspace's path, and notes which folder was there. So a workspace that was renamed
 * can be told from a new one, and its history brought along.
 */

const NOTE = "workspace.json";

interface Workspace {
  root: string;
  /** An inode's number is used again once its folder is deleted, so this has its time of birth too. */
  identity: string;
}

/** Unless `state` exists, moves there the state folder that the workspace had under an earlier name, if any. */
export function followRename(root: string, state: string): void {
  const home = path.dirname(state);
  const identity = identityOf(root);
  if (identity === undefined || fs.existsSync(state)) return;
  const isFormer = (name: string): boolean => {
    const noted = attempt(() => readNote(path.join(home, name)));
    // A folder that is mounted in two places has not been renamed.
    return noted?.identity === identity && identityOf(noted.root) !== identity;
  };
  const former = attempt(() => fs.readdirSync(home))?.find(isFormer);
  // Another process may have been first.
  if (former !== undefined) attempt(() => fs.renameSync(path.join(home, former), state));
}

export function noteWorkspace(root: string, state: string): void {
  const identity = identityOf(root);
  const noted = attempt(() => readNote(state));
  if (identity === undefined || (noted?.root === root && noted.identity === identity)) return;
  attempt(() => fs.writeFileSync(path.join(state, NOTE), JSON.stringify({ root, identity }), { mode: 0o600 }));
}

function readNote(state: string): Workspace {
  return JSON.parse(fs.readFileSync(path.join(state, NOTE), "utf8"));
}

/** Nothing on a filesystem that keeps no time of birth. */
function identityOf(folder: string): string | undefined {
  const stats = attempt(() => fs.lstatSync(folder, { bigint: true }));
  return stats?.birthtimeNs ? `${stats.ino}-${stats.birthtimeNs}` : undefined;
}

/** A note only helps to find a ledger. One that cannot be read or written must not keep the ledger from opening. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

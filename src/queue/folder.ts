import fs from "node:fs";
import os from "node:os";

/** What tells one host's workspace folder from another's. */
export interface Folder {
  /** The machine and the path, which stay when the folder is replaced. */
  place: string;
  /** The same through a bind mount or NFS, at any path. */
  inode: string;
  /** Two filesystems can give one inode number. Null where the time of birth is not reported. */
  bornNs: string | null;
}

const MACHINE = os.hostname();

/** Nothing while the folder is missing. */
export function folderAt(root: string | undefined): Folder | undefined {
  const stats = root === undefined ? undefined : fs.statSync(root, { bigint: true, throwIfNoEntry: false });
  return (
    stats && {
      place: `${MACHINE}:${root}`,
      inode: `${stats.ino}`,
      bornNs: stats.birthtimeNs ? `${stats.birthtimeNs}` : null,
    }
  );
}

export function isSameFolder(a: Folder, b: Folder | undefined): boolean {
  if (a.place === b?.place) return true;
  return a.inode === b?.inode && (a.bornNs === b.bornNs || a.bornNs === null || b.bornNs === null);
}

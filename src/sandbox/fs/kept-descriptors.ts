const FIRST_DESCRIPTOR = 17;
/** For what exists only in memory: far above the numbers that filesystems hand out. */
const FIRST_INO = 2 ** 50;

export interface Reopening {
  path: string;
  flags: number;
  position: number;
}

/** What opens a file again in another view, or why nothing can. */
export type Suspended = Reopening | { lost: string };

/** What `stat` must go on saying of an open file. SQLite takes another number or time for another file, or writer. */
export interface Identity {
  ino: number | undefined;
  /** It holds while the file has this digest. */
  mtimeMs: number | undefined;
  digest: string | undefined;
}

/** The files that an interpreter's earlier cells left open. Each cell has a view of its own, and opens them again in it. */
export class KeptDescriptors {
  next = FIRST_DESCRIPTOR;
  /** No cell gives a file the number that an earlier one gave to another. */
  lastIno = FIRST_INO;
  readonly suspended = new Map<number, Suspended>();
  /** What the last cell would have left in `suspended` without its changes to files. */
  readonly ifDropped = new Map<number, Suspended>();
  /** By the inode's path. */
  readonly identities = new Map<string, Identity>();

  /** Call it before each cell. Only the host knows whether the last one's changes joined the workbench. */
  settle(wasDropped: boolean): void {
    if (wasDropped) for (const [fd, suspended] of this.ifDropped) this.suspended.set(fd, suspended);
    this.ifDropped.clear();
  }
}

import fs from "node:fs";
import { digestIn, type Seen } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import type { Workspace } from "../workspace/types.ts";
import { RootedDisk } from "./disk.ts";
import { unless } from "./faults.ts";

/**
 * Another program can write to a SQLite database and leave its file as it was, so the file's digest proves nothing.
 * SQLite's naming only says where to look. The evidence is a log's header, or a lock on the bytes that SQLite locks.
 */

const SIDE_FILE = /-(?:wal|journal|shm)$/;
/** A database is whole pages, each a multiple of this. */
const MIN_PAGE_BYTES = 512;
/** How a write-ahead log and a hot journal start, in hex. A journal that is finished with is emptied or zeroed. */
const LOG_HEADERS = { "-wal": /^377f068[23]/, "-journal": /^d9d505f920a163d7/ };
const DATABASE_HEADER = Buffer.from("SQLite f").toString("hex");
const HEADER_BYTES = 8;
/** The bytes that SQLite locks, in a database and in its `-shm` file. */
const LOCKED_BYTES = { database: { first: 0x4000_0000, last: 0x4000_01ff }, index: { first: 120, last: 128 } };

type Edit = { path: string; before: Seen | null; after: Seen | null };

interface Lock {
  inode: number;
  start: number;
}

/** The databases that `edits` change, and that another program has open or has left a log for. */
export async function databasesInUse(workspace: Workspace, edits: readonly Edit[]): Promise<string[]> {
  const disk = new RootedDisk(workspace);
  const changed = edits.filter(({ before, after }) => before?.type === "file" && before.digest !== digestIn(after));
  const candidates = new Set(changed.flatMap(possibleDatabase));
  if (candidates.size === 0) return [];
  // A log that the edits change is compared by its own digest.
  const compared = new Set(changed.map(({ path }) => path));
  let locks: Lock[] | undefined = workspace.inMemory ? [] : undefined;
  const inUse: string[] = [];
  for (const path of candidates) {
    await pace();
    const hasLog = Object.entries(LOG_HEADERS).some(
      ([suffix, header]) => !compared.has(path + suffix) && header.test(headerOf(disk, path + suffix)),
    );
    if (hasLog) inUse.push(path);
    else if (headerOf(disk, path) === DATABASE_HEADER || headerOf(disk, `${path}-shm`) !== "") {
      // The kernel takes about 10 ms to list them, so it is asked only about a real database.
      locks ??= systemLocks();
      if (isLocked(disk, path, locks)) inUse.push(path);
    }
  }
  return inUse;
}

function possibleDatabase({ path, before }: Edit): string[] {
  const isWholePages = before?.type === "file" && before.size % MIN_PAGE_BYTES === 0;
  return [...(isWholePages ? [path] : []), ...(SIDE_FILE.test(path) ? [path.replace(SIDE_FILE, "")] : [])];
}

function headerOf(disk: RootedDisk, path: string): string {
  using file = unless(["EACCES", "ENOENT", "ENAMETOOLONG"], () =>
    disk.stat(path)?.isFile() ? disk.open(path, "read") : undefined,
  );
  return file?.read(0, HEADER_BYTES).toString("hex") ?? "";
}

/** A process loses its locks on a file by closing any descriptor of it. So the host's own show only on the index. */
function isLocked(disk: RootedDisk, path: string, locks: readonly Lock[]): boolean {
  const has = (file: string, { first, last }: { first: number; last: number }): boolean => {
    const ino = unless(["ENAMETOOLONG"], () => disk.stat(file))?.ino;
    return locks.some(({ inode, start }) => inode === ino && start >= first && start <= last);
  };
  return has(path, LOCKED_BYTES.database) || has(`${path}-shm`, LOCKED_BYTES.index);
}

/** Node cannot test for a lock, but Linux lists them. Its device numbers differ from `stat`'s on btrfs and overlays. */
function systemLocks(): Lock[] {
  const table = unless(["ENOENT", "EACCES", "EPERM"], () => fs.readFileSync("/proc/locks", "latin1")) ?? "";
  return Array.from(table.matchAll(/ \w+:\w+:(\d+) (\d+) /g), ([, inode, start]) => ({
    inode: Number(inode),
    start: Number(start),
  }));
}

import fs from "node:fs";
import { digestIn, type Seen } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import type { Workspace } from "../workspace/types.ts";
import { RootedDisk } from "./disk.ts";
import { unless } from "./faults.ts";
import { DATABASE_HEADER, HEADER_BYTES, MIN_PAGE_BYTES } from "./kept-open.ts";

/**
 * Another program can write to a SQLite database and leave its file as it was, so the file's digest proves nothing.
 * SQLite's naming only says where to look. The evidence is a log's header, or a lock on the bytes that SQLite locks.
 */

const SIDE_FILE = /-(?:wal|journal|shm)$/;
/** How a write-ahead log and a hot journal start, in hex. A journal that is finished with is emptied or zeroed. */
const LOG_HEADERS = { "-wal": /^377f068[23]/, "-journal": /^d9d505f920a163d7/ };
/** How a journal starts until its transaction writes to the database. */
const BLANK_HEADER = "00".repeat(HEADER_BYTES);
/** The bytes that SQLite locks, in a database and in its `-shm` file. */
const LOCKED_BYTES = { database: { first: 0x4000_0000, last: 0x4000_01ff }, index: { first: 120, last: 128 } };

export type DatabaseEdit = { path: string; before: Seen | null; after: Seen | null };

interface Database {
  path: string;
  inode: string;
  /** SQLite would take the file beside it for a journal to roll back. */
  hasJournal: boolean;
}

interface Lock {
  inode: number;
  start: number;
}

/**
 * The databases that `edits` change, and that a program is seen to use or has left a log for. It takes no lock, so it
 * disturbs nobody, and may miss a program that `lockDatabases` then finds.
 */
export async function databasesInUse(
  workspace: Workspace,
  edits: readonly DatabaseEdit[],
  { ignoresLocks = workspace.inMemory } = {},
): Promise<string[]> {
  const disk = new RootedDisk(workspace);
  const changed = edits.filter(changesBytes);
  const candidates = new Set(changed.flatMap(possibleDatabase));
  if (candidates.size === 0) return [];
  // A log that the edits change is compared by its own digest.
  const compared = new Set(changed.map(({ path }) => path));
  let locks: Lock[] | undefined = ignoresLocks ? [] : undefined;
  const inUse: string[] = [];
  for (const path of candidates) {
    await pace();
    const hasLog = Object.entries(LOG_HEADERS).some(
      ([suffix, header]) => !compared.has(path + suffix) && header.test(headerOf(disk, path + suffix)),
    );
    if (hasLog || (!compared.has(`${path}-journal`) && isBeingCreated(disk, path))) inUse.push(path);
    else if (isDatabase(disk, path)) {
      // The kernel takes about 10 ms to list them, so it is asked only about a real database.
      locks ??= systemLocks();
      if (isLocked(disk, path, locks)) inUse.push(path);
    }
  }
  return inUse;
}

/** The databases whose file or log `edits` change. */
export async function changedDatabases(disk: RootedDisk, edits: readonly DatabaseEdit[]): Promise<Database[]> {
  const databases: Database[] = [];
  for (const path of new Set(edits.filter(changesBytes).flatMap(possibleDatabase))) {
    await pace();
    const stats = disk.stat(path);
    // SQLite takes a file of one byte for a new database, and deletes the logs beside it.
    if (!stats?.isFile() || stats.size < MIN_PAGE_BYTES || !isDatabase(disk, path)) continue;
    if (hasPipeForLog(disk, path)) continue;
    const hasJournal = /^(?!00)./.test(headerOf(disk, `${path}-journal`));
    databases.push({ path, inode: `${stats.dev}:${stats.ino}`, hasJournal });
  }
  return databases;
}

/** The database that a file with this name would be the log or the index of. Any other path is itself. */
export function databaseOf(path: string): string {
  return path.replace(SIDE_FILE, "");
}

function changesBytes({ before, after }: DatabaseEdit): boolean {
  return before?.type === "file" && before.digest !== digestIn(after);
}

function possibleDatabase({ path, before }: DatabaseEdit): string[] {
  const isWholePages = before?.type === "file" && before.size % MIN_PAGE_BYTES === 0;
  return [...(isWholePages ? [path] : []), ...(SIDE_FILE.test(path) ? [databaseOf(path)] : [])];
}

/** An encrypted database has no plain header, so a `-shm` file counts too. */
function isDatabase(disk: RootedDisk, path: string): boolean {
  return headerOf(disk, path) === DATABASE_HEADER || headerOf(disk, `${path}-shm`) !== "";
}

/** SQLite blocks for ever on a log that is a named pipe, so no program can be using such a database. */
function hasPipeForLog(disk: RootedDisk, path: string): boolean {
  return Object.keys(LOG_HEADERS).some((suffix) => unless(["ENAMETOOLONG"], () => disk.stat(path + suffix))?.isFIFO());
}

/** A database is an empty file until its first transaction ends. */
function isBeingCreated(disk: RootedDisk, path: string): boolean {
  return headerOf(disk, `${path}-journal`) === BLANK_HEADER && disk.stat(path)?.size === 0;
}

function headerOf(disk: RootedDisk, path: string): string {
  using file = unless(["EACCES", "ENOENT", "ENAMETOOLONG"], () =>
    disk.stat(path)?.isFile() ? disk.open(path, "read") : undefined,
  );
  return file?.read(0, HEADER_BYTES).toString("hex") ?? "";
}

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

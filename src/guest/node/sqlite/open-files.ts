import fs from "node:fs";
import { isFailed, system } from "../../fs/common.ts";
import { heap } from "./engine.ts";
import { Locks } from "./locks.ts";

/** The files that SQLite has open in this process, and how it notices that another process has changed one. */

export const OPEN = { readOnly: 1, readWrite: 2, create: 4, deleteOnClose: 8, uri: 0x40, main: 0x100, wal: 0x80000 };
const INDEX_HEADER_BYTES = 136;

export interface OpenFile {
  name: string;
  flags: number;
  /** A log is made by its first write, so that to read a database changes nothing. */
  fd: number | undefined;
  locks: Locks;
  /** The database whose pages it holds, unless it is a temporary file. */
  database: Database | undefined;
}

interface Database {
  readonly name: string;
  /** Its connections' main files. */
  readonly files: Set<OpenFile>;
  /** The sizes and times of it and its log, as this process left them. */
  version?: string;
  /** The same, when this process opened the log. */
  firstVersion?: string;
}

export const files = new Map<number, OpenFile>();
const databases = new Map<string, Database>();
/** The index of each database's write-ahead log, in C's memory. SQLite builds it again from the log. */
export const indexes = new Map<string, { regions: number[]; users: Set<OpenFile> }>();

export function openFile(name: string, flags: number): OpenFile {
  const { O_RDWR, O_CREAT } = fs.constants;
  const file = (fd: number | undefined, granted = flags): OpenFile => ({
    name,
    flags: granted,
    fd,
    // SQLite locks only a main file, which always has a descriptor.
    locks: new Locks(flags & OPEN.main ? fs.fstatSync(fd as number).ino : 0),
    database: databaseOf(name, flags),
  });
  const logged = flags & OPEN.wal ? databaseOf(name, flags) : undefined;
  if (logged && !hasOpenLog(logged)) logged.firstVersion = versionOnDisk(logged);
  if (flags & OPEN.wal && !fs.existsSync(name)) return file(undefined);
  if (!(flags & OPEN.readWrite)) return file(fs.openSync(name, "r"));
  try {
    return file(fs.openSync(name, O_RDWR | (flags & OPEN.create ? O_CREAT : 0), 0o644));
  } catch (error) {
    if (!fs.statSync(name, { throwIfNoEntry: false })?.isFile()) throw error;
    return file(fs.openSync(name, "r"), (flags & ~(OPEN.readWrite | OPEN.create)) | OPEN.readOnly);
  }
}

/** Another connection may have made the log meanwhile. */
export function descriptorOf(file: OpenFile, creates = false): number | undefined {
  if (file.fd === undefined && fs.existsSync(file.name)) file.fd = fs.openSync(file.name, "r+");
  if (file.fd === undefined && creates) file.fd = fs.openSync(file.name, "w+", 0o644);
  return file.fd;
}

function databaseOf(name: string, flags: number): Database | undefined {
  if (!(flags & OPEN.main)) return databases.get(name.replace(/-(?:wal|journal)$/, ""));
  const database = databases.get(name) ?? { name, files: new Set() };
  databases.set(name, database);
  return database;
}

function hasOpenLog({ name }: Database): boolean {
  return files.values().some((file) => file.name === `${name}-wal`);
}

function versionOnDisk({ name }: Database): string {
  return [name, `${name}-wal`].map(sizeAndTimeOf).join();
}

/** Whether it has a write-ahead log, and no process of the run has written to either since this one opened that. */
export function isOnlyRead({ database }: OpenFile): boolean {
  return database !== undefined && hasOpenLog(database) && database.firstVersion === versionOnDisk(database);
}

function versionOf({ name, fd }: OpenFile): string {
  return [fd as number, ...(indexes.has(name) ? [`${name}-wal`] : [])].map(sizeAndTimeOf).join();
}

function sizeAndTimeOf(file: number | string): string {
  const stats = system("stat", file, true);
  if (isFailed(stats)) return "";
  const [_mode, size, _ino, _dev, _nlink, _atimeMs, mtimeMs] = stats;
  return `${size},${mtimeMs}`;
}

/** Makes SQLite build its index again, from the log that is there now. It then drops the pages that it has kept. */
function forgetLog(name: string): void {
  const [first] = indexes.get(name)?.regions ?? [];
  if (first) heap().fill(0, first, first + INDEX_HEADER_BYTES);
  for (const file of files.values()) {
    if (file.name !== `${name}-wal` || file.fd === undefined) continue;
    fs.closeSync(file.fd);
    file.fd = undefined;
  }
}

/** Each process has its own index of the log, so it looks for the others' writes before it uses a database. */
export function catchUp({ database }: OpenFile): void {
  const [main] = database?.files ?? [];
  if (!database || !main) return;
  const { name } = database;
  const version = versionOf(main);
  if (version === database.version) return;
  if (main.locks.isInTransaction(indexes.has(name))) {
    throw new Error(`Another process changed ${name} during a transaction. Let one process use it at a time.`);
  }
  forgetLog(name);
  database.version = version;
}

export function noteVersion({ database }: OpenFile): void {
  const [main] = database?.files ?? [];
  if (database && main) database.version = versionOf(main);
}

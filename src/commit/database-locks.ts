import { spawn } from "node:child_process";
import { pathToFileURL } from "node:url";
import type { Workspace } from "../workspace/types.ts";
import { changedDatabases, type DatabaseEdit } from "./databases.ts";
import { RootedDisk } from "./disk.ts";

/**
 * Takes SQLite's exclusive lock on each database, answers whether each is in use, and waits. It reads no
 * schema or table, and leaves every file as it was:
 *
 * - It is killed with its connections open, since to close one would empty its log into the database.
 * - It only reads a database that has a hot journal, which a writer would roll back. SQLite refuses that read, and not
 *   as busy, exactly if no program holds the journal.
 */
const LOCKER = `
const fs = require("node:fs");
const { DatabaseSync } = require("node:sqlite");
const SQLITE_BUSY = 5;
const connections = [];
function isInUse({ file, url, hasJournal, timeout }) {
  const log = file + "-wal";
  const hadLog = fs.existsSync(log);
  try {
    const connection = new DatabaseSync(url + (hasJournal ? "?mode=ro" : "?mode=rw"), { timeout });
    connections.push(connection);
    connection.exec(hasJournal ? "PRAGMA user_version" : "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
    if (hasJournal) return true;
  } catch (error) {
    if (error.errcode === undefined) throw error;
    if ((error.errcode & 0xff) === SQLITE_BUSY) return true;
  }
  if (!hasJournal && !hadLog && fs.existsSync(log) && fs.statSync(log).size === 0) fs.unlinkSync(log);
  return false;
}
process.on("message", (databases) => process.send(databases.map(isInUse)));
for (const end of ["disconnect", "uncaughtException"]) process.on(end, () => process.kill(process.pid, "SIGKILL"));
`.trim();

export interface DatabaseLocks extends AsyncDisposable {
  /** The databases that the edits change. */
  paths: string[];
  /** Those of them that could not be locked. */
  inUse: string[];
}

/**
 * Keeps every connection out of the databases that `edits` change, and waits up to `waitMs` for each. Another process
 * holds the locks, because a process never meets its own, and so that the host parses no database.
 */
export async function lockDatabases(
  workspace: Workspace,
  edits: readonly DatabaseEdit[],
  waitMs = 0,
): Promise<DatabaseLocks | undefined> {
  if (workspace.inMemory) return undefined;
  const found = await changedDatabases(new RootedDisk(workspace), edits);
  // Two names of one file would lock each other out.
  const databases = [...new Map(found.map((database) => [database.inode, database])).values()];
  if (databases.length === 0) return undefined;

  await using locks = new AsyncDisposableStack();
  // A group of its own, so that it outlasts a Ctrl-C as the commit does.
  const child = spawn(process.execPath, ["--eval", LOCKER], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const ended = new Promise<unknown>((resolve) => child.on("error", resolve).on("exit", resolve));
  locks.defer(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  const requests = databases.map(({ path, hasJournal }) => {
    const file = workspace.at(path);
    return { file, url: pathToFileURL(file).href, hasJournal, timeout: waitMs };
  });
  const answers = await new Promise<boolean[]>((resolve, reject) => {
    ended.then((cause) => reject(new Error("The process that locks the SQLite databases failed", { cause })));
    child.once("message", resolve).once("spawn", () => child.send(requests));
  });
  const busy = new Set(databases.filter((_, index) => answers[index]).map(({ inode }) => inode));
  const held = locks.move();
  return {
    paths: found.map(({ path }) => path),
    inUse: found.filter(({ inode }) => busy.has(inode)).map(({ path }) => path),
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

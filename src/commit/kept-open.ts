import fs from "node:fs";
import { unless } from "./faults.ts";

/**
 * A process loses all its POSIX locks on a file when it closes any descriptor of it. The host may have a connection to
 * a SQLite database of the workspace, and without its locks another program could write over its transaction or delete
 * its log. So a descriptor of such a file stays open for as long as the process has another, and serves later reads.
 */

/** A database is whole pages, each a multiple of this. So is its `-shm` file. */
export const MIN_PAGE_BYTES = 512;
export const HEADER_BYTES = 8;
export const DATABASE_HEADER = Buffer.from("SQLite f").toString("hex");
/** How a database starts, and its `-shm` file in either byte order, in hex. */
const HEADERS = RegExp(`^(?:${DATABASE_HEADER}|18e22d00|002de218)`);
const RETRY_MS = 5000;

/** The device and inode of each descriptor that is kept open. */
const kept = new Map<number, string>();
let timer: NodeJS.Timeout | undefined;

const identityOf = (stats: fs.Stats | undefined): string => `${stats?.dev}:${stats?.ino}`;

/** Takes a descriptor of `path` that was kept, if there is one. */
export function takeKept(path: string): number | undefined {
  if (kept.size === 0) return undefined;
  const wanted = identityOf(fs.lstatSync(path, { throwIfNoEntry: false }));
  const descriptor = kept.keys().find((each) => kept.get(each) === wanted);
  if (descriptor !== undefined) kept.delete(descriptor);
  return descriptor;
}

export function closeKeepingLocks(descriptor: number): void {
  const stats = fs.fstatSync(descriptor);
  if (stats.isFile() && stats.size % MIN_PAGE_BYTES === 0 && HEADERS.test(headerOf(descriptor))) {
    kept.set(descriptor, identityOf(stats));
    closeUnshared();
  } else fs.closeSync(descriptor);
}

function headerOf(descriptor: number): string {
  const bytes = Buffer.alloc(HEADER_BYTES);
  unless(["EIO"], () => fs.readSync(descriptor, bytes, 0, bytes.length, 0));
  return bytes.toString("hex");
}

function closeUnshared(): void {
  const others = (unless(["ENOENT", "EACCES", "EMFILE"], () => fs.readdirSync("/dev/fd")) ?? [])
    .map(Number)
    .filter((descriptor) => !kept.has(descriptor));
  const shared = new Set(others.map((other) => identityOf(statOf(other))));
  for (const [descriptor, file] of kept) {
    if (shared.has(file)) continue;
    kept.delete(descriptor);
    fs.closeSync(descriptor);
  }
  clearTimeout(timer);
  if (kept.size > 0) timer = setTimeout(closeUnshared, RETRY_MS).unref();
}

/** Nothing for one that was closed since the listing, or whose filesystem is gone. */
function statOf(descriptor: number): fs.Stats | undefined {
  try {
    return fs.fstatSync(descriptor);
  } catch {
    return undefined;
  }
}

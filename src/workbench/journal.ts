import { unpooled } from "../protocol/bytes.ts";
import { type Change, type Entry, isNoChange, type PendingFile, type Seen } from "../protocol/changes.ts";
import { digestOf } from "../protocol/digest.ts";
import { DIRECTORY, FILE, SYMLINK } from "../protocol/file-calls.ts";
import type { Bench } from "./bench.ts";
import { viewOf } from "./body.ts";
import type { Disk } from "./disk.ts";
import { fail } from "./errno.ts";
import { type Inode, inWorkspace } from "./inode.ts";
import { NOWHERE, targetForDisk } from "./links.ts";
import type { Quota } from "./quota.ts";

interface Touched {
  before: Seen | null;
  inode: Inode | undefined;
}

/** The paths that a run has touched: what the disk held at each, and what is there now. */
export class Journal {
  readonly #touched = new Map<string, Touched>();
  readonly #disk: Disk;
  readonly #bench: Bench | undefined;
  readonly #quota: Quota;

  constructor(disk: Disk, bench: Bench | undefined, quota: Quota) {
    this.#disk = disk;
    this.#bench = bench;
    this.#quota = quota;
  }

  has(path: string): boolean {
    return this.#touched.has(path);
  }

  /** Comes before any change to `path`, where `inode` is now. It is the step that can fail, and changes nothing. */
  touch(path: string, inode: Inode | undefined): Touched {
    let touched = this.#touched.get(path);
    if (!touched) {
      const pending = this.#bench?.at(path);
      touched = { before: pending ? pending.before : this.#onDisk(inode), inode };
      this.#quota.holdPath(path, 1);
      this.#touched.set(path, touched);
    }
    return touched;
  }

  /** Says what is now at a path that has been touched. A temporary file leaves no trace. */
  put(path: string, inode: Inode | undefined): void {
    const touched = this.touch(path, undefined);
    touched.inode = inode;
    if (inode || touched.before || this.#bench?.at(path)) return;
    this.#touched.delete(path);
    this.#quota.holdPath(path, -1);
  }

  changes(): Change[] {
    const changes = new Map<string, Change>();
    for (const [path, { before, inode }] of this.#touched) {
      if (!inWorkspace(path)) continue;
      const after = inode ? this.#entry(inode, before) : null;
      const renamedFrom =
        after?.type === "file" && !("from" in after) ? (inode?.renamedFrom ?? inode?.origin) : undefined;
      changes.set(path, { path, before, after, ...(renamedFrom && renamedFrom !== path && { renamedFrom }) });
    }
    for (const change of changes.values()) {
      const taker = isNoChange(change) ? this.#bench?.takenFrom(change.path) : undefined;
      if (taker && !changes.has(taker.path)) {
        changes.set(taker.path, { path: taker.path, before: taker.before, after: taker.after });
      }
    }
    for (const change of changes.values()) repoint(change, changes);
    return [...changes.values()].filter((change) => !isNoChange(change) || this.#bench?.at(change.path));
  }

  #onDisk(inode: Inode | undefined): Seen | null {
    if (inode?.origin === undefined) return null;
    if (inode.type === SYMLINK) return { type: "symlink", target: this.#disk.readlink(inode.origin) };
    if (inode.type === FILE) {
      const seen = this.#disk.seen(inode.origin);
      inode.mode = seen.mode;
      inode.known = seen;
      return seen;
    }
    if (inode.type !== DIRECTORY)
      fail("EPERM", `'${inode.path}' is a FIFO, socket or device, which a plan cannot change.`);
    inode.mode ??= (this.#disk.stat(inode.origin) ?? fail("ENOENT")).mode & 0o7777;
    return { type: "directory", mode: inode.mode };
  }

  #entry(inode: Inode, before: Seen | null): Entry {
    const { type, path, origin, content, mode = 0 } = inode;
    if (type === DIRECTORY) return { type: "directory", mode };
    if (type === SYMLINK) {
      if (origin === path && before?.type === "symlink") return before;
      const kept = inode.target === NOWHERE ? inode.diskTarget : undefined;
      return { type: "symlink", target: kept ?? targetForDisk(path, inode.target) };
    }
    const time = inode.timeIsSet ? { mtimeMs: inode.mtimeMs } : undefined;
    if (content) {
      const bytes = unpooled(viewOf(content));
      return { type: "file", mode, size: bytes.length, digest: inode.known?.digest ?? digestOf(bytes), bytes, ...time };
    }
    const from = origin as string;
    const { size, digest } = inode.known ?? this.#disk.seen(from);
    return { type: "file", mode, size, digest, from, ...time };
  }
}

/**
 * A file's `from` must be a changed path. If equal bytes have since been put back there, it no longer is, so the file
 * takes those bytes from wherever they came.
 */
function repoint(change: Change, changes: Map<string, Change>): void {
  if (isNoChange(change)) return;
  while (change.after && "from" in change.after) {
    const { from, ...file } = change.after;
    const source = changes.get(from);
    if (!source || !isNoChange(source)) return;
    const twin = source.after as Exclude<PendingFile, { parts: unknown }>;
    change.after = "from" in twin ? { ...file, from: twin.from } : { ...file, bytes: twin.bytes };
  }
}

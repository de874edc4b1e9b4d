import {
  type Change,
  type Entry,
  folderFrom,
  isNoChange,
  type PendingFile,
  partsOf,
  replacesFolder,
  type Seen,
} from "../../protocol/changes.ts";
import { DIRECTORY, FILE, SYMLINK } from "../../protocol/file-calls.ts";
import { MAX_BODY_BYTES } from "../../protocol/job.ts";
import { parentOf } from "../../util/paths.ts";
import type { Disk } from "./disk.ts";
import { fail } from "./errno.ts";
import { type Inode, inWorkspace } from "./inode.ts";
import { NOWHERE, targetForDisk } from "./links.ts";
import { describeContent, type HashedBody, handOver } from "./parts.ts";
import type { Quota } from "./quota.ts";
import type { Replica } from "./replica.ts";

interface Touched {
  before: Seen | null;
  inode: Inode | undefined;
}

/** The paths that a run has touched: what the disk held at each, and what is there now. */
export class Journal {
  readonly #touched = new Map<string, Touched>();
  readonly #disk: Disk;
  readonly #replica: Replica | undefined;
  readonly #quota: Quota;

  constructor(disk: Disk, replica: Replica | undefined, quota: Quota) {
    this.#disk = disk;
    this.#replica = replica;
    this.#quota = quota;
  }

  has(path: string): boolean {
    return this.#touched.has(path);
  }

  /** What the disk held at a path that this run or an earlier one has changed. */
  before(path: string): Seen | null | undefined {
    return (this.#touched.get(path) ?? this.#replica?.at(path))?.before;
  }

  /** Comes before any change to `path`, where `inode` is now. It is the step that can fail, and changes nothing. */
  touch(path: string, inode: Inode | undefined): Touched {
    let touched = this.#touched.get(path);
    if (!touched) {
      const pending = this.#replica?.at(path);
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
    if (inode || touched.before || this.#replica?.at(path)) return;
    this.#touched.delete(path);
    this.#quota.holdPath(path, -1);
  }

  /** `unchanged` is what a replaced folder holds just as the old one did, which no change names. */
  changes(): { changes: Change[]; bodies: Uint8Array[]; unchanged: Inode[] } {
    const bodies = new Map<string, Uint8Array>();
    const changes = new Map<string, Change>();
    for (const [path, { before, inode }] of this.#touched) {
      if (!inWorkspace(path)) continue;
      const after = inode ? this.#entry(inode, before, bodies) : null;
      const renamedFrom = after?.type === "file" && !("from" in after) ? inode?.formerPath : undefined;
      changes.set(path, { path, before, after, ...(renamedFrom && renamedFrom !== path && { renamedFrom }) });
    }
    for (const change of changes.values()) {
      const taker = isNoChange(change) ? this.#replica?.takenFrom(change.path) : undefined;
      if (taker && !changes.has(taker.path)) {
        changes.set(taker.path, { path: taker.path, before: taker.before, after: taker.after });
      }
    }
    for (const change of changes.values()) repoint(change, changes);
    for (const change of changes.values()) repointToItself(change, changes);
    const { net = [], none = [] } = Object.groupBy(changes.values(), (change) =>
      !isNoChange(change) || this.#replica?.at(change.path) ? "net" : "none",
    );
    const replaced = new Set(net.filter(replacesFolder).map(({ path }) => path));
    const unchanged = none.flatMap(
      ({ path }) => (replaced.has(parentOf(path)) && this.#touched.get(path)?.inode) || [],
    );
    const needed = new Set(
      net.flatMap(({ after }) => partsOf(after).flatMap(({ digest }) => bodies.get(digest) ?? [])),
    );
    return { changes: net, bodies: [...needed], unchanged };
  }

  /** The bodies of each large file that is certain to be a change, since its size is not that of the disk's. */
  *largeBodies(): Generator<HashedBody> {
    for (const [path, { before, inode }] of this.#touched) {
      const added = inode?.content?.own?.getSize() ?? 0;
      if (!inode?.content || added <= MAX_BODY_BYTES || !inWorkspace(path)) continue;
      const mayBeSame = before?.type === "file" && before.size === inode.content.sharedSize + added;
      if (!mayBeSame) yield* handOver(inode.content, inode.known);
    }
  }

  /** Each touched path below a folder, and what is there now. */
  *under(folder: string): Generator<[string, Inode | undefined]> {
    for (const [path, { inode }] of this.#touched) if (path.startsWith(`${folder}/`)) yield [path, inode];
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

  #entry(inode: Inode, before: Seen | null, bodies: Map<string, Uint8Array>): Entry {
    const { type, path, origin, content, mode = 0 } = inode;
    if (type === DIRECTORY) return folderFrom(inode.formerPath, mode, path, before);
    if (type === SYMLINK) {
      if (origin === path && before?.type === "symlink") return before;
      const kept = inode.target === NOWHERE ? inode.diskTarget : undefined;
      return { type: "symlink", target: kept ?? targetForDisk(path, inode.target) };
    }
    const time = inode.timeIsSet ? { mtimeMs: inode.mtimeMs } : undefined;
    if (content) {
      const replaces = before?.type === "file" && inode.formerPath !== path;
      const written = describeContent(content, inode.known, bodies);
      return { type: "file", mode, ...written, ...time, ...(replaces && { replaces }) };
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
    const twin = source.after as PendingFile;
    const replaces = change.before?.type === "file";
    change.after =
      "from" in twin ? { ...file, from: twin.from } : { ...file, parts: twin.parts, ...(replaces && { replaces }) };
  }
}

/** The same for a change that only cancels a pending one. It comes last, because `repoint` follows its old `from`. */
function repointToItself(change: Change, changes: Map<string, Change>): void {
  const { path, after } = change;
  const source = after && "from" in after ? changes.get(after.from) : undefined;
  if (source && isNoChange(source)) change.after = { ...(after as PendingFile), from: path };
}

import { constants, type Dirent, type Stats } from "node:fs";
import type { Owner } from "../ledger/commits.ts";
import type { Seen } from "../protocol/changes.ts";
import { parentOf } from "../util/paths.ts";
import { inSeconds } from "../workspace/times.ts";
import type { Workspace } from "../workspace/types.ts";
import { errorCode, unless } from "./faults.ts";
import { closeKeepingLocks, takeKept } from "./kept-open.ts";
import { modeOf, OWNER_ALL, OWNER_READ, OWNER_READ_WRITE } from "./modes.ts";
import { Flusher, OpenFile } from "./open-file.ts";

const { O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_RDWR, R_OK, W_OK } = constants;
const FLAGS = { read: O_RDONLY, write: O_RDWR, append: O_RDWR | O_APPEND, create: O_RDWR | O_CREAT | O_EXCL };
/** For `chown`: leave it as it is. */
export const SAME = -1;
const REMOVALS_AT_ONCE = 128;

export type Purpose = keyof typeof FLAGS;

/**
 * The calls that a commit makes on the workspace, by relative path and without following any link. It remembers which
 * paths are folders, so make one for each pass.
 */
export class RootedDisk {
  readonly workspace: Workspace;
  readonly #folders = new Set(["."]);

  constructor(workspace: Workspace) {
    this.workspace = workspace;
  }

  at(path: string): string {
    return this.workspace.at(path);
  }

  isFolder(path: string): boolean {
    if (!this.#folders.has(path) && this.stat(path)?.isDirectory()) this.#folders.add(path);
    return this.#folders.has(path);
  }

  /** Nothing is at a path that leads through a link or a file. */
  stat(path: string): Stats | undefined {
    return this.isFolder(parentOf(path)) ? this.lstat(path) : undefined;
  }

  /** For a caller that knows that no link leads to `path`. */
  lstat(path: string): Stats | undefined {
    return this.workspace.fs.lstatSync(this.at(path), { throwIfNoEntry: false });
  }

  names(folder: string): string[] {
    return this.workspace.fs.readdirSync(this.at(folder));
  }

  entries(folder: string): Dirent[] {
    return this.workspace.fs.readdirSync(this.at(folder), { withFileTypes: true });
  }

  /** With each name as its bytes, which need not be UTF-8. */
  rawEntries(folder: string): Dirent<Buffer>[] {
    return this.workspace.fs.readdirSync(this.at(folder), { withFileTypes: true, encoding: "buffer" });
  }

  readlink(path: string): string {
    return this.workspace.fs.readlinkSync(this.at(path));
  }

  /** Whether `path`, of which `stats` were just taken, holds `expected`. Times do not count. */
  async holds(path: string, stats: Stats | undefined, expected: Seen | null): Promise<boolean> {
    if (!stats || !expected) return !stats && !expected;
    if (expected.type === "symlink") {
      return stats.isSymbolicLink() && this.readlink(path) === expected.target;
    }
    if (modeOf(stats) !== expected.mode) return false;
    if (expected.type === "directory") return stats.isDirectory();
    if (!stats.isFile() || stats.size !== expected.size) return false;
    const digest = await this.digest(path);
    // A plan may close a file to its own committer, and must not thereby block its rollback or its undo.
    return digest === undefined ? !(expected.mode & OWNER_READ) : digest === expected.digest;
  }

  /** Of the bytes from `start` on. Undefined if the file may not be read. */
  async digest(path: string, start = 0): Promise<string | undefined> {
    using file = unless(["EACCES"], () => this.open(path, "read"));
    return await file?.digest(start);
  }

  *chunks(path: string, start = 0): Generator<Uint8Array> {
    using file = this.open(path, "read");
    yield* file.chunks(start);
  }

  /** Whatever has taken a file's place since it was looked at is not followed, and does not block. */
  open(path: string, purpose: Purpose, mode = OWNER_READ_WRITE): OpenFile {
    const { fs, inMemory } = this.workspace;
    const open = (): number => fs.openSync(this.at(path), FLAGS[purpose] | O_NOFOLLOW | O_NONBLOCK, mode);
    // Only reads must keep the host's SQLite locks: a commit writes a database only while the host has none on it.
    if (inMemory || purpose !== "read") return new OpenFile(fs, open());
    return new OpenFile(fs, takeKept(this.at(path)) ?? open(), closeKeepingLocks);
  }

  /** Opens a file whatever its mode, as its owner can. The mode is lifted only for the call. */
  forceOpen(path: string, purpose: Purpose): OpenFile {
    const opened = unless(["EACCES"], () => this.open(path, purpose));
    const stats = opened ? undefined : this.stat(path);
    if (!stats?.isFile() || !isMine(stats)) return opened ?? this.open(path, purpose);
    this.chmod(path, modeOf(stats) | OWNER_READ_WRITE);
    const file = this.open(path, purpose);
    file.setMode(modeOf(stats));
    return file;
  }

  mayRead(path: string): boolean {
    return unless(["EACCES"], () => this.workspace.fs.accessSync(this.at(path), R_OK) ?? true) ?? false;
  }

  requireWritable(path: string): void {
    this.workspace.fs.accessSync(this.at(path), W_OK);
  }

  /** False where a second name cannot be had: across filesystems, on some of them, or for another user's file. */
  link(from: string, to: string): boolean {
    try {
      this.workspace.fs.linkSync(this.at(from), this.at(to));
      return true;
    } catch {
      return false;
    }
  }

  symlink(path: string, target: string): void {
    this.workspace.fs.symlinkSync(target, this.at(path));
  }

  /** By default the new folder is closed to others until it is given its mode. */
  mkdir(path: string, mode = OWNER_ALL): void {
    this.workspace.fs.mkdirSync(this.at(path), mode);
  }

  rename(from: string, to: string): void {
    this.workspace.fs.renameSync(this.at(from), this.at(to));
  }

  unlink(path: string): void {
    this.workspace.fs.unlinkSync(this.at(path));
  }

  rmdir(path: string): void {
    this.workspace.fs.rmdirSync(this.at(path));
  }

  chmod(path: string, mode: number): void {
    this.workspace.fs.chmodSync(this.at(path), mode);
  }

  setTime(path: string, mtimeMs: number): void {
    this.workspace.fs.lutimesSync(this.at(path), new Date(), inSeconds(mtimeMs));
  }

  /** Gives how much of `owner` the entry now has. Only a privileged process may give a file away. */
  keepOwner(path: string, owner: Owner | undefined): "all" | "group" | "none" {
    const chown = (uid: number, gid: number): true | undefined =>
      unless(
        ["EPERM", "EACCES", "EINVAL", "ENOSYS", "ENOTSUP"],
        () => this.workspace.fs.lchownSync(this.at(path), uid, gid) ?? true,
      );
    if (!owner || chown(owner.uid, owner.gid)) return "all";
    return chown(SAME, owner.gid) || this.stat(path)?.gid === owner.gid ? "group" : "none";
  }

  /** Removes those of `paths` that exist. Freeing a file's blocks waits for the disk, so many go at a time. */
  async removeAll(paths: readonly string[]): Promise<void> {
    for (let at = 0; at < paths.length; at += REMOVALS_AT_ONCE) {
      const disk = new RootedDisk(this.workspace);
      const present = paths.slice(at, at + REMOVALS_AT_ONCE).filter((path) => disk.isFolder(parentOf(path)));
      const errors = await Promise.all(
        present.map((path) => new Promise((resolve) => this.workspace.fs.unlink(this.at(path), resolve))),
      );
      const error = errors.find((error) => error && errorCode(error) !== "ENOENT");
      if (error) throw error;
    }
  }

  /** Makes the folders' modes, and the names in them, survive a power cut. */
  async flushFolders(folders: Iterable<string>): Promise<void> {
    using flusher = new Flusher();
    for (const folder of new Set(folders)) {
      // A plan may close a folder to its own committer.
      unless(["EACCES"], () => this.isFolder(folder) && flusher.add(this.open(folder, "read")));
      await flusher.makeRoom();
    }
    await flusher.flush();
  }
}

/** Whether this process may set the entry's mode and time. */
export function isMine({ uid }: Stats): boolean {
  return [uid, 0].includes(process.geteuid?.() ?? 0);
}

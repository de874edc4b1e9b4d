import { type Change, digestIn } from "../../protocol/changes.ts";
import {
  DIRECTORY,
  FILE,
  O_ACCMODE,
  O_APPEND,
  O_CREAT,
  O_DIRECTORY,
  O_EXCL,
  O_NOFOLLOW,
  O_RDONLY,
  O_TRUNC,
  O_WRONLY,
  SYMLINK,
} from "../../protocol/file-calls.ts";
import { asBuffer } from "../../util/bytes.ts";
import { isWithin } from "../../util/paths.ts";
import { copyContent, EMPTY, readAll, readPart, release, resize, sizeOf, writeAt } from "./contents.ts";
import { Errno, fail, quietly } from "./errno.ts";
import { READ, WRITE } from "./guard.ts";
import { guestPath, type Inode } from "./inode.ts";
import type { KeptDescriptors, Reopening, Suspended } from "./kept-descriptors.ts";
import { create } from "./names.ts";
import { occupant } from "./paths.ts";
import { carry } from "./scratch.ts";
import type { View } from "./view.ts";

const MAX_DESCRIPTORS = 65_536;
const FIRST_OPENING = O_CREAT | O_EXCL | O_TRUNC;
const REMOVED: Suspended = { lost: "Its file was removed or replaced in an earlier cell. Open the file again." };
const DROPPED: Suspended = { lost: "The cell that made or emptied its file failed. Open the file again." };

/** A file that the gate has let a guest open. It holds no real descriptor. */
export class OpenFile {
  readonly inode: Inode;
  readonly #view: View;
  readonly #flags: number;
  readonly #firstPath: string;
  readonly #firstPosition: number;
  #position: number;
  #hasWritten = false;

  /** With `resumeAt`, it opens again what an earlier cell left open at that position. */
  constructor(view: View, path: string, flags: number, mode: number, resumeAt?: number) {
    this.#view = view;
    this.#flags = flags;
    this.inode = open(view, path, flags, mode, resumeAt !== undefined);
    this.#firstPath = this.inode.path;
    this.#firstPosition = this.#position = resumeAt ?? 0;
  }

  read(length: number, position: number): Uint8Array {
    this.#checkReadable();
    const bytes = readPart(this.#view, this.inode, length, position < 0 ? this.#position : position);
    if (position < 0) this.#position += bytes.length;
    return bytes;
  }

  readRest(maxBytes = Infinity): Uint8Array {
    if (this.#position > 0) return this.read(Infinity, -1);
    this.#checkReadable();
    const bytes = readAll(this.#view, this.inode, admitUpTo(this.#view, maxBytes));
    this.#position = bytes.length;
    return bytes;
  }

  rewind(length: number): void {
    this.#position = Math.max(0, this.#position - length);
  }

  write(data: string | Uint8Array, position: number): number {
    if (!writes(this.#flags)) throw new Errno("EBADF", undefined, "write");
    const own = position < 0 ? this.#position : position;
    const at = this.#flags & O_APPEND && data.length > 0 ? sizeOf(this.#view, this.inode) : own;
    const count = writeAt(this.#view, this.inode, data, at);
    if (position < 0) this.#position = at + count;
    this.#hasWritten ||= position < 0;
    return count;
  }

  truncate(size: number): void {
    if (!writes(this.#flags)) fail("EINVAL");
    resize(this.#view, this.inode, size);
  }

  suspend(): Suspended {
    return this.inode.parent ? this.#reopening(this.inode.path, this.#position) : REMOVED;
  }

  /** For a cell whose changes are dropped. What it read stays in its variables, so only a write is rewound. */
  suspendUnchanged(): Suspended {
    if (this.inode.isCreated || this.#flags & O_TRUNC) return DROPPED;
    return this.#reopening(this.#firstPath, this.#hasWritten ? this.#firstPosition : this.#position);
  }

  #reopening(path: string, position: number): Reopening {
    return { path: guestPath(path), flags: this.#flags & ~FIRST_OPENING, position };
  }

  #checkReadable(): void {
    if (!reads(this.#flags)) throw new Errno("EBADF", undefined, "read");
    if (this.inode.type === DIRECTORY) throw new Errno("EISDIR", undefined, "read");
  }
}

/** The files that a guest holds open, by number. */
export class Descriptors {
  readonly #view: View;
  readonly #open = new Map<number, OpenFile>();
  readonly #kept: KeptDescriptors;

  constructor(view: View) {
    this.#view = view;
    this.#kept = view.kept;
  }

  get(fd: number): OpenFile {
    return this.#open.get(fd) ?? this.#reopen(fd);
  }

  /** Leaves what is still open to the next cell. A file that has been removed goes with this view. */
  suspend(): void {
    for (const [fd, file] of this.#open) {
      this.#kept.suspended.set(fd, file.suspend());
      this.#kept.ifDropped.set(fd, file.suspendUnchanged());
    }
  }

  /** A suspended file is known only by its path, so it must be opened again before that path moves or goes. */
  resumeUnder(path: string): void {
    if (this.#kept.suspended.size === 0) return;
    const top = quietly(() => guestPath(this.#view.paths.locate(path, false).path));
    if (top === undefined) return;
    for (const [fd, file] of this.#kept.suspended) {
      if ("path" in file && isWithin(file.path, top)) quietly(() => this.#reopen(fd));
    }
  }

  /** Lets the next cell know the open files for the same ones. `changes` are this cell's. */
  keepIdentities(changes: Change[]): void {
    const { identities, suspended } = this.#kept;
    const stillOpen = new Set(suspended.values().map((file) => "path" in file && file.path));
    for (const path of identities.keys()) if (!stillOpen.has(guestPath(path))) identities.delete(path);
    const digests = new Map(changes.map(({ path, after }) => [path, digestIn(after)]));
    for (const { inode } of this.#open.values()) {
      const { parent, path, ino = inode.stats?.ino, mtimeMs, known } = inode;
      if (parent) identities.set(path, { ino, mtimeMs, digest: digests.get(path) ?? known?.digest });
    }
  }

  open(path: string, flags: number, mode: number): number {
    this.#checkRoom();
    const file = new OpenFile(this.#view, path, flags, mode);
    if (reads(flags) && !(flags & O_CREAT)) this.#view.guard.permit(file.inode, READ);
    return this.#add(file);
  }

  duplicate(fd: number): number {
    this.#checkRoom();
    return this.#add(this.get(fd));
  }

  close(fd: number): void {
    if (this.#kept.suspended.delete(fd)) return;
    const { inode } = this.get(fd);
    this.#open.delete(fd);
    inode.descriptors--;
    release(this.#view, inode);
  }

  #checkRoom(): void {
    if (this.#open.size + this.#kept.suspended.size >= MAX_DESCRIPTORS)
      fail("EMFILE", `A run may hold ${MAX_DESCRIPTORS} files open at once.`);
  }

  #reopen(fd: number): OpenFile {
    const kept = this.#kept.suspended.get(fd) ?? fail("EBADF");
    if ("lost" in kept) fail("EBADF", kept.lost);
    const file = new OpenFile(this.#view, kept.path, kept.flags, 0, kept.position);
    this.#kept.suspended.delete(fd);
    this.#add(file, fd);
    return file;
  }

  #add(file: OpenFile, fd = this.#kept.next++): number {
    file.inode.descriptors++;
    this.#open.set(fd, file);
    return fd;
  }
}

function admitUpTo(view: View, maxBytes: number): (size: number) => void {
  return (size) => (size > maxBytes ? fail("EFBIG") : view.quota.admitRead(size));
}

export function peekText(view: View, path: string, maxBytes: number, isInput: boolean): string | undefined {
  const place = view.paths.locate(path, true);
  if (!view.paths.isReadable(place)) return undefined;
  if (place.failure) throw place.failure;
  const file = occupant(place);
  if (file.type !== FILE) fail(file.type === DIRECTORY ? "EISDIR" : "ENXIO");
  view.guard.permitLook(file, READ);
  return asBuffer(readAll(view, file, admitUpTo(view, maxBytes), isInput)).toString();
}

export function copyFile(view: View, from: string, to: string, exclusive: boolean): void {
  const source = open(view, from, O_RDONLY, 0);
  // Whatever is wrong with the source must show before the copy's old bytes are gone.
  if (source.type === DIRECTORY) fail("EISDIR");
  view.guard.permit(source, READ);
  const copy = open(view, to, O_WRONLY | O_CREAT | (exclusive ? O_EXCL : 0), 0o666);
  if (copy === source) return;
  const mode = view.tree.modeOf(source) & 0o777;
  resize(view, copy, 0);
  copyContent(view, source, copy);
  carry(view, copy, source.path, copy.path);
  copy.mode = mode;
}

function open(view: View, path: string, flags: number, mode: number, isResumed = false): Inode {
  const isExclusive = (flags & (O_CREAT | O_EXCL)) === (O_CREAT | O_EXCL);
  const changes = writes(flags) || (flags & O_TRUNC) !== 0;
  const follow = !isExclusive && !(flags & O_NOFOLLOW);
  const place = view.paths.locate(path, flags & O_CREAT ? follow && "to-create" : follow || path.endsWith("/"));
  if (changes || (flags & O_CREAT && !place.inode)) view.paths.clear(place, "fs.write");
  if (reads(flags)) view.paths.clear(place, place.inode?.type === DIRECTORY ? "fs.list" : "fs.read");
  if (flags & O_CREAT) {
    if (place.wantsFolder && place.name !== "." && place.name !== "..") fail("EISDIR");
    if (!place.inode) return Object.assign(create(view, place, FILE, mode), { content: EMPTY, isCreated: true });
    if (isExclusive) fail("EEXIST");
  }
  const inode = occupant(place);
  if (flags & O_DIRECTORY && inode.type !== DIRECTORY) fail("ENOTDIR");
  if (inode.type === SYMLINK) fail("ELOOP");
  if (inode.type === DIRECTORY && (changes || flags & O_CREAT)) fail("EISDIR");
  if (inode.type !== DIRECTORY && inode.type !== FILE) fail("ENXIO", "A FIFO, socket or device cannot be opened.");
  // A mode that the guest gave a file does not bind what it already held open.
  if (isResumed && inode.mode !== undefined && !inode.isFixed) return inode;
  if (reads(flags)) view.guard.permitLook(inode, READ);
  if (changes) view.guard.permit(inode, WRITE);
  if (flags & O_TRUNC) resize(view, inode, 0);
  return inode;
}

function reads(flags: number): boolean {
  return (flags & O_ACCMODE) !== O_WRONLY;
}

function writes(flags: number): boolean {
  return (flags & O_ACCMODE) !== O_RDONLY;
}

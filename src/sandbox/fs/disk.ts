import { isUtf8 } from "node:buffer";
import { createHash, type Hash } from "node:crypto";
import fs from "node:fs";
import { posix } from "node:path";
import type { Read, SeenFile } from "../../protocol/changes.ts";
import { BLOCK_DEVICE, CHARACTER_DEVICE, DIRECTORY, FIFO, FILE, SOCKET, SYMLINK } from "../../protocol/file-calls.ts";
import type { ErrnoCode } from "../../protocol/file-errors.ts";
import { digestOf } from "../../util/digest.ts";
import { Errno, fail } from "./errno.ts";

export interface DiskEntry {
  name: string;
  type: number;
  /** Its name is not UTF-8. */
  isStray: boolean;
}

/** Whatever has taken a file's place since we looked, opening it neither follows it nor waits for it. */
const CAUTIOUSLY = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK | fs.constants.O_NOCTTY;
const PASSED_ON: ErrnoCode[] = ["EACCES", "ELOOP", "EMFILE", "ENAMETOOLONG", "ENOENT", "ENOTDIR", "EPERM"];
/** How long a folder that was found to be no link is taken to stay so. */
const TRUST_MS = 5;
const IF_THERE = { throwIfNoEntry: false };
const scratch = Buffer.allocUnsafeSlow(256 * 1024);

/** One run's read-only access to the workspace's real files. Its callers have resolved every link in a path. */
export class Disk {
  readonly root: string;
  readonly #seen = new Map<string, SeenFile>();
  readonly #reads = new Map<string, string>();
  readonly #listings = new Map<string, DiskEntry[]>();
  readonly #hashes = new Map<string, Hash>();
  readonly #trustedUntil = new Map<string, number>();
  /** The one real descriptor that outlasts a call, so that a stream does not reopen its file for each chunk. */
  #streaming: { path: string; fd: number } | undefined;

  constructor(root: string) {
    this.root = root;
  }

  stat(path: string): fs.Stats | undefined {
    return this.#at(path, (file) => fs.lstatSync(file, IF_THERE));
  }

  readlink(path: string): string {
    const target = this.#at(path, (file) => fs.readlinkSync(file, "buffer"));
    return isUtf8(target) ? target.toString() : fail("EILSEQ", `The target of the link '${path}' is not UTF-8.`);
  }

  /** A folder as this run first saw it. */
  list(path: string): DiskEntry[] {
    if (!this.#listings.has(path)) this.#listings.set(path, this.#readFolder(path));
    return this.#listings.get(path) as DiskEntry[];
  }

  #readFolder(path: string): DiskEntry[] {
    return this.#at(`${path}/`, (folder) => {
      const entries = fs.readdirSync(folder, { withFileTypes: true });
      if (!entries.some(({ name }) => name.includes("\ufffd"))) {
        return entries.map((entry) => ({ name: entry.name, type: typeOf(entry), isStray: false }));
      }
      return fs
        .readdirSync(folder, { withFileTypes: true, encoding: "buffer" })
        .map((entry) => ({ name: entry.name.toString(), type: typeOf(entry), isStray: !isUtf8(entry.name) }));
    });
  }

  /** A whole file, valid until the next call. `admit` hears its size before memory is taken. */
  read(path: string, admit: (size: number) => void, isInput = true): Buffer {
    return this.#withFile(path, (fd, { size, mode }) => {
      admit(size);
      const bytes = fill(fd, size <= scratch.length ? scratch.subarray(0, size) : Buffer.allocUnsafeSlow(size), 0);
      if (!isInput) return bytes;
      if (!this.#seen.has(path)) this.#see(path, mode, bytes.length, digestOf(bytes));
      this.record(path);
      return bytes;
    });
  }

  /** Part of a file, valid until the next call. It is for the caller to `record` the read. */
  readPart(path: string, length: number, position: number): Buffer {
    return this.#at(path, (file) => {
      if (this.#streaming?.path !== path) {
        this.close();
        this.#streaming = { path, fd: openFile(file).fd };
      }
      const into = length <= scratch.length ? scratch.subarray(0, length) : Buffer.allocUnsafeSlow(length);
      return fill(this.#streaming.fd, into, position);
    });
  }

  /** A file as this run first saw it. One of any size takes no memory. */
  seen(path: string): SeenFile {
    return (
      this.#seen.get(path) ??
      this.#withFile(path, (fd, { size, mode }) => {
        if (size <= scratch.length)
          return this.#see(path, mode, size, digestOf(fill(fd, scratch.subarray(0, size), 0)));
        return this.#see(path, mode, size, this.#hash(path, fd, size).digest("base64url"));
      })
    );
  }

  /** A hash that has taken in a file's first `size` bytes. A large one is read once in a run. */
  hashOfStart(path: string, size: number): Hash {
    return this.#hashes.get(`${size} ${path}`)?.copy() ?? this.#withFile(path, (fd) => this.#hash(path, fd, size));
  }

  #hash(path: string, fd: number, size: number): Hash {
    const hash = createHash("sha256");
    for (let at = 0; at < size; at += scratch.length) hash.update(fill(fd, scratch.subarray(0, size - at), at));
    if (size > scratch.length) this.#hashes.set(`${size} ${path}`, hash.copy());
    return hash;
  }

  /** Makes a file one of the run's inputs, as it was first seen. */
  record(path: string, seen = this.seen(path)): SeenFile {
    this.#reads.set(path, seen.digest);
    return seen;
  }

  wasRead(path: string): boolean {
    return this.#reads.has(path);
  }

  reads(): Read[] {
    return [...this.#reads];
  }

  close(): void {
    if (this.#streaming) fs.closeSync(this.#streaming.fd);
    this.#streaming = undefined;
  }

  #see(path: string, mode: number, size: number, digest: string): SeenFile {
    const seen: SeenFile = { type: "file", mode: mode & 0o7777, size, digest };
    this.#seen.set(path, seen);
    return seen;
  }

  #withFile<Result>(path: string, use: (fd: number, stats: fs.Stats) => Result): Result {
    return this.#at(path, (file) => {
      const { fd, stats } = openFile(file);
      try {
        return use(fd, stats);
      } finally {
        fs.closeSync(fd);
      }
    });
  }

  /** Every look at the disk goes through here, because the system's own errors name the host's paths. */
  #at<Result>(path: string, use: (file: string) => Result): Result {
    try {
      this.#confirmFolderOf(path);
      return use(`${this.root}/${path}`);
    } catch (thrown) {
      const { code, syscall } = thrown as NodeJS.ErrnoException;
      if (syscall === undefined && code !== "ERR_ACCESS_DENIED") throw thrown;
      throw new Errno(PASSED_ON.find((passed) => passed === code) ?? "EIO");
    }
  }

  /** `O_NOFOLLOW` covers only a path's last name, and another process may swap a folder for a link in mid-run. */
  #confirmFolderOf(path: string): void {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    if (folder === "" || folder === ".") return;
    const now = Date.now();
    if (now < (this.#trustedUntil.get(folder) ?? 0)) return;
    const real = posix.join(this.root, folder);
    if (fs.realpathSync.native(real) !== real) fail("ENOENT");
    this.#trustedUntil.set(folder, now + TRUST_MS);
  }
}

function openFile(file: string): { fd: number; stats: fs.Stats } {
  const fd = fs.openSync(file, CAUTIOUSLY);
  try {
    const stats = fs.fstatSync(fd);
    return stats.isFile() ? { fd, stats } : fail("ENXIO");
  } catch (thrown) {
    fs.closeSync(fd);
    throw thrown;
  }
}

/** Reads until `into` is full or the file ends, and gives the part that was filled. */
function fill(fd: number, into: Buffer, position: number): Buffer {
  for (let filled = 0; filled < into.length; ) {
    const count = fs.readSync(fd, into, filled, into.length - filled, position + filled);
    if (count === 0) return into.subarray(0, filled);
    filled += count;
  }
  return into;
}

export function typeOf(entry: fs.Dirent<string | Buffer>): number {
  if (entry.isFile()) return FILE;
  if (entry.isDirectory()) return DIRECTORY;
  if (entry.isSymbolicLink()) return SYMLINK;
  if (entry.isFIFO()) return FIFO;
  if (entry.isSocket()) return SOCKET;
  return entry.isBlockDevice() ? BLOCK_DEVICE : CHARACTER_DEVICE;
}

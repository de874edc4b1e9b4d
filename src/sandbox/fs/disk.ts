import type { Hash } from "node:crypto";
import type { Read, SeenFile } from "../../protocol/changes.ts";
import type { FileStats } from "../../protocol/volume.ts";
import { digestOf, newHash } from "../../util/digest.ts";
import type { DiskEntry, FileSource, SourceFile } from "./source.ts";

const scratch = Buffer.allocUnsafeSlow(256 * 1024);

/** One run's read-only access to the workspace's real files. Its callers have resolved every link in a path. */
export class Disk {
  readonly root: string;
  readonly isExact: boolean;
  readonly #source: FileSource;
  readonly #seen = new Map<string, SeenFile>();
  readonly #reads = new Map<string, string>();
  readonly #listings = new Map<string, DiskEntry[]>();
  readonly #hashes = new Map<string, Hash>();
  /** The one open file that outlasts a call, so that a stream does not reopen it for each chunk. */
  #streaming: { path: string; file: SourceFile } | undefined;

  constructor(source: FileSource) {
    this.root = source.root;
    this.isExact = source.isExact ?? false;
    this.#source = source;
  }

  stat(path: string): FileStats | undefined {
    return this.#source.stat(path);
  }

  readlink(path: string): string {
    return this.#source.readlink(path);
  }

  /** A folder as this run first saw it. */
  list(path: string): DiskEntry[] {
    if (!this.#listings.has(path)) this.#listings.set(path, this.#source.list(path));
    return this.#listings.get(path) as DiskEntry[];
  }

  /** A whole file, valid until the next call. `admit` hears its size before memory is taken. */
  read(path: string, admit: (size: number) => void, isInput = true): Buffer {
    using file = this.#source.open(path);
    const { size, mode } = file.stats;
    admit(size);
    const bytes = file.fill(roomFor(size), 0);
    if (!isInput) return bytes;
    if (!this.#seen.has(path)) this.#see(path, mode, bytes.length, digestOf(bytes));
    this.record(path);
    return bytes;
  }

  /** Part of a file, valid until the next call. It is for the caller to `record` the read. */
  readPart(path: string, length: number, position: number): Buffer {
    if (this.#streaming?.path !== path) {
      this.close();
      this.#streaming = { path, file: this.#source.open(path) };
    }
    return this.#streaming.file.fill(roomFor(length), position);
  }

  /** A file as this run first saw it. One of any size takes no memory. */
  seen(path: string): SeenFile {
    const seen = this.#seen.get(path);
    if (seen) return seen;
    using file = this.#source.open(path);
    const { size, mode } = file.stats;
    if (size <= scratch.length) return this.#see(path, mode, size, digestOf(file.fill(roomFor(size), 0)));
    return this.#see(path, mode, size, this.#hash(path, file, size).digest("base64url"));
  }

  /** A hash that has taken in a file's first `size` bytes. A large one is read once in a run. */
  hashOfStart(path: string, size: number): Hash {
    const known = this.#hashes.get(`${size} ${path}`);
    if (known) return known.copy();
    using file = this.#source.open(path);
    return this.#hash(path, file, size);
  }

  #hash(path: string, file: SourceFile, size: number): Hash {
    const hash = newHash();
    for (let at = 0; at < size; at += scratch.length) hash.update(file.fill(scratch.subarray(0, size - at), at));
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
    this.#streaming?.file[Symbol.dispose]();
    this.#streaming = undefined;
  }

  #see(path: string, mode: number, size: number, digest: string): SeenFile {
    const seen: SeenFile = { type: "file", mode: mode & 0o7777, size, digest };
    this.#seen.set(path, seen);
    return seen;
  }
}

function roomFor(size: number): Buffer {
  return size <= scratch.length ? scratch.subarray(0, size) : Buffer.allocUnsafeSlow(size);
}

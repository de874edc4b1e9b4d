import type { Stats } from "node:fs";
import { promisify } from "node:util";
import { CHUNK_BYTES } from "../ledger/bodies.ts";
import { newHash } from "../util/digest.ts";
import { pace } from "../util/pace.ts";
import { inSeconds } from "../workspace/times.ts";
import type { FileSystem } from "../workspace/types.ts";
import { errorCode } from "./faults.ts";
import { modeOf } from "./modes.ts";

/** The smallest hole that common filesystems make. */
const BLOCK_BYTES = 4096;
const ZEROS = Buffer.alloc(BLOCK_BYTES);
const FLUSHES_AT_ONCE = 128;

export function isSparse({ size, blocks }: Stats): boolean {
  return size - blocks * 512 >= BLOCK_BYTES;
}

/** A descriptor of one of the workspace's files or folders. */
export class OpenFile {
  readonly #fs: FileSystem;
  readonly #descriptor: number;
  readonly #close: (descriptor: number) => void;

  constructor(fs: FileSystem, descriptor: number, close = (each: number): void => fs.closeSync(each)) {
    this.#close = close;
    this.#fs = fs;
    this.#descriptor = descriptor;
  }

  stat(): Stats {
    return this.#fs.fstatSync(this.#descriptor);
  }

  /** Gives the mode that the file really has, since not every filesystem keeps one. */
  setMode(mode: number): number {
    if (modeOf(this.stat()) === mode) return mode;
    this.#fs.fchmodSync(this.#descriptor, mode);
    return modeOf(this.stat());
  }

  setTime(mtimeMs: number): void {
    this.#fs.futimesSync(this.#descriptor, new Date(), inSeconds(mtimeMs));
  }

  /** The bytes from `start` on, a chunk at a time, so that no file is too large. */
  *chunks(start = 0): Generator<Buffer> {
    for (let at = start, { size } = this.stat(); at < size; ) {
      const chunk = this.read(at, Math.min(size - at, CHUNK_BYTES));
      if (chunk.length === 0) return;
      at += chunk.length;
      yield chunk;
    }
  }

  async digest(start = 0): Promise<string> {
    const hash = newHash();
    for (const chunk of this.chunks(start)) {
      hash.update(chunk);
      await pace();
    }
    return hash.digest("base64url");
  }

  /** Makes the file `size` bytes long, with `chunks` from `start` on. What is already right is not written again. */
  async overwrite(start: number, chunks: Iterable<Uint8Array>, size: number): Promise<void> {
    const length = this.stat().size;
    if (length > size) await this.#truncate(size, length);
    let at = start;
    for (const chunk of chunks) {
      if (at >= length || !this.read(at, chunk.length).equals(chunk)) await this.#write(chunk, at);
      at += chunk.length;
      await pace();
    }
  }

  /** The same, with a hole for each block of zeros. Node cannot punch one, so the file is cut back to `start` first. */
  async overwriteWithHoles(start: number, chunks: Iterable<Uint8Array>, size: number): Promise<void> {
    await this.#truncate(start, this.stat().size);
    let at = start;
    for (const chunk of chunks) {
      for (let offset = 0; offset < chunk.length; ) {
        const block = chunk.subarray(offset, offset + BLOCK_BYTES - ((at + offset) % BLOCK_BYTES));
        if (ZEROS.compare(block, 0, block.length, 0, block.length) !== 0) await this.#write(block, at + offset);
        offset += block.length;
      }
      at += chunk.length;
      await pace();
    }
    await this.#truncate(size, 0);
  }

  /** For a file opened with `O_APPEND`. What another process appends meanwhile is not written over. */
  async append(chunks: Iterable<Uint8Array>): Promise<void> {
    for (const chunk of chunks) {
      await this.#write(chunk, null);
      await pace();
    }
  }

  /** Makes the file survive a power cut. */
  flush(): Promise<void> {
    return new Promise((resolve, reject) => {
      // Some filesystems cannot flush a folder, and say so with EINVAL.
      this.#fs.fsync(this.#descriptor, (error) => (error && errorCode(error) !== "EINVAL" ? reject(error) : resolve()));
    });
  }

  [Symbol.dispose](): void {
    this.#close(this.#descriptor);
  }

  read(at: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, this.#fs.readSync(this.#descriptor, bytes, 0, length, at));
  }

  /** A small write is faster at once. In a run of large ones the kernel makes the writer wait for the disk. */
  async #write(bytes: Uint8Array, at: number | null): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      const call = [this.#descriptor, bytes, done, bytes.length - done, at === null ? null : at + done] as const;
      done +=
        bytes.length < CHUNK_BYTES / 4
          ? this.#fs.writeSync(...call)
          : await new Promise<number>((resolve, reject) => {
              this.#fs.write(...call, (error, written) => (error ? reject(error) : resolve(written)));
            });
    }
  }

  /** Freeing many blocks waits for the disk. */
  async #truncate(size: number, length: number): Promise<void> {
    if (length - size > CHUNK_BYTES) await promisify(this.#fs.ftruncate)(this.#descriptor, size);
    else this.#fs.ftruncateSync(this.#descriptor, size);
  }
}

/** Flushes open files many at a time, which a filesystem serves with far fewer waits than one by one. */
export class Flusher {
  readonly #files: OpenFile[] = [];

  /** Takes over the file, which stays open until the next call of `flush` or `makeRoom`. */
  add(file: OpenFile): OpenFile {
    this.#files.push(file);
    return file;
  }

  async makeRoom(): Promise<void> {
    if (this.#files.length >= FLUSHES_AT_ONCE) await this.flush();
  }

  async flush(): Promise<void> {
    const results = await Promise.allSettled(this.#files.map((file) => file.flush()));
    this[Symbol.dispose]();
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  [Symbol.dispose](): void {
    for (const file of this.#files.splice(0)) file[Symbol.dispose]();
  }
}

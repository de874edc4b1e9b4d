import { EventEmitter } from "node:events";
import fs from "node:fs";
import { load } from "../kernel.ts";
import { promised } from "./async.ts";
import { buffers, type FsOptions, fstat, readFile } from "./common.ts";
import * as descriptors from "./descriptors.ts";
import { fchmod, fchown, futimes } from "./metadata.ts";

const bare = <Result extends object>(result: Result): Result => Object.setPrototypeOf(result, null);

export class FileHandle extends EventEmitter {
  #fd: number;
  /** A promise for each stream or `writeFile` that is using it. `close` waits for them. */
  readonly #users = new Set<Promise<void>>();
  #closing: Promise<void> | undefined;

  constructor(fd: number) {
    super();
    this.#fd = fd;
  }

  /** Keeps a handle open until the returned function is called. */
  static hold(handle: FileHandle): () => void {
    const { promise, resolve } = Promise.withResolvers<void>();
    handle.#users.add(promise);
    return () => {
      handle.#users.delete(promise);
      resolve();
    };
  }

  get fd(): number {
    return this.#fd;
  }

  async read(...args: unknown[]): Promise<{ bytesRead: number; buffer: unknown }> {
    const [buffer, ...range] = descriptors.withBuffer(args);
    return bare({ bytesRead: await this.#use("read", (fd) => descriptors.read(fd, buffer, ...range)), buffer });
  }

  async write(buffer: unknown, ...rest: unknown[]): Promise<{ bytesWritten: number; buffer: unknown }> {
    return bare({ bytesWritten: await this.#use("write", (fd) => descriptors.write(fd, buffer, ...rest)), buffer });
  }

  async readv(buffers: unknown, position?: unknown): Promise<{ bytesRead: number; buffers: unknown }> {
    return bare({ bytesRead: await this.#use("readv", (fd) => descriptors.readv(fd, buffers, position)), buffers });
  }

  async writev(buffers: unknown, position?: unknown): Promise<{ bytesWritten: number; buffers: unknown }> {
    return bare({
      bytesWritten: await this.#use("writev", (fd) => descriptors.writev(fd, buffers, position)),
      buffers,
    });
  }

  readFile(options?: FsOptions): Promise<unknown> {
    return this.#use("readFile", (fd) => readFile(fd, options), options?.signal);
  }

  async writeFile(data: string, options?: fs.WriteFileOptions): Promise<void> {
    const fd = this.#openFd("writeFile");
    await fs.promises.writeFile(fd as never, data, options).finally(FileHandle.hold(this));
  }

  appendFile(data: string, options?: fs.WriteFileOptions): Promise<void> {
    return this.writeFile(data, options);
  }

  stat(options?: FsOptions): Promise<unknown> {
    return this.#use("fstat", (fd) => fstat(fd, options));
  }

  truncate(length?: unknown): Promise<void> {
    return this.#use("ftruncate", (fd) => descriptors.ftruncate(fd, length));
  }

  chmod(mode: unknown): Promise<void> {
    return this.#use("fchmod", (fd) => fchmod(fd, mode));
  }

  chown(uid: unknown, gid: unknown): Promise<void> {
    return this.#use("fchown", (fd) => fchown(fd, uid, gid));
  }

  utimes(atime: unknown, mtime: unknown): Promise<void> {
    return this.#use("futimes", (fd) => futimes(fd, atime, mtime));
  }

  sync(): Promise<void> {
    return this.#use("fsync", descriptors.fsync);
  }

  datasync(): Promise<void> {
    return this.#use("fdatasync", descriptors.fdatasync);
  }

  createReadStream(options?: FsOptions): fs.ReadStream {
    return fs.createReadStream("", { ...options, fd: this } as object);
  }

  createWriteStream(options?: FsOptions): fs.WriteStream {
    return fs.createWriteStream("", { ...options, fd: this } as object);
  }

  readLines(options?: FsOptions): AsyncIterable<string> {
    const { createInterface } = load<typeof import("node:readline")>("node/readline");
    return createInterface({ input: this.createReadStream(options), crlfDelay: Infinity });
  }

  readableWebStream({ autoClose = false } = {}): ReadableStream<Uint8Array> {
    const finish = (): Promise<void> | undefined => (autoClose ? this.close() : undefined);
    return new ReadableStream({
      pull: async (controller) => {
        const chunk = buffers().alloc(64 * 1024);
        const { bytesRead } = await this.read(chunk);
        if (bytesRead > 0) return controller.enqueue(new Uint8Array(chunk.subarray(0, bytesRead)));
        await finish();
        controller.close();
      },
      cancel: finish,
    });
  }

  // A property, so that it can be passed on by itself, as in `.finally(handle.close)`.
  close = async (): Promise<void> => {
    if (this.#fd === -1) return;
    if (!this.#closing) {
      this.#closing = this.#closeWhenUnused();
      this.emit("close");
    }
    await this.#closing;
  };

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #closeWhenUnused(): Promise<void> {
    while (this.#users.size > 0) await Promise.all(this.#users);
    const closing = this.#use("close", descriptors.close);
    this.#fd = -1;
    await closing;
  }

  #use<Result>(syscall: string, work: (fd: number) => Result, signal?: AbortSignal): Promise<Result> {
    return promised(() => work(this.#openFd(syscall)), signal);
  }

  #openFd(syscall: string): number {
    if (this.#fd === -1) throw Object.assign(new Error("file closed"), { code: "EBADF", syscall });
    return this.#fd;
  }
}

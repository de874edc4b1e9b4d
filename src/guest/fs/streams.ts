import { errorMonitor } from "node:events";
import fs from "node:fs";
import { finished, Readable, Writable } from "node:stream";
import { nextTick } from "../kernel/loop.ts";
import { load } from "../kernel.ts";
import { checkFunction, checkInteger, errors } from "../node/shared/checks.ts";
import type { Done } from "../node/shared/types.ts";
import { buffers, type FsOptions, fdOf, optionsOf, pathOf } from "./common.ts";
import type { FileHandle } from "./handle.ts";

/** Plain functions, not classes: graceful-fs and its like call them on objects of their own. */

interface FileStream {
  fd: number | null;
  open(): void;
  path?: string | Buffer;
  flags?: string | number;
  mode?: number;
  start: number | undefined;
  pos: number | undefined;
  [ACCESS]: {
    fs: typeof fs;
    handle: FileHandle | undefined;
    releaseHandle?: () => void;
    flush: boolean;
    afterIo?: Done[];
  };
}
type FileReader = Readable & FileStream & { end: number; bytesRead: number };
type FileWriter = Writable & FileStream & { bytesWritten: number };
type Either = (Readable | Writable) & FileStream;

const ACCESS = Symbol("access");

export function ReadStream(this: FileReader | undefined, path: unknown, given?: unknown): FileReader {
  const stream: FileReader = this instanceof ReadStream ? this : Object.create(ReadStream.prototype);
  const options = setUp(stream, path, { highWaterMark: 64 * 1024, flags: "r", ...definedIn(given) });
  stream.end = options.end === undefined || options.end === Infinity ? Infinity : checkInteger(options.end, "end");
  stream.bytesRead = 0;
  if ((stream.start ?? 0) > stream.end)
    throw errors().outOfRange("start", `<= "end" (here: ${stream.end})`, stream.start);
  Reflect.apply(Readable, stream, [options]);
  tieToHandle(stream);
  return stream;
}

export function WriteStream(this: FileWriter | undefined, path: unknown, given?: unknown): FileWriter {
  const stream: FileWriter = this instanceof WriteStream ? this : Object.create(WriteStream.prototype);
  const options = setUp(stream, path, { flags: "w", ...definedIn(given), decodeStrings: true });
  stream.bytesWritten = 0;
  Reflect.apply(Writable, stream, [options]);
  tieToHandle(stream);
  if (options.encoding) stream.setDefaultEncoding(options.encoding as BufferEncoding);
  return stream;
}

function definedIn(given: unknown): FsOptions {
  const options = optionsOf(given);
  const defined: FsOptions = {};
  // Inherited options count too.
  for (const name in options) if (options[name] !== undefined) defined[name] = options[name];
  return defined;
}

function checkOperations({ fs: given, fd, autoClose }: FsOptions, reads: boolean): void {
  const operations = given as Record<string, unknown>;
  const writes = ["write", "writev"].filter((name) => operations[name]);
  const needed = [
    ...(fd === undefined || fd === null ? ["open"] : []),
    ...(reads ? ["read"] : writes.length > 0 ? writes : ["write"]),
    ...(autoClose === false ? [] : ["close"]),
  ];
  for (const name of needed) checkFunction(operations[name], `options.fs.${name}`);
}

/** A handle's own methods do the work, as a script may have replaced them. */
function operationsOf(handle: FileHandle): typeof fs {
  const operation =
    (name: "read" | "write" | "writev") =>
    (_fd: number, ...args: unknown[]): void => {
      const done = args.pop() as (error: unknown, count?: number) => void;
      (Reflect.apply(handle[name], handle, args) as Promise<Record<string, number>>).then(
        ({ bytesRead, bytesWritten }) => nextTick(() => done(null, bytesRead ?? bytesWritten)),
        (error) => nextTick(() => done(error)),
      );
    };
  return { read: operation("read"), write: operation("write"), writev: operation("writev") } as never;
}

/** Packages such as graceful-fs replace `open`, and tell of its end by an event. */
function openAsPatched(stream: Either, done: Done): void {
  const { emit } = stream;
  stream.emit = ((event: string, ...args: unknown[]): boolean => {
    if (event === "open" || event === "error") {
      stream.emit = emit;
      done(event === "error" ? (args[0] as Error) : undefined);
    }
    return event === "error" || Reflect.apply(emit, stream, [event, ...args]);
  }) as never;
  stream.open();
}

function open(this: Either): void {
  load("node/shared/warnings").warn(`${this.constructor.name}.prototype.open() is deprecated`, "DEP0135");
}

/** Closing the stream's `FileHandle` ends the stream, and waits for the writes that the stream has buffered. */
function tieToHandle(stream: Either): void {
  const { handle } = stream[ACCESS];
  // A signal that was aborted already has destroyed it.
  if (!handle || stream.destroyed) return;
  const { FileHandle } = load("fs/handle");
  if (handle instanceof FileHandle) stream[ACCESS].releaseHandle = FileHandle.hold(handle);
  handle.once("close", () => {
    const isWriting = stream instanceof WriteStream && !(stream as FileWriter).writableFinished && !stream.errored;
    if (isWriting) close.call(stream.once(errorMonitor, () => stream.destroy()) as FileWriter);
    else stream.destroy();
  });
}

function setUp(stream: Either, path: unknown, options: FsOptions): FsOptions {
  const handle = typeof options.fd === "object" && options.fd ? (options.fd as FileHandle) : undefined;
  if (handle && options.fs)
    throw errors().coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "The FileHandle with fs method is not implemented");
  if (options.fs) checkOperations(options, stream instanceof ReadStream);
  stream[ACCESS] = {
    fs: handle ? operationsOf(handle) : ((options.fs as typeof fs) ?? fs),
    handle,
    flush: options.flush === true,
  };
  stream.fd = options.fd === undefined || options.fd === null ? null : fdOf(handle?.fd ?? options.fd);
  if (stream.fd === null) {
    stream.path = path instanceof Uint8Array ? (path as Buffer) : pathOf(path);
    stream.flags = options.flags as string;
    stream.mode = (options.mode as number) ?? 0o666;
  }
  stream.start = options.start === undefined ? undefined : checkInteger(options.start, "start");
  stream.pos = stream.start;
  return { ...options, autoDestroy: options.autoClose ?? true };
}

function inherit(Stream: { prototype: object }, Base: { prototype: object }, own: object): void {
  const state = Base === Readable ? "_readableState" : "_writableState";
  const shared = {
    open,
    _construct(this: Either, done: Done): void {
      if (this.fd !== null) done();
      else if (this.open !== open) openAsPatched(this, done);
      else {
        this[ACCESS].fs.open(this.path as string, this.flags, this.mode, (error, fd) => {
          if (error) return done(error);
          this.fd = fd;
          done();
          this.emit("open", fd);
          this.emit("ready");
        });
      }
    },
    _destroy(this: Either, error: Error | null, done: Done): void {
      const { fd, [ACCESS]: access } = this;
      if (access.afterIo)
        return void access.afterIo.push((failure) => shared._destroy.call(this, error ?? failure ?? null, done));
      const closed: Done = (closing) => done(closing ?? error);
      access.releaseHandle?.();
      if (fd === null) done(error);
      else if (access.handle) access.handle.close().then(() => closed(), closed);
      else if (access.flush)
        access.fs.fsync(fd, (flushing) => access.fs.close(fd, (closing) => closed(flushing ?? closing)));
      else access.fs.close(fd, closed);
      this.fd = null;
    },
    get autoClose(): boolean {
      if (!(state in this)) throw errors().coded(TypeError, "ERR_INVALID_THIS", 'Value of "this" must be a stream');
      return Reflect.get(this, state).autoDestroy;
    },
    set autoClose(value: boolean) {
      Reflect.get(this, state).autoDestroy = value;
    },
    get pending(): boolean {
      return (this as unknown as Either).fd === null;
    },
  };
  Object.setPrototypeOf(Stream, Base);
  Object.setPrototypeOf(Stream.prototype, Base.prototype);
  for (const members of [shared, own])
    Object.defineProperties(Stream.prototype, Object.getOwnPropertyDescriptors(members));
}

/** The file is not closed under a read or a write. Call the result when that has ended. */
function beginIo({ [ACCESS]: access }: Either): Done {
  const waiting: Done[] = [];
  access.afterIo = waiting;
  return (error) => {
    access.afterIo = undefined;
    for (const next of waiting) next(error);
  };
}

inherit(ReadStream, Readable, {
  _read(this: FileReader, wanted: number): void {
    const size = Math.min(wanted, this.end + 1 - (this.pos ?? this.bytesRead));
    if (size <= 0) {
      this.push(null);
      return;
    }
    const chunk = buffers().allocUnsafeSlow(size);
    const endIo = beginIo(this);
    this[ACCESS].fs.read(this.fd as number, chunk, 0, size, this.pos ?? null, (error, count) => {
      endIo(error);
      if (this.destroyed) return;
      if (error) return void (Reflect.get(this, "autoClose") ? this.destroy(error) : this.emit("error", error));
      this.bytesRead += count;
      if (this.pos !== undefined) this.pos += count;
      // A short chunk is copied, so that it does not keep the whole buffer alive.
      this.push(count === 0 ? null : count === size ? chunk : buffers().from(chunk.subarray(0, count)));
    });
  },
  close(this: FileReader, callback?: unknown): void {
    if (typeof callback === "function") finished(this, callback as Done);
    this.destroy();
  },
});

function close(this: FileWriter, callback?: unknown): void {
  if (typeof callback === "function") {
    if (this.closed) return void nextTick(callback as Done);
    this.once("close", callback as Done);
  }
  this.once("finish", () => this.destroy());
  this.end();
}

/** Writes all of `chunks`, in as many calls as that takes. */
function write(stream: FileWriter, chunks: Buffer[], done: Done): void {
  const endIo = beginIo(stream);
  const written = (error: Error | null, count = 0): void => {
    if (stream.destroyed) {
      const failure =
        error ?? errors().coded(Error, "ERR_STREAM_DESTROYED", "Cannot call write after a stream was destroyed");
      done(failure);
      endIo(failure);
      return;
    }
    endIo();
    stream.bytesWritten += count;
    if (stream.pos !== undefined) stream.pos += count;
    const isShort = !error && count < chunks.reduce((size, { length }) => size + length, 0);
    if (!isShort) done(error);
    else if (count === 0) done(new Error("write failed"));
    else write(stream, [buffers().concat(chunks).subarray(count)], done);
  };
  const { fs: operations } = stream[ACCESS];
  const fd = stream.fd as number;
  // The usual `writev` would leave the isolate once for each chunk.
  if (!operations.write || (chunks.length > 1 && operations !== fs && Boolean(operations.writev))) {
    operations.writev(fd, chunks, stream.pos as number, written);
  } else {
    const whole = chunks.length === 1 ? (chunks[0] as Buffer) : buffers().concat(chunks);
    operations.write(fd, whole, 0, whole.length, stream.pos, written);
  }
}

inherit(WriteStream, Writable, {
  _write(this: FileWriter, chunk: Buffer, _encoding: unknown, done: Done): void {
    write(this, [chunk], done);
  },
  _writev(this: FileWriter, writes: { chunk: Buffer }[], done: Done): void {
    write(
      this,
      writes.map(({ chunk }) => chunk),
      done,
    );
  },
  close,
  destroySoon: close,
});

import { Buffer } from "node:buffer";
import { finished, Transform } from "node:stream";
import { ZLIB_ENGINES, type ZlibEngine } from "../../../protocol/codec-calls.ts";
import { defer, nextTick } from "../../kernel/loop.ts";
import { errors } from "../shared/checks.ts";
import { Engine, type EngineOptions, setting } from "./engine.ts";

type TransformDone = (error?: unknown) => void;

interface ZlibJob {
  name: ZlibEngine;
  options: EngineOptions;
  engine: Engine;
  /** Goes on with output that the reader had no room for. */
  resume?: () => void;
  /** What `_handle.writeSync` had no room for. */
  unclaimed: Buffer;
}

const WORK = Symbol("work");
/** The mode of each empty chunk that `flush` writes, so that it keeps its place among the data. */
const flushModes = new WeakMap<Buffer, number>();
/** What must happen between such a chunk and the next, which the stream writes before it calls anyone back. */
const afterFlush = new WeakMap<Buffer, () => void>();
const SYNC_FLUSH = 2;

type ZlibStream = Transform & {
  [WORK]: ZlibJob;
  _handle: object | null;
  _level: number;
  _strategy: number;
  _writeState: number[];
  close(done?: TransformDone): void;
};

/** Pushes one piece of output a turn, for as long as the reader has room. */
function pump(stream: ZlibStream, outputs: Iterator<Buffer, undefined>, done: TransformDone): void {
  const work = stream[WORK];
  let output: Buffer | undefined;
  try {
    output = stream.destroyed ? undefined : outputs.next().value;
  } catch (error) {
    done(error);
    return;
  }
  if (!output) {
    if (work.engine.isPastEnd && work.options.rejectGarbageAfterEnd) {
      const message = "Trailing junk found after the end of the compressed stream";
      done(errors().coded(TypeError, "ERR_TRAILING_JUNK_AFTER_STREAM_END", message));
      return;
    }
    if (work.engine.isPastEnd) stream.push(null);
    done();
    return;
  }
  const size = work.engine.chunkSize;
  const pushFrom = (start: number): void => {
    for (let at = start; at < output.length && !stream.destroyed; at += size) {
      if (stream.push(output.subarray(at, at + size))) continue;
      work.resume = () => pushFrom(at + size);
      return;
    }
    defer(() => pump(stream, outputs, done));
  };
  pushFrom(0);
}

const methods: ThisType<ZlibStream> & Record<string, unknown> = {
  _transform(chunk: Buffer, _encoding: string, done: TransformDone): void {
    const { engine } = this[WORK];
    const isLast = this.writableEnded && this.writableLength === chunk.length;
    const mode = isLast ? engine.finish : (flushModes.get(chunk) ?? engine.flush);
    const written: TransformDone = (error) => {
      if (!error && !this.destroyed) afterFlush.get(chunk)?.();
      done(error);
    };
    defer(() => pump(this, engine.isPastEnd ? [].values() : engine.run(chunk, mode), written));
  },
  _flush(done: TransformDone): void {
    this._transform(Buffer.alloc(0), "binary", done);
  },
  _read(size: number): void {
    const { resume } = this[WORK];
    this[WORK].resume = undefined;
    if (resume) resume();
    else Transform.prototype._read.call(this, size);
  },
  _destroy(error: unknown, done: TransformDone): void {
    this[WORK].engine.close();
    this._handle = null;
    done(error);
  },
  flush(mode?: number | TransformDone, done?: TransformDone): void {
    const marker = Buffer.alloc(0);
    const callback = typeof mode === "function" ? mode : done;
    flushModes.set(marker, typeof mode === "number" ? mode : this[WORK].engine.flushAll);
    if (!this.writableEnded) this.write(marker, callback);
    else if (callback) finished(this, () => callback());
  },
  close(done?: TransformDone): void {
    if (done) finished(this, done);
    this.destroy();
  },
  reset(): void {
    const work = this[WORK];
    work.engine.close();
    work.engine = new Engine(work.name, work.options, false);
  },
  params(givenLevel: unknown, givenStrategy: unknown, done?: () => void): void {
    const level = setting(givenLevel, "level", -1, 9) ?? this._level;
    const strategy = setting(givenStrategy, "strategy", 0, 4) ?? this._strategy;
    if (level === this._level && strategy === this._strategy) {
      if (done) nextTick(done);
      return;
    }
    const marker = Buffer.alloc(0);
    flushModes.set(marker, SYNC_FLUSH);
    afterFlush.set(marker, () => {
      const work = this[WORK];
      work.engine.tune(level, strategy);
      work.options = { ...work.options, level, strategy };
      Object.assign(this, { _level: level, _strategy: strategy });
    });
    this.write(marker, () => done?.());
  },
  /** Private to Node, but it is how the tar package compresses. */
  _processChunk(chunk: Buffer, mode: number): Buffer {
    return Buffer.concat([Buffer.alloc(0), ...this[WORK].engine.run(chunk, mode)]);
  },
};

/** Private to Node too, and how pngjs inflates. */
function lowLevel(stream: ZlibStream): object {
  const work = stream[WORK];
  const writeSync = (
    mode: number,
    input: Buffer,
    at: number,
    size: number,
    out: Buffer,
    to: number,
    room: number,
  ): void => {
    if (work.unclaimed.length === 0)
      work.unclaimed = Buffer.concat([...work.engine.run(input.subarray(at, at + size), mode)]);
    const copied = work.unclaimed.copy(out, to, 0, room);
    work.unclaimed = work.unclaimed.subarray(copied);
    stream._writeState[0] = room - copied;
  };
  const _chunkSize = work.engine.chunkSize;
  const _handle = { writeSync, close: () => work.engine.close() };
  const buffering = { _chunkSize, _outBuffer: Buffer.alloc(_chunkSize), _outOffset: 0, _writeState: [0, 0] };
  const { level, strategy } = work.options;
  const tuning = { _level: level === 0 ? 0 : level || -1, _strategy: strategy || 0 };
  return { _handle, ...tuning, _finishFlushFlag: work.engine.finish, ...buffering };
}

/** A function and not a class, because packages extend these with `Inflate.call(this)`. */
function streamClass(name: ZlibEngine): (options?: EngineOptions) => ZlibStream {
  function Stream(this: ZlibStream | undefined, given?: EngineOptions): ZlibStream {
    const stream: ZlibStream = this instanceof Stream ? (this as ZlibStream) : Object.create(Stream.prototype);
    const options = given ?? {};
    // To a Transform, `flush` is a function.
    Reflect.apply(Transform, stream, [
      { ...options, flush: undefined, encoding: null, objectMode: false, writableObjectMode: false },
    ]);
    stream[WORK] = { name, options, engine: new Engine(name, options, false), unclaimed: Buffer.alloc(0) };
    return Object.assign(stream, lowLevel(stream));
  }
  Object.assign(Object.setPrototypeOf(Stream.prototype, Transform.prototype), methods);
  Object.defineProperty(Stream.prototype, "_closed", {
    get(this: ZlibStream): boolean {
      return !this._handle;
    },
  });
  Object.defineProperty(Stream.prototype, "bytesWritten", {
    get(this: ZlibStream): number {
      return this[WORK].engine.bytesRead;
    },
  });
  return Object.defineProperty(Stream, "name", { value: name });
}

/** The closed stream that the option `info` gives beside the output. */
export function spent(name: ZlibEngine, options: EngineOptions, engine: Engine): unknown {
  const stream = classes.get(name)?.(options).destroy();
  if (stream) stream[WORK].engine = engine;
  return stream;
}

export const classes = new Map(ZLIB_ENGINES.map((name) => [name, streamClass(name)]));

import { Duplex, type DuplexOptions, finished, Readable, Writable } from "node:stream";
import {
  type QueuingStrategy,
  type ReadableByteStreamController,
  ReadableStream,
  type UnderlyingSource,
  WritableStream,
} from "node:stream/web";
import { checkObject, checkOneOf, errors } from "../shared/checks.ts";
import type { Done } from "../shared/types.ts";

/** `toWeb` and `fromWeb` of Node's streams. */

interface ToWebOptions {
  type?: "bytes";
  /** What `Duplex.toWeb` calls `type`. */
  readableType?: "bytes";
  strategy?: QueuingStrategy;
}

export function toWebReadable(stream: Readable, options: ToWebOptions = {}): ReadableStream {
  checkObject(options, "options");
  const { type } = options;
  checkOneOf(type, "options.type", ["bytes", undefined]);
  const { readableHighWaterMark: highWaterMark, readableObjectMode } = stream;
  // A byte stream takes a chunk's memory away from whatever shares it.
  const copies = type === "bytes" || !readableObjectMode;
  let isCancelled = false;
  const source: UnderlyingSource = {
    start(controller) {
      stream.pause().on("data", (chunk: unknown) => {
        // A destroyed stream still gives what it had buffered.
        if (isCancelled) return;
        controller.enqueue(copies && chunk instanceof Uint8Array ? new Uint8Array(chunk) : chunk);
        if ((controller.desiredSize ?? 0) <= 0) stream.pause();
      });
      finished(stream, { writable: false }, (error) => {
        if (isCancelled) return;
        if (error?.code === "ERR_STREAM_PREMATURE_CLOSE") return controller.error(errors().aborted({ reason: error }));
        if (error) return controller.error(error);
        controller.close();
        // A read into the reader's own buffer ends only when it is answered.
        (controller as Partial<ReadableByteStreamController>).byobRequest?.respond(0);
      });
    },
    pull: () => void stream.resume(),
    cancel(reason) {
      isCancelled = true;
      stream.destroy(reason || (stream.readableEnded ? undefined : errors().aborted()));
    },
  };
  if (type === "bytes") return new ReadableStream({ ...source, type } as never, { highWaterMark });
  const size = readableObjectMode ? undefined : (chunk: Uint8Array | string): number => chunk.length;
  return new ReadableStream(source, options.strategy ?? { highWaterMark, size });
}

export function toWebWritable(stream: Writable): WritableStream {
  const settled = (start: (done: Done) => void): Promise<void> =>
    new Promise((resolve, reject) => start((error) => (error ? reject(error) : resolve())));
  return new WritableStream({
    start: (controller) => void finished(stream, { readable: false }, (error) => error && controller.error(error)),
    write: (chunk) =>
      settled((done) => stream.write(chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : chunk, done)),
    close: () => settled((done) => stream.end(done)),
    abort: (reason) => void stream.destroy(reason),
  });
}

export function toWebDuplex(
  stream: Duplex,
  options?: ToWebOptions,
): { readable: ReadableStream; writable: WritableStream } {
  const type = options?.readableType ?? options?.type;
  return { readable: toWebReadable(stream, { type }), writable: toWebWritable(stream) };
}

function reading(source: ReadableStream): DuplexOptions {
  const reader = source.getReader();
  return {
    read() {
      reader.read().then(
        ({ done, value }) => this.push(done ? null : value),
        (error) => this.destroy(error),
      );
    },
    destroy: (error, done) => void reader.cancel(error).then(() => done(error), done),
  };
}

function writing(sink: WritableStream): DuplexOptions {
  const writer = sink.getWriter();
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= writer.close();
    return closing;
  };
  return {
    write: (chunk, _encoding, done) => void writer.write(chunk).then(() => done(), done),
    final: (done) => void close().then(() => done(), done),
    // Without an error, what the sink has been given is kept.
    destroy: (error, done) => void (error ? writer.abort(error) : close()).then(() => done(error), done),
  };
}

export function fromWebReadable(source: ReadableStream, options?: object): Readable {
  return new Readable({ ...options, ...(reading(source) as object) });
}

export function fromWebWritable(sink: WritableStream, options?: object): Writable {
  return new Writable({ ...options, ...(writing(sink) as object) });
}

export function fromWebDuplex(pair: { readable: ReadableStream; writable: WritableStream }, options?: object): Duplex {
  const [from, to] = [reading(pair.readable), writing(pair.writable)];
  return new Duplex({
    ...options,
    ...from,
    ...to,
    destroy(error, done) {
      from.destroy?.call(this, error, () => to.destroy?.call(this, error, done));
    },
  });
}

import { Duplex, type DuplexOptions, finished, Readable, Writable } from "node:stream";
import { ReadableStream, WritableStream } from "node:stream/web";
import type { Done } from "../shared/types.ts";

/** `toWeb` and `fromWeb` of Node's streams. */

export function toWebReadable(stream: Readable): ReadableStream {
  let cancelled = false;
  return new ReadableStream({
    start(controller) {
      stream.pause().on("data", (chunk: unknown) => {
        controller.enqueue(chunk instanceof Uint8Array && !stream.readableObjectMode ? new Uint8Array(chunk) : chunk);
        if ((controller.desiredSize ?? 0) <= 0) stream.pause();
      });
      finished(stream, { writable: false }, (error) => {
        if (error) controller.error(error);
        else if (!cancelled) controller.close();
      });
    },
    pull: () => void stream.resume(),
    cancel(reason) {
      cancelled = true;
      stream.destroy(reason);
    },
  });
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

export function toWebDuplex(stream: Duplex): { readable: ReadableStream; writable: WritableStream } {
  return { readable: toWebReadable(stream), writable: toWebWritable(stream) };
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
  return {
    write: (chunk, _encoding, done) => void writer.write(chunk).then(() => done(), done),
    final: (done) => void writer.close().then(() => done(), done),
    destroy: (error, done) => void writer.abort(error).then(() => done(error), done),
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

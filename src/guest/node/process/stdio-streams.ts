import { Buffer } from "node:buffer";
import { Readable, Writable, type WritableOptions } from "node:stream";
import { host, load } from "../../kernel.ts";
import { tight } from "../shared/bytes.ts";
import { Feed } from "./feed.ts";

export function write(output: object, ...args: unknown[]): boolean {
  // To ask for its state makes an output a stream.
  Reflect.get(output, "_writableState");
  return Reflect.apply(Writable.prototype.write, output, args);
}

export function makeWritable(target: object, fd: 1 | 2): void {
  const stream = Object.setPrototypeOf(target, Writable.prototype) as Writable & { _undestroy(): void };
  const options: WritableOptions = {
    decodeStrings: false,
    write(chunk: string | Buffer, encoding, done) {
      const isText = typeof chunk === "string";
      const isTaken = host(
        "run",
        "write",
        fd,
        isText && encoding === "utf8" ? chunk : tight(isText ? Buffer.from(chunk, encoding) : chunk),
      );
      done(isTaken ? undefined : load("node/process/signals").callFailed("write", "EPIPE", 32));
    },
    // As in Node, standard output cannot be closed.
    destroy(error, done) {
      done(error);
      stream._undestroy();
    },
  };
  Reflect.apply(Writable, stream, [options]);
}

/** As in Node, it keeps the process alive only while it is being read. */
export function openStdin(): Readable {
  const stream = new Readable({
    read: () => feed.start(),
    destroy(error, done) {
      feed.stop();
      done(error);
    },
  });
  const feed = new Feed(0, stream);
  let isReferenced = true;
  const hold = (keepsAlive: boolean): Readable => {
    isReferenced = keepsAlive;
    feed.ref(keepsAlive);
    return stream;
  };
  stream.on("pause", () => feed.ref(false)).on("resume", () => feed.ref(isReferenced));
  return Object.assign(stream, { fd: 0, ref: () => hold(true), unref: () => hold(false) });
}

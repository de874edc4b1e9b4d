import { Buffer } from "node:buffer";
import { Readable, Writable, type WritableOptions } from "node:stream";
import { defer, nextTick } from "../../kernel/loop.ts";
import { host } from "../../kernel.ts";
import { tight } from "../shared/bytes.ts";

const CHUNK_BYTES = 65_536;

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
      host(
        "run",
        "write",
        fd,
        isText && encoding === "utf8" ? chunk : tight(isText ? Buffer.from(chunk, encoding) : chunk),
      );
      done();
    },
    // As in Node, standard output cannot be closed.
    destroy(error, done) {
      done(error);
      nextTick(() => stream._undestroy());
    },
  };
  Reflect.apply(Writable, stream, [options]);
}

export function openStdin(take: (length: number) => Uint8Array): Readable {
  const stream = new Readable({
    read() {
      defer(() => {
        const chunk = take(CHUNK_BYTES);
        stream.push(chunk.length > 0 ? chunk : null);
      });
    },
  });
  return Object.assign(stream, { fd: 0, ref: () => stream, unref: () => stream });
}

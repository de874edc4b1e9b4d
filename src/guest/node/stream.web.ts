import type { Transform } from "node:stream";
import * as streams from "web-streams-polyfill";
import { load } from "../kernel.ts";
import { TextDecoder, TextEncoder } from "../web/text.ts";
import { errors } from "./shared/checks.ts";
import type { Inspect } from "./shared/show.ts";
import { INSPECT } from "./shared/symbols.ts";
import { fitToNode } from "./stream/web-state.ts";

fitToNode(streams.ReadableStream, "_readableStreamController");
fitToNode(streams.WritableStream, "_writableStreamController");

Object.defineProperty(streams.ReadableStream.prototype, INSPECT, {
  value(this: Record<string, unknown>, depth: number, options: object, inspect: Inspect): string {
    if (depth < 0) return "[ReadableStream]";
    const supportsBYOB = this._readableStreamController instanceof streams.ReadableByteStreamController;
    return `ReadableStream ${inspect({ locked: this.locked, state: this._state, supportsBYOB }, options)}`;
  },
  configurable: true,
  writable: true,
});

const { TransformStream } = streams;
const FORMATS: Record<
  string,
  ["Gzip" | "Deflate" | "DeflateRaw" | "BrotliCompress", "Gunzip" | "Inflate" | "InflateRaw" | "BrotliDecompress"]
> = {
  gzip: ["Gzip", "Gunzip"],
  deflate: ["Deflate", "Inflate"],
  "deflate-raw": ["DeflateRaw", "InflateRaw"],
  brotli: ["BrotliCompress", "BrotliDecompress"],
};

type Output = string | Uint8Array;

/** A conversion that gives nothing for some chunks. At the end, `rest` gives what it still holds. */
function converting(convert: (chunk: unknown) => Output, rest: () => Output): streams.Transformer<unknown, unknown> {
  const pass = (output: Output, controller: streams.TransformStreamDefaultController<unknown>): void => {
    if (output.length > 0) controller.enqueue(output);
  };
  return { transform: (chunk, to) => pass(convert(chunk), to), flush: (to) => pass(rest(), to) };
}

class TextEncoderStream extends TransformStream<unknown, unknown> {
  readonly encoding = "utf-8";

  constructor() {
    let held = "";
    const encoder = new TextEncoder();
    const convert = (chunk: unknown): Output => {
      const text = `${held}${chunk}`;
      held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      return encoder.encode(text.slice(0, text.length - held.length));
    };
    super(converting(convert, () => encoder.encode(held)));
  }
}

class TextDecoderStream extends TransformStream<unknown, unknown> {
  constructor(...args: ConstructorParameters<typeof TextDecoder>) {
    const decoder = new TextDecoder(...args);
    super(
      converting(
        (chunk) => decoder.decode(chunk ?? null, { stream: true }),
        () => decoder.decode(),
      ),
    );
    Object.assign(this, { encoding: decoder.encoding, fatal: decoder.fatal, ignoreBOM: decoder.ignoreBOM });
  }
}

function zlibPair(format: string, direction: 0 | 1): object {
  const engine = Object.hasOwn(FORMATS, format) ? FORMATS[format]?.[direction] : undefined;
  if (!engine) throw errors().wrongValue("format", format);
  const stream: Transform = load<typeof import("node:zlib")>("node/zlib")[`create${engine}`]({
    rejectGarbageAfterEnd: true,
  } as object);
  const { _destroy } = stream;
  // To the web platform, data that cannot be read is a TypeError.
  stream._destroy = (cause: NodeJS.ErrnoException | null, done) => {
    const error = cause?.errno ? Object.assign(new TypeError(cause.message, { cause }), { code: cause.code }) : cause;
    _destroy.call(stream, error, done);
  };
  return load("node/stream/web-adapters").toWebDuplex(stream);
}

class CompressionStream {
  constructor(format: string) {
    Object.assign(this, zlibPair(format, 0));
  }
}

class DecompressionStream {
  constructor(format: string) {
    Object.assign(this, zlibPair(format, 1));
  }
}

export default { ...streams, TextEncoderStream, TextDecoderStream, CompressionStream, DecompressionStream };

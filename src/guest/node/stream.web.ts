import type { Transform } from "node:stream";
import * as streams from "web-streams-polyfill";
import { load } from "../kernel.ts";
import { TextDecoder, TextEncoder } from "../web/text.ts";
import { errors } from "./shared/checks.ts";
import { fitToNode } from "./stream/web-state.ts";

fitToNode(streams.ReadableStream, "_readableStreamController");
fitToNode(streams.WritableStream, "_writableStreamController");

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

/** A conversion that gives nothing for some chunks. With no chunk, it gives what it still holds. */
function converting<In>(convert: (chunk?: In) => { length: number }): streams.Transformer<In, unknown> {
  const pass = (output: { length: number }, controller: streams.TransformStreamDefaultController<unknown>): void => {
    if (output.length > 0) controller.enqueue(output);
  };
  return { transform: (chunk, to) => pass(convert(chunk), to), flush: (to) => pass(convert(), to) };
}

class TextEncoderStream extends TransformStream<unknown, unknown> {
  readonly encoding = "utf-8";

  constructor() {
    let held = "";
    super(
      converting((chunk) => {
        const text = held + (chunk ?? "");
        held = chunk !== undefined && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
        return new TextEncoder().encode(text.slice(0, text.length - held.length));
      }),
    );
  }
}

class TextDecoderStream extends TransformStream<unknown, unknown> {
  constructor(...args: ConstructorParameters<typeof TextDecoder>) {
    const decoder = new TextDecoder(...args);
    super(converting((chunk) => decoder.decode(chunk, { stream: chunk !== undefined })));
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

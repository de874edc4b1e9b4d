import { Buffer } from "node:buffer";
import type { ZlibOptions } from "node:zlib";
import { stepBytes, type ZlibEngine, type ZlibSettings } from "../../../protocol/codec-calls.ts";
import { host } from "../../kernel.ts";
import { piecesOf, tight } from "../shared/bytes.ts";

export type EngineOptions = ZlibOptions & Pick<ZlibSettings, "params" | "pledgedSrcSize">;

/** A compressor or decompressor, whose state the worker holds. */
export class Engine {
  /** The flush modes that end the data, and that give out all of it so far. */
  readonly finish: number;
  readonly flushAll: number;
  bytesRead = 0;
  /** Input went on past the end of the compressed data. */
  isPastEnd = false;
  readonly #stepBytes: number;
  readonly #handle: number;

  constructor(name: ZlibEngine, options: EngineOptions, whole: boolean) {
    const { level, windowBits, memLevel, strategy, params, pledgedSrcSize, dictionary: given } = options;
    const dictionary = given && tight(Buffer.from(given as Uint8Array));
    const settings = { level, windowBits, memLevel, strategy, params, pledgedSrcSize, dictionary };
    const isZlib = !/^(Brotli|Zstd)/.test(name);
    this.finish = options.finishFlush ?? (isZlib ? 4 : 2);
    this.flushAll = isZlib ? 3 : 1;
    this.#stepBytes = stepBytes(name, Number(level));
    this.#handle = host("codec", "openZlib", name, settings, whole);
  }

  /** The output, a bounded piece at a time, so that a stream can stop asking for it. */
  *run(input: Uint8Array, flush: number): Generator<Buffer> {
    let left = input.length;
    for (const piece of piecesOf(input, this.#stepBytes)) {
      left -= piece.length;
      for (let fresh: Uint8Array | null = piece, more = true; more; fresh = null) {
        const step = host("codec", "runZlib", this.#handle, fresh, left === 0 ? flush : 0);
        if ("failure" in step) {
          const { message, errno, code } = step.failure;
          throw Object.assign(new Error(message), { errno, code });
        }
        more = step.more;
        if (!more) this.bytesRead += piece.length - step.unread;
        this.isPastEnd = !more && step.unread > 0;
        if (step.output.length > 0) yield Buffer.from(step.output.buffer);
      }
      if (this.isPastEnd) return;
    }
  }

  close(): void {
    host("codec", "close", this.#handle);
  }
}

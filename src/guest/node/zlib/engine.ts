import { Buffer, kMaxLength as bufferLimit } from "node:buffer";
import type { ZlibOptions } from "node:zlib";
import { stepBytes, type ZlibEngine, type ZlibSettings } from "../../../protocol/codec-calls.ts";
import { host } from "../../kernel.ts";
import { bytesOf, isBinary, piecesOf, tight } from "../shared/bytes.ts";
import { checkNumber, errors } from "../shared/checks.ts";
import { isIndex } from "../shared/keys.ts";

export type EngineOptions = ZlibOptions &
  Pick<ZlibSettings, "params" | "pledgedSrcSize"> & { rejectGarbageAfterEnd?: boolean };

/** As in Node, it is read once, so a script can lower it before it loads zlib. */
const kMaxLength = bufferLimit;

/** A number in a range. `NaN` counts as left out. */
export function setting(value: unknown, name: string, min: number, max: number): number | undefined {
  if (value === undefined || Number.isNaN(value)) return undefined;
  checkNumber(value, name);
  if (!Number.isFinite(value)) throw errors().outOfRange(name, "a finite number", value);
  if (value >= min && value <= max) return value;
  throw errors().outOfRange(name, max === Infinity ? `>= ${min}` : `>= ${min} and <= ${max}`, value);
}

function checkParams(name: ZlibEngine, params: object): void {
  const [library, mostKey] = name.startsWith("Brotli") ? ["Brotli", 8] : ["zstd", 402];
  for (const [key, value] of Object.entries(params)) {
    if (!isIndex(key) || Number(key) > mostKey) {
      const code = `ERR_${library.toUpperCase()}_INVALID_PARAM`;
      throw errors().coded(RangeError, code, `${key} is not a valid ${library} parameter`);
    }
    if (typeof value !== "number" && typeof value !== "boolean") {
      throw errors().wrongType("options.params[key]", "of type number", value);
    }
  }
}

/** A compressor or decompressor, whose state the worker holds. */
export class Engine {
  /** The flush modes that end the data, and that give out all of it so far. */
  readonly finish: number;
  readonly flushAll: number;
  /** The mode of an ordinary write. */
  readonly flush: number;
  readonly chunkSize: number;
  readonly mostBytes: number;
  bytesRead = 0;
  /** Input went on past the end of the compressed data. */
  isPastEnd = false;
  #stepBytes: number;
  readonly #handle: number;

  constructor(name: ZlibEngine, options: EngineOptions, whole: boolean) {
    const { level, windowBits, memLevel, strategy, params, pledgedSrcSize, dictionary: given } = options;
    const isZlib = !/^(Brotli|Zstd)/.test(name);
    const mostFlush = isZlib ? 5 : name.startsWith("Brotli") ? 3 : 2;
    this.chunkSize = setting(options.chunkSize, "options.chunkSize", 64, Infinity) ?? 16_384;
    this.flush = setting(options.flush, "options.flush", 0, mostFlush) ?? 0;
    this.finish = setting(options.finishFlush, "options.finishFlush", 0, mostFlush) ?? (isZlib ? 4 : 2);
    this.mostBytes = setting(options.maxOutputLength, "options.maxOutputLength", 1, kMaxLength) ?? kMaxLength;
    if (isZlib && given !== undefined && !isBinary(given)) {
      throw errors().wrongType(
        "options.dictionary",
        "an instance of Buffer, TypedArray, DataView, or ArrayBuffer",
        given,
      );
    }
    if (!isZlib) checkParams(name, params ?? {});
    const dictionary = isBinary(given) ? tight(bytesOf(given)) : undefined;
    const settings = { level, windowBits, memLevel, strategy, params, pledgedSrcSize, dictionary };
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

  /** For deflate, once all input so far is flushed. */
  tune(level: number, strategy: number): void {
    host("codec", "tuneZlib", this.#handle, level, strategy);
    this.#stepBytes = stepBytes("Deflate", level);
  }

  close(): void {
    host("codec", "close", this.#handle);
  }
}

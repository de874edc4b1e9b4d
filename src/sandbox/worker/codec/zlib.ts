import {
  stepBytes,
  ZLIB_ENGINES,
  type ZlibCalls,
  type ZlibEngine,
  type ZlibSettings,
  type ZlibStep,
} from "../../../protocol/codec-calls.ts";
import { MB } from "../../../protocol/limits.ts";
import type { RunScope } from "../scope.ts";
import { bytes, count, oneOf } from "./checks.ts";
import type { Handles } from "./handles.ts";

/** Node streams only on its thread pool. These are the parts under its synchronous functions, which keep state too. */
interface NodeEngine {
  _handle: {
    onerror(message: string, errno: number, code: string): void;
    params(level: number, strategy: number): void;
    writeSync(flush: number, input: Uint8Array, at: number, size: number, out: Uint8Array, to: 0, room: number): void;
  };
  /** The room left in the output, and the input left unread. */
  _writeState: [number, number];
  close(): void;
}

const OUTPUT_BYTES = 2 ** 18;
/** What an engine holds at first, and at most: its window and tables fill as data passes through. */
const STATE_MB: Partial<Record<ZlibEngine, [first: number, most: number]>> = {
  BrotliCompress: [1, 64],
  BrotliDecompress: [0.25, 16],
  ZstdCompress: [4, 16],
  ZstdDecompress: [0.25, 32],
};
const ZLIB_STATE_MB = 0.25;
/** From level 10, zstd's tables alone take up to this much. */
const HIGH_ZSTD_STATE_MB = 96;
const ZSTD_LEVEL = 100;
const ZSTD_WINDOW_LOG_MAX = 100;
/** The parameters that a guest may set, each with its highest value. The rest buy gigabytes of memory, or threads. */
const MOST_PARAM: Partial<Record<ZlibEngine, Record<string, number>>> = {
  BrotliCompress: { 0: 2, 1: 11, 2: 24, 3: 20, 4: 1, 5: 2 ** 32, 6: 0, 7: 3, 8: 120 },
  BrotliDecompress: { 0: 1, 1: 0 },
  ZstdCompress: { [ZSTD_LEVEL]: 19, 101: 23, 107: 9, 200: 1, 201: 1, 202: 1 },
  ZstdDecompress: { [ZSTD_WINDOW_LOG_MAX]: 25 },
};

const zlib = (): typeof import("node:zlib") => process.getBuiltinModule("zlib");
let scratch: Uint8Array | undefined;

function checkedParams(engine: ZlibEngine, untrusted: object): Record<number, number> {
  const most = MOST_PARAM[engine] ?? {};
  // Left to itself, zstd takes whatever window the data names, up to 128 MB.
  const params: Record<number, number> = engine === "ZstdDecompress" ? { ...most } : {};
  for (const [name, value] of Object.entries(untrusted)) {
    const [param, what] = [Number(name), `${engine} parameter ${name}`];
    const highest = most[param];
    if (highest === undefined) throw new RangeError(`The sandbox has no ${what}. Leave it out.`);
    const isFastLevel = engine === "ZstdCompress" && param === ZSTD_LEVEL && Number.isInteger(value) && value < 0;
    if (isFastLevel) params[param] = Math.max(value, -(2 ** 17));
    else params[param] = count(typeof value === "boolean" ? Number(value) : value, highest, what);
  }
  return params;
}

function checkedSettings(engine: ZlibEngine, untrusted: ZlibSettings): ZlibSettings {
  const settings: ZlibSettings = engine in MOST_PARAM ? { params: checkedParams(engine, untrusted.params ?? {}) } : {};
  for (const name of ["level", "windowBits", "memLevel", "strategy", "pledgedSrcSize"] as const) {
    const value = untrusted[name];
    // Node refuses a string, or a number out of range, in its own words.
    if (typeof value === "number" || typeof value === "string") settings[name] = value;
  }
  const { dictionary } = untrusted;
  if (dictionary) settings.dictionary = Buffer.from(bytes(dictionary, MB, "The length of the dictionary"));
  return settings;
}

class ZlibStream {
  readonly engine: ZlibEngine;
  readonly whole: boolean;
  stepBytes = 0;
  readonly node: NodeEngine;
  producedBytes = 0;
  #passedBytes = 0;
  #outputBytes = OUTPUT_BYTES;
  readonly #firstBytes: number;
  readonly #mostBytes: number;
  #input: Uint8Array = new Uint8Array();
  #failure: Extract<ZlibStep, { failure: unknown }> | undefined;

  constructor(engine: ZlibEngine, settings: ZlibSettings, whole: boolean) {
    this.engine = engine;
    this.whole = whole;
    this.#fitTo(settings.level);
    const isHighZstd = engine === "ZstdCompress" && Number(settings.params?.[ZSTD_LEVEL]) >= 10;
    const [firstMb, mostMb] = STATE_MB[engine] ?? [ZLIB_STATE_MB, ZLIB_STATE_MB];
    this.#firstBytes = (isHighZstd ? HIGH_ZSTD_STATE_MB : firstMb) * MB + (settings.dictionary?.length ?? 0);
    this.#mostBytes = Math.max(mostMb * MB, this.#firstBytes);
    this.node = zlib()[`create${engine}`](settings as object) as unknown as NodeEngine;
    this.node._handle.onerror = (message, errno, code) => {
      this.#failure = { failure: { message, errno, code } };
    };
  }

  #fitTo(level: number | undefined): void {
    // At level 0 the size of the output buffer shapes the blocks, so it is Node's own.
    this.#outputBytes = level === 0 ? zlib().constants.Z_DEFAULT_CHUNK : OUTPUT_BYTES;
    this.stepBytes = stepBytes(this.engine, level);
  }

  tune(level: number, strategy: number): void {
    if (this.engine in MOST_PARAM || this.#input.length > 0)
      throw new TypeError("Only a flushed zlib stream can be tuned.");
    this.node._handle.params(level, strategy);
    this.#fitTo(level);
  }

  step(fresh: Uint8Array | null, flush: number): ZlibStep {
    const input = fresh ?? this.#input;
    scratch ??= new Uint8Array(OUTPUT_BYTES);
    if (!this.#failure) this.node._handle.writeSync(flush, input, 0, input.length, scratch, 0, this.#outputBytes);
    if (this.#failure) return this.#failure;
    const [room, unread] = this.node._writeState;
    const produced = this.#outputBytes - room;
    this.#input = room === 0 ? input.subarray(input.length - unread) : new Uint8Array();
    this.producedBytes += produced;
    this.#passedBytes += produced + input.length - unread;
    return { output: scratch.slice(0, produced), more: room === 0, unread };
  }

  get sizeBytes(): number {
    return Math.min(this.#firstBytes + this.#passedBytes, this.#mostBytes) + this.#input.buffer.byteLength;
  }
}

export function zlibCalls(scope: RunScope, handles: Handles): ZlibCalls {
  const { memoryMb, readMb } = scope.job.limits;

  return {
    crc32: (data, value) => zlib().crc32(bytes(data, stepBytes("hash")), count(value, 2 ** 32 - 1, "The checksum")),
    openZlib(untrustedEngine, untrustedSettings, whole) {
      const engine = oneOf(untrustedEngine, ZLIB_ENGINES);
      const session = new ZlibStream(engine, checkedSettings(engine, untrustedSettings), !!whole);
      return handles.open(session.sizeBytes, session, () => session.node.close());
    },
    tuneZlib(handle, level, strategy) {
      const checkedLevel = level === -1 ? level : count(level, 9, "The level");
      handles.get(handle, ZlibStream).tune(checkedLevel, count(strategy, 4, "The strategy"));
    },
    runZlib(handle, input, flush) {
      const session = handles.get(handle, ZlibStream);
      // Node aborts the process on a flush mode that the engine lacks.
      const mostFlush = session.engine.startsWith("Zstd") ? 2 : session.engine.startsWith("Brotli") ? 3 : 5;
      const fresh = input === null ? null : bytes(input, session.stepBytes);
      const step = session.step(fresh, count(flush, mostFlush, "The flush mode"));
      handles.resize(handle, session.sizeBytes);
      if (session.whole && session.producedBytes > readMb * MB) scope.exceed("readMb", "The output of zlib");
      // The guest holds the output twice while it joins the pieces.
      if (session.whole && 2 * session.producedBytes > memoryMb * MB) scope.exceed("memoryMb", "The output of zlib");
      return step;
    },
  };
}

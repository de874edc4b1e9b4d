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
import { bytes, count, oneOf, tooLarge } from "./checks.ts";
import type { Handles } from "./handles.ts";

/** Node streams only on its thread pool. These are the parts under its synchronous functions, which keep state too. */
interface NodeEngine {
  _handle: {
    onerror(message: string, errno: number, code: string): void;
    writeSync(flush: number, input: Uint8Array, at: number, size: number, out: Uint8Array, to: 0, room: number): void;
  };
  /** The room left in the output, and the input left unread. */
  _writeState: [number, number];
  close(): void;
}

const OUTPUT_BYTES = 2 ** 18;
/** About what each engine holds with its default settings, from its library's manual. */
const STATE_MB: Partial<Record<ZlibEngine, number>> = {
  BrotliCompress: 16,
  BrotliDecompress: 4,
  ZstdCompress: 8,
  ZstdDecompress: 8,
};
/** The parameters that a guest may set, each with its highest value. The rest buy gigabytes of memory, or threads. */
const MOST_PARAM: Partial<Record<ZlibEngine, Record<string, number>>> = {
  BrotliCompress: { 0: 2, 1: 11, 2: 24, 3: 20, 4: 1, 5: 2 ** 32, 6: 0, 7: 3, 8: 120 },
  BrotliDecompress: { 0: 1, 1: 0 },
  ZstdCompress: { 100: 19, 101: 24, 107: 9, 200: 1, 201: 1, 202: 1 },
  ZstdDecompress: { 100: 27 },
};

const zlib = (): typeof import("node:zlib") => process.getBuiltinModule("zlib");
let scratch: Uint8Array | undefined;

function checkedSettings(engine: ZlibEngine, untrusted: ZlibSettings): ZlibSettings {
  const settings: ZlibSettings = { params: {} };
  for (const name of ["level", "windowBits", "memLevel", "strategy", "pledgedSrcSize"] as const) {
    const value = untrusted[name];
    // Node refuses a string in its own words.
    if (typeof value === "number" || typeof value === "string") settings[name] = value;
  }
  if (untrusted.dictionary) settings.dictionary = bytes(untrusted.dictionary, MB, "The length of the dictionary");
  for (const [param, value] of Object.entries(untrusted.params ?? {})) {
    const most = MOST_PARAM[engine]?.[Number(param)];
    if (most === undefined) throw new RangeError(`The sandbox has no ${engine} parameter ${param}. Leave it out.`);
    const isNumeric = typeof value === "number" || typeof value === "boolean";
    if (!isNumeric || !(Number(value) <= most)) throw tooLarge(`${engine} parameter ${param}`, most);
    Object.assign(settings.params as object, { [param]: Math.max(Number(value), -(2 ** 17)) });
  }
  return settings;
}

class Session {
  readonly engine: ZlibEngine;
  readonly whole: boolean;
  readonly node: NodeEngine;
  producedBytes = 0;
  #input: Uint8Array = new Uint8Array();
  #failure: Extract<ZlibStep, { failure: unknown }> | undefined;

  constructor(engine: ZlibEngine, settings: ZlibSettings, whole: boolean) {
    this.engine = engine;
    this.whole = whole;
    this.node = zlib()[`create${engine}`](settings as object) as unknown as NodeEngine;
    this.node._handle.onerror = (message, errno, code) => {
      this.#failure = { failure: { message, errno, code } };
    };
  }

  step(fresh: Uint8Array | null, flush: number): ZlibStep {
    const input = fresh ?? this.#input;
    scratch ??= new Uint8Array(OUTPUT_BYTES);
    if (!this.#failure) this.node._handle.writeSync(flush, input, 0, input.length, scratch, 0, OUTPUT_BYTES);
    if (this.#failure) return this.#failure;
    const [room, unread] = this.node._writeState;
    this.#input = room === 0 ? input.subarray(input.length - unread) : new Uint8Array();
    this.producedBytes += OUTPUT_BYTES - room;
    return { output: scratch.slice(0, OUTPUT_BYTES - room), more: room === 0, unread };
  }

  get pendingBytes(): number {
    return this.#input.buffer.byteLength;
  }
}

export function zlibCalls(scope: RunScope, handles: Handles): ZlibCalls {
  const { memoryMb, readMb } = scope.job.limits;
  let pendingBytes = 0;

  return {
    crc32: (data, value) => zlib().crc32(bytes(data, stepBytes("hash")), count(value, 2 ** 32 - 1, "The checksum")),
    openZlib(untrustedEngine, untrustedSettings, whole) {
      const engine = oneOf(untrustedEngine, ZLIB_ENGINES);
      const settings = checkedSettings(engine, untrustedSettings);
      return handles.open(
        (STATE_MB[engine] ?? 0.25) * MB + (settings.dictionary?.buffer.byteLength ?? 0),
        () => new Session(engine, settings, !!whole),
        (session) => {
          pendingBytes -= session.pendingBytes;
          session.node.close();
        },
      );
    },
    runZlib(handle, input, flush) {
      const session = handles.get(handle, Session);
      // Node aborts the process on a flush mode that the engine lacks.
      const mostFlush = session.engine.startsWith("Zstd") ? 2 : session.engine.startsWith("Brotli") ? 3 : 5;
      const fresh = input === null ? null : bytes(input, stepBytes(session.engine));
      const before = session.pendingBytes;
      const step = session.step(fresh, count(flush, mostFlush, "The flush mode"));
      pendingBytes += session.pendingBytes - before;
      if (pendingBytes > memoryMb * MB) scope.exceed("memoryMb", "The input that waits in zlib streams");
      if (session.whole && session.producedBytes > readMb * MB) scope.exceed("readMb", "The output of zlib");
      // The guest holds the output twice while it joins the pieces.
      if (session.whole && 2 * session.producedBytes > memoryMb * MB) scope.exceed("memoryMb", "The output of zlib");
      return step;
    },
  };
}

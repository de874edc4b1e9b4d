import { Buffer } from "node:buffer";
import { stepBytes, ZLIB_ENGINES, type ZlibEngine } from "../../protocol/codec-calls.ts";
import { host, load } from "../kernel.ts";
import { bytesOf, isBinary, piecesOf } from "./shared/bytes.ts";
import { callingBack } from "./shared/callback.ts";
import { checkInteger, errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { Engine, type EngineOptions } from "./zlib/engine.ts";

const TOO_LARGE = "ERR_BUFFER_TOO_LARGE";
const STATUSES = "OK STREAM_END NEED_DICT ERRNO STREAM_ERROR DATA_ERROR MEM_ERROR BUF_ERROR VERSION_ERROR";

function inputOf(data: unknown, name: string): Uint8Array {
  if (typeof data === "string") return Buffer.from(data);
  if (isBinary(data)) return bytesOf(data);
  throw errors().wrongType(name, "of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer", data);
}

function convert(name: ZlibEngine, data: unknown, options: EngineOptions): unknown {
  const input = inputOf(data, "buffer");
  const engine = new Engine(name, options, true);
  const parts: Buffer[] = [];
  let size = 0;
  try {
    for (const part of engine.run(input, engine.finish)) {
      size += part.length;
      if (size > engine.mostBytes) {
        throw errors().coded(RangeError, TOO_LARGE, `Cannot create a Buffer larger than ${engine.mostBytes} bytes`);
      }
      parts.push(part);
    }
  } finally {
    engine.close();
  }
  const buffer = parts.length === 1 ? parts[0] : Buffer.concat(parts);
  return options.info ? { buffer, engine: load("node/zlib/streams").spent(name, options, engine) } : buffer;
}

function crc32(data: unknown, start = 0): number {
  return piecesOf(inputOf(data, "data"), stepBytes("hash")).reduce(
    (value, piece) => host("codec", "crc32", piece, value),
    checkInteger(start, "value", 0, 2 ** 32 - 1),
  );
}

const constants = Object.freeze(host("codec", "table", "zlib")) as Record<string, number>;
const codes = STATUSES.split(" ").flatMap((status) => [
  [`Z_${status}`, constants[`Z_${status}`]],
  [constants[`Z_${status}`], `Z_${status}`],
]);
// Old packages read the constants from the module itself, where Node does not list them.
const zlib: Record<string, unknown> = Object.assign(Object.create({ ...constants }), {
  crc32,
});
Object.defineProperties(zlib, {
  constants: { value: constants, enumerable: true },
  codes: { value: Object.freeze(Object.fromEntries(codes)), enumerable: true },
});

for (const name of ZLIB_ENGINES) {
  const verb = name.charAt(0).toLowerCase() + name.slice(1);
  const sync = (data: unknown, options?: EngineOptions): unknown => convert(name, data, options ?? {});
  const streamClass = () => load("node/zlib/streams").classes.get(name);
  zlib[`${verb}Sync`] = sync;
  zlib[verb] = callingBack(sync, ({ code }) => code === TOO_LARGE);
  zlib[`create${name}`] = (options?: EngineOptions): unknown => streamClass()?.(options);
  withLazy(zlib, { [name]: streamClass });
}

export default zlib;

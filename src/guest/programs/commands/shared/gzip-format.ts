import zlib from "node:zlib";
import { type Bytes, Failure, fromArray, toArray } from "../../system.ts";

const HEADER_BYTES = 10;

export const isGzip = (bytes: Bytes): boolean => bytes.startsWith("\x1f\x8b");

/** With `origin`, the header records a file's name and time. */
export function compress(bytes: Bytes, level = 6, origin?: { name: Bytes; mtimeMs: number }): Bytes {
  const packed = zlib.gzipSync(toArray(bytes), { level });
  // The system is Unix, wherever this runs.
  packed[9] = 3;
  if (!origin) return fromArray(packed);
  packed[3] = 8;
  packed.writeUInt32LE((origin.mtimeMs / 1000) >>> 0, 4);
  const plain = fromArray(packed);
  return `${plain.slice(0, HEADER_BYTES)}${origin.name}\0${plain.slice(HEADER_BYTES)}`;
}

export function decompress(bytes: Bytes): Bytes {
  if (bytes.length < 2) throw new Failure("unexpected end of file");
  if (!isGzip(bytes)) throw new Failure("not in gzip format");
  try {
    return fromArray(zlib.gunzipSync(toArray(bytes)));
  } catch (thrown) {
    const { code, message } = thrown as NodeJS.ErrnoException;
    if (code === "Z_BUF_ERROR") throw new Failure("unexpected end of file");
    throw code === "Z_DATA_ERROR" ? new Failure(`invalid compressed data--${message}`) : thrown;
  }
}

import { stepBytes } from "../../protocol/codec-calls.ts";
import { host } from "../kernel.ts";
import { decode } from "../node/buffer/encodings.ts";
import { bytesOf } from "../node/shared/bytes.ts";

const POOL_BYTES = 2048;
/** Small requests share one call out of the isolate. */
let pool: Uint8Array = new Uint8Array();

export function fillRandom(target: Uint8Array): Uint8Array {
  for (let at = 0; at < target.length; ) {
    const wanted = target.length - at;
    if (pool.length === 0) pool = host("codec", "random", Math.min(Math.max(wanted, POOL_BYTES), stepBytes("hash")));
    target.set(pool.subarray(0, wanted), at);
    at += Math.min(wanted, pool.length);
    pool = pool.subarray(wanted);
  }
  return target;
}

export function getRandomValues(target: unknown): ArrayBufferView {
  if (!ArrayBuffer.isView(target) || !/Int|Uint/.test(Reflect.get(target, Symbol.toStringTag))) {
    throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
  }
  if (target.byteLength > 65_536) {
    throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
  }
  fillRandom(bytesOf(target));
  return target;
}

export function uuid(version: 4 | 7): string {
  const random = decode(fillRandom(new Uint8Array(16)), "hex");
  const start = version === 7 ? Date.now().toString(16).padStart(12, "0") : random.slice(0, 12);
  const variant = "89ab"[Number.parseInt(random.charAt(16), 16) & 3];
  const middle = `${version}${random.slice(13, 16)}-${variant}${random.slice(17, 20)}`;
  return `${start.slice(0, 8)}-${start.slice(8)}-${middle}-${random.slice(20)}`;
}

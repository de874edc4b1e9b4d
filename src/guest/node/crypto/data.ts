import { load } from "../../kernel.ts";
import { decode, encode, findEncoding } from "../buffer/encodings.ts";
import { bytesOf, isBinary, tight } from "../shared/bytes.ts";
import { errors } from "../shared/checks.ts";
import { growsOnDemand } from "../shared/lazy.ts";

export function toBuffer(bytes: Uint8Array): Buffer {
  return load<typeof import("node:buffer")>("node/buffer").Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Text if `encoding` names one, and otherwise a Buffer. */
export function output(bytes: Uint8Array, encoding: unknown): string | Buffer {
  const known = findEncoding(encoding && `${encoding}`);
  return known ? decode(bytes, known) : toBuffer(bytes);
}

export function dataOf(data: unknown, encoding?: unknown): Uint8Array {
  if (typeof data === "string" && data.length % 2 === 1 && findEncoding(encoding) === "hex") {
    throw errors().wrongValue("encoding", encoding, `is invalid for data of length ${data.length}`);
  }
  if (typeof data === "string") return encode(data, findEncoding(encoding) ?? "utf8");
  if (ArrayBuffer.isView(data)) return bytesOf(data);
  throw errors().wrongType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

/** A key, ready to leave the isolate. */
export function secretOf(value: unknown, encoding?: unknown): Uint8Array {
  if (isBinary(value)) return tight(bytesOf(value));
  if (typeof value === "string") return dataOf(value, encoding);
  const { KeyObject } = load<typeof import("node:crypto")>("node/crypto");
  const key = value instanceof load("node/crypto/keys").CryptoKey ? KeyObject.from(value as never) : value;
  if (!(key instanceof KeyObject)) {
    const kinds = "ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey";
    throw errors().wrongType("key", `of type string or an instance of ${kinds}`, value);
  }
  if (key.type === "secret") return tight(key.export());
  const message = `Invalid key object type ${key.type}, expected secret.`;
  throw errors().coded(TypeError, "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE", message);
}

const streams = (): typeof import("node:stream") => load("node/stream");

/** Hashes and ciphers are streams too, but streams are loaded only for one that is used that way. */
export class LazyTransform {
  declare push: (chunk: unknown) => void;
  readonly #options: object | undefined;

  constructor(options: object | undefined) {
    this.#options = options;
  }

  static {
    for (const name of ["_readableState", "_writableState"]) {
      Object.defineProperty(LazyTransform.prototype, name, {
        get(this: LazyTransform): unknown {
          Reflect.apply(streams().Transform, this, [{ ...this.#options, decodeStrings: false }]);
          return Reflect.get(this, name);
        },
        set(value: unknown): void {
          Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
        },
      });
    }
    growsOnDemand(LazyTransform.prototype, (target) => Object.setPrototypeOf(target, streams().Transform.prototype));
  }
}

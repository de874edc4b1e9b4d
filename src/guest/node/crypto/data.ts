import { load } from "../../kernel.ts";
import { decode, encode, findEncoding } from "../buffer/encodings.ts";
import { bytesOf, isBinary, tight } from "../shared/bytes.ts";
import { errors } from "../shared/checks.ts";
import { growsOnDemand } from "../shared/lazy.ts";
import { describeClasses } from "../shared/show.ts";

export function toBuffer(bytes: Uint8Array): Buffer {
  return load<typeof import("node:buffer")>("node/buffer").Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Text if `encoding` names one, and otherwise a Buffer. */
export function output(bytes: Uint8Array, encoding: unknown): string | Buffer {
  const known = findEncoding(encoding);
  return known ? decode(bytes, known) : toBuffer(bytes);
}

export function dataOf(data: unknown, encoding?: unknown): Uint8Array {
  if (typeof data === "string") return encode(data, findEncoding(encoding) ?? "utf8");
  if (ArrayBuffer.isView(data)) return bytesOf(data);
  throw errors().wrongType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

/** A key, salt or password, ready to leave the isolate. */
export function secretOf(value: unknown, name: string, encoding?: unknown): Uint8Array {
  if (value instanceof KeyObject) return tight(value.export());
  if (isBinary(value)) return tight(bytesOf(value));
  if (typeof value === "string") return dataOf(value, encoding);
  const kinds = name === "key" ? "DataView, KeyObject, or CryptoKey" : "or DataView";
  throw errors().wrongType(name, `of type string or an instance of ArrayBuffer, Buffer, TypedArray, ${kinds}`, value);
}

/** Only a secret key: the sandbox has no asymmetric ones. */
export class KeyObject {
  readonly #bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes.slice();
  }

  get type(): string {
    return "secret";
  }

  get symmetricKeySize(): number {
    return this.#bytes.length;
  }

  export(options?: { format?: string }): Buffer {
    if (options?.format === "jwk") throw errors().unavailable("A key as JWK", 'Use export().toString("base64url").');
    return toBuffer(this.#bytes.slice());
  }
}
describeClasses({ KeyObject });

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

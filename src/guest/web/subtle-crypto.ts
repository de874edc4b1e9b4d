import crypto from "node:crypto";
import { CryptoKey } from "../node/crypto/keys.ts";
import { errors } from "../node/shared/checks.ts";
import { describeClasses } from "../node/shared/show.ts";
import { type Algorithm, bytesIn, hashOf, type Key, normalize } from "./subtle/algorithms.ts";
import { exportKey, generateKey, importKey, secretLength } from "./subtle/keys.ts";
import { cipher, deriveBits, sign, verify } from "./subtle/operations.ts";

/** Web Crypto, on the synchronous functions of node:crypto. Node's own would work on threads that no limit reaches. */

const toArrayBuffer = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

/** Does `work` if the key is meant for it. */
function using<Result>(usage: string, given: unknown, key: Key, work: (algorithm: Algorithm) => Result): Result {
  const algorithm = normalize(given);
  if (!((key as unknown) instanceof CryptoKey)) throw errors().wrongType("key", "an instance of CryptoKey", key);
  if (algorithm.name !== key.algorithm.name || !key.usages.includes(usage as "sign")) {
    throw new DOMException(`Unable to use this key to ${usage}`, "InvalidAccessError");
  }
  try {
    return work(algorithm);
  } catch (cause) {
    const isOwn =
      cause instanceof DOMException ||
      /^ERR_(INVALID_ARG|OUT_OF|UNAVAILABLE)/.test(`${(cause as NodeJS.ErrnoException).code}`);
    throw isOwn
      ? cause
      : new DOMException("The operation failed for an operation-specific reason", {
          name: "OperationError",
          cause,
        } as never);
  }
}

type NewKey = [algorithm: unknown, extractable: boolean, usages: string[]];

export class SubtleCrypto {
  async digest(algorithm: unknown, data: unknown): Promise<ArrayBuffer> {
    return toArrayBuffer(crypto.hash(hashOf(algorithm), bytesIn(data), "buffer"));
  }

  async generateKey(...[algorithm, ...rest]: NewKey): Promise<object> {
    return generateKey(normalize(algorithm), ...rest);
  }

  async importKey(format: string, data: unknown, ...[algorithm, ...rest]: NewKey): Promise<Key> {
    return importKey(format, data, normalize(algorithm), ...rest);
  }

  async exportKey(format: string, key: Key): Promise<object> {
    const exported = exportKey(format, key);
    return exported instanceof Uint8Array ? toArrayBuffer(exported) : exported;
  }

  async sign(given: unknown, key: Key, data: unknown): Promise<ArrayBuffer> {
    return toArrayBuffer(using("sign", given, key, (algorithm) => sign(algorithm, key, bytesIn(data))));
  }

  async verify(given: unknown, key: Key, signature: unknown, data: unknown): Promise<boolean> {
    return using("verify", given, key, (algorithm) => verify(algorithm, key, bytesIn(signature), bytesIn(data)));
  }

  async encrypt(given: unknown, key: Key, data: unknown): Promise<ArrayBuffer> {
    return toArrayBuffer(using("encrypt", given, key, (algorithm) => cipher(true, algorithm, key, bytesIn(data))));
  }

  async decrypt(given: unknown, key: Key, data: unknown): Promise<ArrayBuffer> {
    return toArrayBuffer(using("decrypt", given, key, (algorithm) => cipher(false, algorithm, key, bytesIn(data))));
  }

  async deriveBits(given: unknown, key: Key, bits?: number | null): Promise<ArrayBuffer> {
    return toArrayBuffer(using("deriveBits", given, key, (algorithm) => deriveBits(algorithm, key, bits)));
  }

  async deriveKey(given: unknown, key: Key, ...[derived, ...rest]: NewKey): Promise<Key> {
    const target = normalize(derived);
    const secret = using("deriveKey", given, key, (algorithm) => deriveBits(algorithm, key, secretLength(target)));
    return importKey("raw", secret, target, ...rest);
  }

  async wrapKey(format: string, key: Key, wrapper: Key, given: unknown): Promise<ArrayBuffer> {
    const exported = exportKey(format, key);
    const json = format === "jwk" ? JSON.stringify(exported) : "";
    // AES-KW takes whole blocks.
    const padded = normalize(given).name === "AES-KW" ? json.padEnd(Math.ceil(json.length / 8) * 8) : json;
    const data = exported instanceof Uint8Array ? exported : Buffer.from(padded);
    return toArrayBuffer(using("wrapKey", given, wrapper, (algorithm) => cipher(true, algorithm, wrapper, data)));
  }

  async unwrapKey(
    format: string,
    wrapped: unknown,
    wrapper: Key,
    given: unknown,
    ...[target, ...rest]: NewKey
  ): Promise<Key> {
    const data = using("unwrapKey", given, wrapper, (algorithm) => cipher(false, algorithm, wrapper, bytesIn(wrapped)));
    return importKey(
      format,
      format === "jwk" ? JSON.parse(Buffer.from(data).toString()) : data,
      normalize(target),
      ...rest,
    );
  }
}

describeClasses({ SubtleCrypto });

export const subtle = new SubtleCrypto();

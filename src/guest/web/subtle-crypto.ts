import { load } from "../kernel.ts";
import { bytesOf, isBinary } from "../node/shared/bytes.ts";
import { unavailable, wrongType } from "../node/shared/errors.ts";
import { describeClasses } from "../node/shared/show.ts";

/** The hashes and HMAC of `crypto.subtle`, on those of node:crypto. */

type Algorithm = string | { name: string; hash?: Algorithm; length?: number };

const nodeCrypto = (): typeof import("node:crypto") => load("node/crypto");
const nameOf = (algorithm: Algorithm): string =>
  (typeof algorithm === "string" ? algorithm : algorithm.name).toUpperCase();
const secrets = new WeakMap<CryptoKey, Uint8Array>();

class CryptoKey {
  readonly type = "secret";
  readonly extractable: boolean;
  readonly algorithm: { name: string; hash: { name: string }; length: number };
  readonly usages: string[];

  constructor(secret: Uint8Array, hash: string, extractable: boolean, usages: string[]) {
    this.extractable = extractable;
    this.algorithm = { name: "HMAC", hash: { name: hash }, length: secret.length * 8 };
    this.usages = [...usages];
    secrets.set(this, new Uint8Array(secret));
  }
}
describeClasses({ CryptoKey });

function hashOf(algorithm: Algorithm = ""): string {
  if (/^SHA(-1|3?-(256|384|512))$/.test(nameOf(algorithm))) return nameOf(algorithm);
  throw new DOMException("Unrecognized algorithm name", "NotSupportedError");
}

function bytesIn(data: unknown): Uint8Array {
  if (!isBinary(data)) throw wrongType("data", "an instance of ArrayBuffer, Buffer, TypedArray, or DataView", data);
  return bytesOf(data);
}

function hmac(use: "sign" | "verify", algorithm: Algorithm, key: CryptoKey, data: unknown): Uint8Array {
  const secret = secrets.get(key);
  if (!secret) throw wrongType("key", "an instance of CryptoKey", key);
  if (nameOf(algorithm) !== "HMAC" || !key.usages.includes(use)) {
    throw new DOMException(`Unable to use this key to ${use}`, "InvalidAccessError");
  }
  return new Uint8Array(nodeCrypto().createHmac(key.algorithm.hash.name, secret).update(bytesIn(data)).digest());
}

export async function digest(algorithm: Algorithm, data: unknown): Promise<ArrayBufferLike> {
  return nodeCrypto().hash(hashOf(algorithm), bytesIn(data), "buffer").buffer;
}

export async function importKey(
  format: string,
  data: unknown,
  algorithm: Algorithm,
  extractable: boolean,
  usages: string[],
): Promise<CryptoKey> {
  if (format !== "raw" || typeof algorithm === "string" || nameOf(algorithm) !== "HMAC" || "length" in algorithm) {
    throw unavailable(
      "A key other than a whole raw one for HMAC",
      "Use createCipheriv, pbkdf2 or hkdf from node:crypto.",
    );
  }
  const secret = bytesIn(data);
  if (secret.length === 0) throw new DOMException("Zero-length key is not supported", "DataError");
  return new CryptoKey(secret, hashOf(algorithm.hash), extractable, usages);
}

export async function sign(algorithm: Algorithm, key: CryptoKey, data: unknown): Promise<ArrayBufferLike> {
  return hmac("sign", algorithm, key, data).buffer;
}

export async function verify(
  algorithm: Algorithm,
  key: CryptoKey,
  signature: unknown,
  data: unknown,
): Promise<boolean> {
  const [expected, given] = [hmac("verify", algorithm, key, data), bytesIn(signature)];
  return expected.length === given.length && nodeCrypto().timingSafeEqual(expected, given);
}

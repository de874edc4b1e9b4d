import { bytesOf, isBinary } from "../../node/shared/bytes.ts";
import { errors } from "../../node/shared/checks.ts";

export type Key = import("node:crypto").webcrypto.CryptoKey & { algorithm: Algorithm & { hash: { name: string } } };

export interface Algorithm {
  name: string;
  hash?: unknown;
  length?: number;
  namedCurve?: string;
  modulusLength?: number;
  publicExponent?: Uint8Array;
  saltLength?: number;
  iterations?: number;
  tagLength?: number;
  public?: Key;
  iv?: unknown;
  counter?: unknown;
  additionalData?: unknown;
  label?: unknown;
  salt?: unknown;
  info?: unknown;
}

const NAMES =
  `RSASSA-PKCS1-v1_5 RSA-PSS RSA-OAEP ECDSA ECDH Ed25519 Ed448 X25519 X448 AES-CTR AES-CBC AES-GCM AES-KW HMAC
HKDF PBKDF2 SHA-1 SHA-256 SHA-384 SHA-512 SHA3-256 SHA3-384 SHA3-512`.split(/\s/);

export function unsupported(): DOMException {
  return new DOMException("Unrecognized algorithm name", "NotSupportedError");
}

/** Takes a name or an object, in any letter case. */
export function normalize(given: unknown): Algorithm {
  const fields = (typeof given === "string" ? { name: given } : given) as Algorithm | undefined;
  const name = NAMES.find((known) => known.toUpperCase() === `${fields?.name}`.toUpperCase());
  if (!name) throw unsupported();
  return { ...fields, name };
}

export function hashOf(given: unknown): string {
  const { name } = normalize(given);
  if (!name.startsWith("SHA")) throw unsupported();
  return name;
}

export function bytesIn(data: unknown, name = "data"): Uint8Array {
  const bytes = isBinary(data) ? bytesOf(data) : undefined;
  if (bytes?.buffer[Symbol.toStringTag] === "ArrayBuffer") return bytes;
  throw errors().wrongType(name, "an instance of ArrayBuffer, Buffer, TypedArray, or DataView", data);
}

import crypto, { type KeyObject } from "node:crypto";
import { type Algorithm, bytesIn, hashOf, type Key, unsupported } from "./algorithms.ts";

/** A CryptoKey is made from a KeyObject, and Node then checks the algorithm and the usages. */

const PUBLIC_USAGES = ["verify", "encrypt", "wrapKey"];
const JWK_PREFIXES: Record<string, string> = { HMAC: "HS", "RSASSA-PKCS1-v1_5": "RS", "RSA-PSS": "PS" };

const isSymmetric = ({ name }: Algorithm): boolean => /^(AES|HMAC|HKDF|PBKDF2)/.test(name);
const dataError = (message: string, cause?: unknown): DOMException =>
  new DOMException(message, { name: "DataError", cause } as never);

function cryptoKey(key: KeyObject, algorithm: Algorithm, extractable: boolean, usages: string[]): Key {
  return key.toCryptoKey(algorithm as never, Boolean(extractable), [...usages] as never) as Key;
}

/** In bits. */
export function secretLength({ name, length, hash }: Algorithm): number | undefined {
  return name === "HMAC" ? (length ?? (/384|512/.test(hashOf(hash)) ? 1024 : 512)) : length;
}

export function generateKey(algorithm: Algorithm, extractable: boolean, usages: string[]): Key | object {
  const { name, namedCurve, modulusLength, publicExponent: exponent } = algorithm;
  if (/^(SHA|HKDF|PBKDF2)/.test(name)) throw unsupported();
  if (isSymmetric(algorithm)) {
    const key = crypto.generateKeySync(name === "HMAC" ? "hmac" : "aes", { length: secretLength(algorithm) as number });
    return cryptoKey(key, algorithm, extractable, usages);
  }
  const type = name.startsWith("RSA") ? "rsa" : name.startsWith("EC") ? "ec" : name.toLowerCase();
  const publicExponent = exponent?.reduce((sum, byte) => sum * 256 + byte, 0);
  const pair = crypto.generateKeyPairSync(
    type as "rsa",
    { namedCurve, modulusLength, publicExponent } as { modulusLength: number },
  );
  const usagesOf = (isPublic: boolean): string[] =>
    usages.filter((usage) => PUBLIC_USAGES.includes(usage) === isPublic);
  return {
    publicKey: cryptoKey(pair.publicKey, algorithm, true, usagesOf(true)),
    privateKey: cryptoKey(pair.privateKey, algorithm, extractable, usagesOf(false)),
  };
}

function fromJwk(key: crypto.webcrypto.JsonWebKey): KeyObject {
  if (key.kty === "oct") return crypto.createSecretKey(key.k as string, "base64url");
  return (key.d === undefined ? crypto.createPublicKey : crypto.createPrivateKey)({ key: key as never, format: "jwk" });
}

function fromRawPublic(bytes: Buffer, { name, namedCurve }: Algorithm): KeyObject {
  if (!name.startsWith("EC")) return fromJwk({ kty: "OKP", crv: name, x: bytes.toString("base64url") });
  const curve = { "P-256": "prime256v1", "P-384": "secp384r1", "P-521": "secp521r1" }[`${namedCurve}`];
  const point = (crypto.ECDH.convertKey(bytes, `${curve}`) as Buffer).subarray(1);
  const [x, y] = [point.subarray(0, point.length / 2), point.subarray(point.length / 2)].map((half) =>
    half.toString("base64url"),
  );
  return fromJwk({ kty: "EC", crv: namedCurve, x, y });
}

function parse(format: string, data: unknown, algorithm: Algorithm): KeyObject {
  if (!/^(jwk|spki|pkcs8|raw(-secret|-public)?)$/.test(format))
    throw new TypeError(`'${format}' is not a valid KeyFormat.`);
  const key = format === "jwk" ? undefined : Buffer.from(bytesIn(data, "keyData"));
  try {
    if (!key) return fromJwk(data as object);
    if (format === "spki") return crypto.createPublicKey({ key, format: "der", type: format });
    if (format === "pkcs8") return crypto.createPrivateKey({ key, format: "der", type: format });
    return isSymmetric(algorithm) ? crypto.createSecretKey(key) : fromRawPublic(key, algorithm);
  } catch (cause) {
    throw dataError("Invalid keyData", cause);
  }
}

function jwkAlgorithm({ name, hash, length }: Key["algorithm"]): string | undefined {
  const bits = hash?.name.slice("SHA-".length);
  if (hash?.name.startsWith("SHA3")) return undefined;
  if (name === "RSA-OAEP") return bits === "1" ? name : `${name}-${bits}`;
  if (name.startsWith("AES")) return `A${length}${name.slice("AES-".length)}`;
  return JWK_PREFIXES[name] ? `${JWK_PREFIXES[name]}${bits}` : name.startsWith("Ed") ? name : undefined;
}

export function importKey(
  format: string,
  data: unknown,
  algorithm: Algorithm,
  extractable: boolean,
  usages: string[],
): Key {
  const key = cryptoKey(parse(format, data, algorithm), algorithm, extractable, usages);
  if (format !== "jwk") return key;
  const { ext, key_ops, alg, use } = data as crypto.webcrypto.JsonWebKey;
  const expected = jwkAlgorithm(key.algorithm);
  if (ext === false && extractable) throw dataError('JWK "ext" Parameter and extractable mismatch');
  if (key_ops && usages.some((usage) => !key_ops.includes(usage))) throw dataError("Key operations and usage mismatch");
  if (use && usages.some((usage) => use !== (/^(sign|verify)$/.test(usage) ? "sig" : "enc")))
    throw dataError('Invalid JWK "use" Parameter');
  if (alg && expected && alg !== expected && !(alg === "EdDSA" && expected.startsWith("Ed"))) {
    throw dataError('JWK "alg" does not match the requested algorithm');
  }
  return key;
}

export function exportKey(format: string, key: Key): Uint8Array | object {
  const object = crypto.KeyObject.from(key);
  if (!key.extractable) throw new DOMException("key is not extractable", "InvalidAccessError");
  if (format === "jwk") {
    const alg = jwkAlgorithm(key.algorithm);
    return { key_ops: [...key.usages], ext: true, ...(alg && { alg }), ...object.export({ format }) };
  }
  if (format === (key.type === "public" ? "spki" : key.type === "private" && "pkcs8"))
    return object.export({ format: "der", type: format as "spki" });
  if (format.startsWith("raw") && key.type === "secret") return object.export();
  const { x, y } =
    format.startsWith("raw") && key.type === "public"
      ? object.export({ format: "jwk" })
      : { x: undefined, y: undefined };
  if (!x)
    throw new DOMException(
      `Unable to export ${key.algorithm.name} ${key.type} key using ${format} format`,
      "NotSupportedError",
    );
  return Buffer.concat([Buffer.from(y ? [4] : []), Buffer.from(x, "base64url"), Buffer.from(y ?? "", "base64url")]);
}

import crypto from "node:crypto";
import { errors } from "../../node/shared/checks.ts";
import { type Algorithm, bytesIn, hashOf, type Key, unsupported } from "./algorithms.ts";

const WRAPPING_IV = new Uint8Array(8).fill(0xa6);
const { from: objectOf } = crypto.KeyObject;

function signing({ name, hash, saltLength }: Algorithm, key: Key): [string | null, crypto.SignKeyObjectInput] {
  if (name === "ECDSA") return [hashOf(hash), { key: objectOf(key), dsaEncoding: "ieee-p1363" }];
  const padding = name === "RSA-PSS" ? crypto.constants.RSA_PKCS1_PSS_PADDING : undefined;
  return [key.algorithm.hash?.name ?? null, { key: objectOf(key), padding, saltLength }];
}

export function sign(algorithm: Algorithm, key: Key, data: Uint8Array): Uint8Array {
  if (algorithm.name === "HMAC") return crypto.createHmac(key.algorithm.hash.name, objectOf(key)).update(data).digest();
  const [hash, options] = signing(algorithm, key);
  return crypto.sign(hash, data, options);
}

export function verify(algorithm: Algorithm, key: Key, signature: Uint8Array, data: Uint8Array): boolean {
  if (algorithm.name === "HMAC") {
    const expected = sign(algorithm, key, data);
    return expected.length === signature.length && crypto.timingSafeEqual(expected, signature);
  }
  const [hash, options] = signing(algorithm, key);
  // Node throws for a signature of the wrong length, which is simply not valid.
  if (algorithm.name === "ECDSA" && signature.length !== 2 * Math.ceil(Number(key.algorithm.namedCurve?.slice(2)) / 8))
    return false;
  return crypto.verify(hash, data, options, signature);
}

/** OpenSSL counts with the whole block, which is the same unless the counter's own bits run over. */
function checkCounter(counter: Uint8Array, bits: number, size: number): void {
  const start = BigInt.asUintN(bits, BigInt(`0x${Buffer.from(counter).toString("hex")}`));
  if (bits < 128 && start + BigInt(Math.ceil(size / 16)) > 2n ** BigInt(bits)) {
    throw errors().unavailable("An AES-CTR counter that wraps around", "Start it lower, or give it more bits.");
  }
}

export function cipher(encrypts: boolean, algorithm: Algorithm, key: Key, data: Uint8Array): Uint8Array {
  const { name, label, counter, additionalData, tagLength = 128 } = algorithm;
  if (name === "RSA-OAEP") {
    const options = { key: objectOf(key), oaepHash: key.algorithm.hash.name, oaepLabel: label as Uint8Array };
    return encrypts ? crypto.publicEncrypt(options, data) : crypto.privateDecrypt(options, data);
  }
  const bits = key.algorithm.length;
  const mode = (name === "AES-KW" ? `aes${bits}-wrap` : `aes-${bits}-${name.slice("AES-".length)}`) as "aes-256-gcm";
  const iv = name === "AES-KW" ? WRAPPING_IV : bytesIn(name === "AES-CTR" ? counter : algorithm.iv, "iv");
  if (name === "AES-CTR") checkCounter(iv, Number(algorithm.length), data.length);
  const authTagLength = name === "AES-GCM" ? tagLength / 8 : undefined;
  const made = encrypts
    ? crypto.createCipheriv(mode, objectOf(key), iv, { authTagLength })
    : crypto.createDecipheriv(mode, objectOf(key), iv, { authTagLength });
  const steps = made as crypto.CipherGCM & crypto.DecipherGCM;
  const end = authTagLength && !encrypts ? -authTagLength : undefined;
  if (end) steps.setAuthTag(data.subarray(end));
  if (authTagLength && additionalData) steps.setAAD(bytesIn(additionalData, "additionalData"));
  const parts = [steps.update(data.subarray(0, end)), steps.final()];
  return Buffer.concat(authTagLength && encrypts ? [...parts, steps.getAuthTag()] : parts);
}

export function deriveBits(algorithm: Algorithm, key: Key, bits: number | null | undefined): Uint8Array {
  const { name, hash, salt, info, iterations } = algorithm;
  if (name === "HKDF" || name === "PBKDF2") {
    if (typeof bits !== "number" || bits % 8 !== 0)
      throw new DOMException("length must be a multiple of 8", "OperationError");
    const [secret, digest, salted] = [objectOf(key).export(), hashOf(hash), bytesIn(salt, "salt")];
    if (bits === 0) return new Uint8Array();
    if (name === "PBKDF2") return crypto.pbkdf2Sync(secret, salted, iterations as number, bits / 8, digest);
    return new Uint8Array(crypto.hkdfSync(digest, secret, salted, bytesIn(info, "info"), bits / 8));
  }
  if (!/^(ECDH|X)/.test(name)) throw unsupported();
  const shared = crypto.diffieHellman({ privateKey: objectOf(key), publicKey: objectOf(algorithm.public as Key) });
  const wanted = bits ?? shared.length * 8;
  if (wanted > shared.length * 8) throw new DOMException("derived bit length is too small", "OperationError");
  return shared.subarray(0, Math.ceil(wanted / 8)).map((byte, at) => byte & (0xff00 >> Math.min(8, wanted - 8 * at)));
}

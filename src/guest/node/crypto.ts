import { host, load } from "../kernel.ts";
import { fillRandom, getRandomValues, uuid } from "../web/random.ts";
import { type CipherArguments, Cipheriv, Decipheriv } from "./crypto/ciphers.ts";
import { KeyObject, secretOf, toBuffer } from "./crypto/data.ts";
import { createHash, createHmac, Hash, Hmac, hash } from "./crypto/hashes.ts";
import { bytesOf, isBinary } from "./shared/bytes.ts";
import { callingBack } from "./shared/callback.ts";
import { checkInteger, checkString } from "./shared/checks.ts";
import { coded, outOfRange, wrongType } from "./shared/errors.ts";
import { withLazy } from "./shared/lazy.ts";
import { refusingAll } from "./shared/refusing.ts";

const MOST = 2 ** 31 - 1;
const RANDOM_RANGE = 2 ** 48;
const ASYMMETRIC = `Certificate DiffieHellman DiffieHellmanGroup ECDH Sign Verify X509Certificate checkPrime checkPrimeSync
createDiffieHellman createDiffieHellmanGroup createECDH createPrivateKey createPublicKey createSign createVerify
diffieHellman generateKey generateKeyPair generateKeyPairSync generateKeySync generatePrime generatePrimeSync
getCipherInfo getCurves getDiffieHellman privateDecrypt privateEncrypt publicDecrypt publicEncrypt sign verify argon2
argon2Sync`;

const web = (): typeof import("../web/crypto.ts").crypto => load("web/crypto").crypto;

function binary(value: unknown, name: string): Uint8Array {
  if (isBinary(value)) return bytesOf(value);
  throw wrongType(name, "an instance of ArrayBuffer, Buffer, TypedArray, or DataView", value);
}

/** For the functions that have one name for both forms. */
function eitherForm<Args extends unknown[]>(work: (...args: Args) => unknown): (...args: Args) => unknown {
  return (...args) => (typeof args.at(-1) === "function" ? callingBack(work) : work)(...args);
}

function randomBytes(size: number): Buffer {
  const whole = typeof size === "number" ? Math.trunc(size) : size;
  return toBuffer(fillRandom(new Uint8Array(checkInteger(whole, "size", 0, MOST))));
}

function randomFillSync(target: Uint8Array, offset = 0, size?: number): Uint8Array {
  const bytes = binary(target, "buf");
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  const start = checkInteger(offset * unit, "offset", 0, bytes.length);
  const end =
    size === undefined ? bytes.length : checkInteger(start + size * unit, "size + offset", start, bytes.length);
  fillRandom(bytes.subarray(start, end));
  return target;
}

function randomInt(first: number, second?: number): number {
  const [min, max] = second === undefined ? [0, first] : [first, second];
  if (!Number.isSafeInteger(min)) throw wrongType("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw wrongType("max", "a safe integer", max);
  if (max <= min) throw outOfRange("max", `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= RANDOM_RANGE)
    throw outOfRange(second === undefined ? "max" : "max - min", `<= ${RANDOM_RANGE - 1}`, range);
  for (;;) {
    const drawn = fillRandom(new Uint8Array(6)).reduce((sum, byte) => sum * 256 + byte, 0);
    // Past the last whole multiple, low values would be favoured.
    if (drawn < RANDOM_RANGE - (RANDOM_RANGE % range)) return min + (drawn % range);
  }
}

function timingSafeEqual(first: unknown, second: unknown): boolean {
  const [a, b] = [binary(first, "buf1"), binary(second, "buf2")];
  if (a.length === b.length) return a.reduce((differs, byte, i) => differs | (byte ^ (b[i] as number)), 0) === 0;
  throw coded(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
}

function pbkdf2Sync(password: unknown, salt: unknown, iterations: number, size: number, digest: unknown): Buffer {
  checkString(digest, "digest");
  const sizes = [checkInteger(iterations, "iterations", 1, MOST), checkInteger(size, "keylen", 0, MOST)] as const;
  return toBuffer(host("codec", "pbkdf2", secretOf(password, "password"), secretOf(salt, "salt"), ...sizes, digest));
}

function scryptSync(
  password: unknown,
  salt: unknown,
  size: number,
  given: import("node:crypto").ScryptOptions = {},
): Buffer {
  const { N = given.cost, r = given.blockSize, p = given.parallelization, maxmem } = given;
  const costs = [checkInteger(size, "keylen", 0, MOST), N || 16_384, r || 8, p || 1, maxmem || 2 ** 25] as const;
  return toBuffer(host("codec", "scrypt", secretOf(password, "password"), secretOf(salt, "salt"), ...costs));
}

function hkdfSync(digest: string, key: unknown, salt: unknown, info: unknown, size: number): ArrayBufferLike {
  return host("codec", "hkdf", digest, secretOf(key, "ikm"), secretOf(salt, "salt"), secretOf(info, "info"), size)
    .buffer;
}

export default withLazy(
  {
    ...refusingAll(
      "crypto",
      ASYMMETRIC,
      "It has hashes, HMAC, symmetric ciphers, pbkdf2, scrypt, hkdf and random values.",
    ),
    Hash,
    Hmac,
    Cipheriv,
    Decipheriv,
    KeyObject,
    createHash,
    createHmac,
    hash,
    createCipheriv: (...args: CipherArguments): Cipheriv => new Cipheriv(...args),
    createDecipheriv: (...args: CipherArguments): Decipheriv => new Decipheriv(...args),
    createSecretKey: (key: unknown, encoding?: string): KeyObject => new KeyObject(secretOf(key, "key", encoding)),
    getHashes: (): object => host("codec", "table", "hashes"),
    getCiphers: (): object => host("codec", "table", "ciphers"),
    getFips: (): number => 0,
    getRandomValues,
    randomBytes: eitherForm(randomBytes),
    pseudoRandomBytes: eitherForm(randomBytes),
    randomInt: eitherForm(randomInt),
    randomFillSync,
    randomFill: callingBack(randomFillSync),
    randomUUID: (): string => uuid(4),
    randomUUIDv7: (): string => uuid(7),
    timingSafeEqual,
    pbkdf2Sync,
    pbkdf2: callingBack(pbkdf2Sync),
    scryptSync,
    scrypt: callingBack(scryptSync),
    hkdfSync,
    hkdf: callingBack(hkdfSync),
  },
  { webcrypto: web, subtle: () => web().subtle, constants: () => host("codec", "table", "crypto") },
);

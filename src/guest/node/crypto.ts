import { host, load } from "../kernel.ts";
import { fillRandom, getRandomValues, uuid } from "../web/random.ts";
import { toBuffer } from "./crypto/data.ts";
import { Hash, Hmac, hash } from "./crypto/hashes.ts";
import { bytesOf, isBinary } from "./shared/bytes.ts";
import { callable } from "./shared/callable.ts";
import { callingBack } from "./shared/callback.ts";
import { checkBoolean, checkInteger, checkObject } from "./shared/checks.ts";
import { coded, outOfRange, wrongType } from "./shared/errors.ts";
import { withLazy } from "./shared/lazy.ts";
import { refusingAll } from "./shared/refusing.ts";

const MOST = 2 ** 31 - 1;
const RANDOM_RANGE = 2 ** 48;
/** What node/crypto/keys.ts has, which a script that only hashes need not load. */
const WITH_KEYS =
  `Certificate Cipheriv Decipheriv DiffieHellman DiffieHellmanGroup ECDH KeyObject Sign Verify X509Certificate
argon2 argon2Sync checkPrime checkPrimeSync createCipheriv createDecipheriv createDiffieHellman createDiffieHellmanGroup
createECDH createPrivateKey createPublicKey createSecretKey createSign createVerify decapsulate diffieHellman encapsulate
generateKey generateKeyPair generateKeyPairSync generateKeySync generatePrime generatePrimeSync getCipherInfo getCurves
getDiffieHellman hkdf hkdfSync pbkdf2 pbkdf2Sync privateDecrypt privateEncrypt publicDecrypt publicEncrypt scrypt
scryptSync sign verify`.split(/\s/);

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

function randomId(version: 4 | 7, options: { disableEntropyCache?: unknown } = {}): string {
  checkObject(options, "options");
  const { disableEntropyCache: flag = false } = options;
  checkBoolean(flag, "options.disableEntropyCache");
  return uuid(version);
}

// Scripts also call these two with `new`.
function createHash(algorithm: unknown, options?: object): Hash {
  return new Hash(algorithm, options);
}

function createHmac(algorithm: unknown, key: unknown, options?: object): Hmac {
  return new Hmac(algorithm, key, options);
}

export default withLazy(
  {
    ...refusingAll("crypto", "setEngine setFips", "OpenSSL is set up once for all runs. Leave the call out."),
    Hash: callable(Hash, ["crypto.Hash", "DEP0179"]),
    Hmac: callable(Hmac, ["crypto.Hmac", "DEP0181"]),
    createHash,
    createHmac,
    hash,
    secureHeapUsed: (): object => ({ total: 0, used: 0, utilization: Number.NaN, min: 2 }),
    getHashes: (): object => host("codec", "table", "hashes"),
    getCiphers: (): object => host("codec", "table", "ciphers"),
    getFips: (): number => 0,
    getRandomValues,
    randomBytes: eitherForm(randomBytes),
    pseudoRandomBytes: eitherForm(randomBytes),
    randomInt: eitherForm(randomInt),
    randomFillSync,
    randomFill: callingBack(randomFillSync),
    randomUUID: (options?: object): string => randomId(4, options),
    randomUUIDv7: (options?: object): string => randomId(7, options),
    timingSafeEqual,
  },
  {
    ...Object.fromEntries(WITH_KEYS.map((name) => [name, () => load("node/crypto/keys").members[name]])),
    webcrypto: web,
    subtle: () => web().subtle,
    constants: () => host("codec", "table", "crypto"),
  },
);

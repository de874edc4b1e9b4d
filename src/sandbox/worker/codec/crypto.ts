import type { CipherGCM, DecipherGCM, Hash } from "node:crypto";
import { type CipherStep, type CryptoCalls, stepBytes } from "../../../protocol/codec-calls.ts";
import { MB } from "../../../protocol/limits.ts";
import { unpooled } from "../../../util/bytes.ts";
import type { RunScope } from "../scope.ts";
import { bytes, count, oneOf, text } from "./checks.ts";
import type { Handles } from "./handles.ts";

const STATE_BYTES = 1024;
const STEP_BYTES = stepBytes("hash");
const KEY_BYTES = 65_536;
/** Key derivation cannot be interrupted. These admit the costs that OWASP recommends, and take about a second. */
const MOST_WORK = { pbkdf2: 1_500_000, scrypt: 2 ** 20 };

type Cipher = CipherGCM & DecipherGCM;

const CIPHER_STEPS: Record<Exclude<CipherStep, "update" | "final">, (cipher: Cipher, data: Buffer) => unknown> = {
  setAAD: (cipher, data) => cipher.setAAD(data),
  setAuthTag: (cipher, data) => cipher.setAuthTag(data),
  pad: (cipher) => cipher.setAutoPadding(true),
  noPad: (cipher) => cipher.setAutoPadding(false),
};

// Loaded on first use, because every start of the sandbox would pay for it.
const crypto = (): typeof import("node:crypto") => process.getBuiltinModule("crypto");
const key = (untrusted: unknown): Buffer => bytes(untrusted, KEY_BYTES, "The length of the key or salt");
const keySize = (untrusted: unknown): number => count(untrusted, KEY_BYTES, "The length of the output");

function tagOf(cipher: Cipher): Uint8Array | undefined {
  try {
    return unpooled(cipher.getAuthTag());
  } catch {
    // Node has no other way to ask whether a cipher authenticates.
    return undefined;
  }
}

export function cryptoCalls(scope: RunScope, handles: Handles): CryptoCalls {
  const hash = (handle: unknown): Pick<Hash, "digest"> & { update(data: string | Buffer): unknown } =>
    handles.get<Hash>(handle, crypto().Hash, crypto().Hmac as unknown as typeof Hash);

  return {
    random: (size) => crypto().randomFillSync(new Uint8Array(count(size, STEP_BYTES, "The number of bytes"))),
    openHash(algorithm, size) {
      const options = size === undefined ? undefined : { outputLength: keySize(size) };
      return handles.open(STATE_BYTES, crypto().createHash(text(algorithm), options));
    },
    openHmac: (algorithm, secret) => handles.open(STATE_BYTES, crypto().createHmac(text(algorithm), key(secret))),
    copyHash: (handle) => handles.open(STATE_BYTES, handles.get<Hash>(handle, crypto().Hash).copy()),
    updateHash(handle, data) {
      hash(handle).update(typeof data === "string" ? text(data, STEP_BYTES) : bytes(data, STEP_BYTES));
    },
    digest(handle) {
      const digest = hash(handle).digest("hex");
      handles.close(handle);
      return digest;
    },
    pbkdf2(password, salt, iterations, size, digest) {
      const blocks = Math.ceil(keySize(size) / crypto().hash(text(digest), "", "buffer").length) || 1;
      const rounds = count(iterations, Math.floor(MOST_WORK.pbkdf2 / blocks), "The number of iterations");
      return unpooled(crypto().pbkdf2Sync(key(password), key(salt), rounds, size, digest));
    },
    scrypt(password, salt, size, N, r, p, maxmem) {
      // Node reads a zero as its default, which would hide the work from this check.
      const [cost = 0, block = 0, lanes = 0] = [N, r, p].map((n) => count(n, MOST_WORK.scrypt, "A cost") || NaN);
      count(cost * block * lanes, MOST_WORK.scrypt, "N * r * p");
      const needed = 128 * block * (cost + lanes);
      if (needed > scope.job.limits.memoryMb * MB) scope.exceed("memoryMb", "The memory that scrypt needs");
      const options = { N, r, p, maxmem: count(maxmem, Number.MAX_SAFE_INTEGER, "maxmem") };
      return unpooled(crypto().scryptSync(key(password), key(salt), keySize(size), options));
    },
    hkdf: (digest, secret, salt, info, size) =>
      new Uint8Array(crypto().hkdfSync(text(digest), key(secret), key(salt), key(info), keySize(size))),
    openCipher(encrypts, algorithm, secret, iv, tagSize) {
      const create = encrypts ? crypto().createCipheriv : crypto().createDecipheriv;
      const options = tagSize === undefined ? {} : { authTagLength: count(tagSize, 16, "authTagLength") };
      return handles.open(
        STATE_BYTES,
        create(text(algorithm), key(secret), iv === null ? null : key(iv), options as object),
      );
    },
    runCipher(handle, step, data) {
      const cipher = handles.get<object>(handle, crypto().Cipheriv, crypto().Decipheriv) as Cipher;
      const input = bytes(data, STEP_BYTES);
      if (step === "update") return { output: unpooled(cipher.update(input)) };
      if (step === "final") {
        handles.close(handle);
        return { output: unpooled(cipher.final()), tag: tagOf(cipher) };
      }
      CIPHER_STEPS[oneOf(step, ["setAAD", "setAuthTag", "pad", "noPad"] as const)](cipher, input);
      return {};
    },
  };
}

import { MB } from "../../../protocol/limits.ts";
import type { RunScope } from "../scope.ts";
import { count } from "./checks.ts";

/**
 * OpenSSL cannot be interrupted, so work that the arguments show to be long is refused. These admit the costs that OWASP
 * recommends. Work that they do not show, such as a key's own encryption, is left to the watchdog.
 */
const MOST = {
  pbkdf2: 1_500_000,
  scrypt: 2 ** 20,
  argon2: 2 ** 20,
  keyBits: 4096,
  safePrimeBits: 1024,
  outputBytes: 65_536,
};

type Cost = (args: unknown[], scope: RunScope) => void;

/** Node itself refuses what is not such a number, and in better words. */
const whole = (value: unknown, most = 2 ** 31 - 1): number =>
  Number.isInteger(value) && (value as number) > 0 && (value as number) <= most ? (value as number) : 0;
const unsigned = (value: unknown): number => whole(value, 2 ** 32 - 1);
const optionsOf = (value: unknown): Record<string, unknown> => Object(value);
const outputSize = (size: number): number => count(size, MOST.outputBytes, "The length of the output");

function checkPrime(prime: unknown, bitsPerCharacter = 8): void {
  const bytes = Number(optionsOf(prime).byteLength ?? 0);
  const text =
    typeof prime === "bigint"
      ? prime.toString(2).length
      : typeof prime === "string"
        ? prime.length * bitsPerCharacter
        : 0;
  count(text || bytes * 8, 2 * MOST.keyBits, "The number of bits in the prime");
}

function checkMemory(bytes: number, what: string, scope: RunScope): void {
  if (bytes > scope.job.limits.memoryMb * MB) scope.exceed("memoryMb", `The memory that ${what} needs`);
}

export const COSTS: Record<string, Cost> = {
  pbkdf2Sync([, , iterations, size, digest]) {
    const { getHashes, hash } = process.getBuiltinModule("crypto");
    const known = getHashes().find((name) => name === digest && !name.startsWith("shake"));
    const blocks = Math.ceil(outputSize(whole(size)) / (known ? hash(known, "", "buffer").length : 16)) || 1;
    count(whole(iterations), Math.floor(MOST.pbkdf2 / blocks), "The number of iterations");
  },
  scryptSync([, , size, options], scope) {
    const given = optionsOf(options);
    const N = unsigned(given.N ?? given.cost) || 16_384;
    const r = unsigned(given.r ?? given.blockSize) || 8;
    const p = unsigned(given.p ?? given.parallelization) || 1;
    const needed = 128 * r * (N + p);
    outputSize(whole(size));
    if (needed > (Number(given.maxmem) || 32 * MB)) return;
    count(N * r * p, MOST.scrypt, "N * r * p");
    checkMemory(needed, "scrypt", scope);
  },
  argon2Sync([, options], scope) {
    const { memory, passes, tagLength, parallelism } = optionsOf(options);
    outputSize(unsigned(tagLength));
    count(whole(parallelism, 2 ** 24 - 1), 16, "parallelism");
    count(unsigned(memory) * unsigned(passes), MOST.argon2, "memory * passes");
    checkMemory(unsigned(memory) * 1024, "argon2", scope);
  },
  generateKeySync: ([, options]) => void outputSize(whole(optionsOf(options).length) >> 3),
  generateKeyPairSync([, options]) {
    const { modulusLength, primeLength, prime } = optionsOf(options);
    count(unsigned(modulusLength), MOST.keyBits, "modulusLength");
    count(whole(primeLength), MOST.safePrimeBits, "primeLength");
    checkPrime(prime);
  },
  generatePrimeSync([bits, options]) {
    count(whole(bits), optionsOf(options).safe ? MOST.safePrimeBits : MOST.keyBits, "The number of bits");
  },
  checkPrimeSync([candidate, options]) {
    checkPrime(candidate);
    count(whole(optionsOf(options).checks), 256, "The number of checks");
  },
  createDiffieHellman([prime]) {
    count(whole(prime), MOST.safePrimeBits, "The number of bits");
    checkPrime(prime, 4);
  },
};

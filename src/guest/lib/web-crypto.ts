import { load } from "../kernel.ts";
import { bytesOf, isBinary } from "../node/shared/bytes.ts";
import { refusingAll } from "../node/shared/refusing.ts";
import { wrongType } from "./errors.ts";
import { getRandomValues, uuid } from "./random.ts";

const LACKING = "decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey";

async function digest(algorithm: string | { name: string }, data: unknown): Promise<ArrayBufferLike> {
  const name = typeof algorithm === "string" ? algorithm : algorithm.name;
  if (!/^SHA(-1|3?-(256|384|512))$/i.test(name))
    throw new DOMException("Unrecognized algorithm name", "NotSupportedError");
  if (!isBinary(data)) throw wrongType("data", "an instance of ArrayBuffer, Buffer, TypedArray, or DataView", data);
  return load<typeof import("node:crypto")>("node/crypto").hash(name, bytesOf(data), "buffer").buffer;
}

export const crypto = {
  getRandomValues,
  randomUUID: (): string => uuid(4),
  subtle: {
    digest,
    ...refusingAll("crypto.subtle", LACKING, "Use createHmac, createCipheriv, pbkdf2 or hkdf from node:crypto."),
  },
  [Symbol.toStringTag]: "Crypto",
};

import { refusingAll } from "../node/shared/refusing.ts";
import { getRandomValues, uuid } from "./random.ts";
import { digest, importKey, sign, verify } from "./subtle-crypto.ts";

const LACKING = "decrypt deriveBits deriveKey encrypt exportKey generateKey unwrapKey wrapKey";

export const crypto = {
  getRandomValues,
  randomUUID: (): string => uuid(4),
  subtle: {
    digest,
    importKey,
    sign,
    verify,
    ...refusingAll("crypto.subtle", LACKING, "Use createHmac, createCipheriv, pbkdf2 or hkdf from node:crypto."),
  },
  [Symbol.toStringTag]: "Crypto",
};

import { MB } from "../../../protocol/limits.ts";
import { piecesOf } from "../shared/bytes.ts";
import { callable } from "../shared/callable.ts";
import { errors } from "../shared/checks.ts";
import { describeClasses, keepNames } from "../shared/show.ts";
import type { Done } from "../shared/types.ts";
import { dataOf, LazyTransform } from "./data.ts";
import { call, construct, mirror, retire, use } from "./remote.ts";

const PIECE_BYTES = 8 * MB;

/** Calls `update` once for each piece of data that is too large to leave the isolate whole. */
function updates(object: object, data: unknown, from?: unknown, to?: unknown): unknown[] {
  const size = typeof data === "string" ? data.length : ArrayBuffer.isView(data) ? data.byteLength : 0;
  const pieces = size > PIECE_BYTES ? [...piecesOf(dataOf(data, from), PIECE_BYTES)] : [data];
  return pieces.map((piece) => use(object, "update", [piece, from, to]));
}

/** Those that authenticate, and so have a tag. */
const AUTHENTICATED = /gcm|ccm|ocb|poly1305/i;

class Cipher extends LazyTransform {
  constructor(maker: string, args: unknown[]) {
    super(args[3] as object);
    construct(this, maker, args);
  }

  final(encoding?: unknown): unknown {
    const last = use(this, "final", [encoding]);
    Cipheriv.keepTag(this);
    retire(this);
    return last;
  }

  _transform(chunk: unknown, encoding: string, done: Done): void {
    this.push(update.call(this, chunk, encoding));
    done();
  }

  _flush(done: Done): void {
    try {
      this.push(this.final());
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  }
}

function update(this: object, data: unknown, from?: unknown, to?: unknown): unknown {
  const parts = updates(this, data, from, to);
  return parts.length === 1
    ? parts[0]
    : typeof parts[0] === "string"
      ? parts.join("")
      : Buffer.concat(parts as Buffer[]);
}

class Cipheriv extends Cipher {
  readonly #hasTag: boolean;
  #tag: Buffer | undefined;

  constructor(...args: unknown[]) {
    super("createCipheriv", args);
    this.#hasTag = AUTHENTICATED.test(args[0] as string);
  }

  static keepTag(cipher: object): void {
    if (#tag in cipher && cipher.#hasTag) cipher.#tag = use(cipher, "getAuthTag") as Buffer;
  }

  getAuthTag(): Buffer {
    if (this.#tag) return Buffer.from(this.#tag);
    throw errors().coded(Error, "ERR_CRYPTO_INVALID_STATE", "Invalid state for operation getAuthTag");
  }
}

class Decipheriv extends Cipher {
  constructor(...args: unknown[]) {
    super("createDecipheriv", args);
  }
}

class Signer extends LazyTransform {
  constructor(maker: string, algorithm: unknown, options?: object) {
    super(options);
    construct(this, maker, [algorithm]);
  }

  _write(chunk: unknown, encoding: string, done: Done): void {
    updates(this, chunk, encoding);
    done();
  }
}

function updateSigner(this: object, data: unknown, encoding?: unknown): object {
  updates(this, data, encoding);
  return this;
}

function conclude(signer: object, method: string, args: unknown[]): unknown {
  const result = use(signer, method, args);
  retire(signer);
  return result;
}

class Sign extends Signer {
  constructor(algorithm: unknown, options?: object) {
    super("createSign", algorithm, options);
  }

  sign(...args: unknown[]): unknown {
    return conclude(this, "sign", args);
  }
}

class Verify extends Signer {
  constructor(algorithm: unknown, options?: object) {
    super("createVerify", algorithm, options);
  }

  verify(...args: unknown[]): unknown {
    return conclude(this, "verify", args);
  }
}

for (const { prototype } of [Cipheriv, Decipheriv]) Object.assign(prototype, { update, final: Cipher.prototype.final });
for (const { prototype } of [Sign, Verify]) Object.assign(prototype, { update: updateSigner });

function madeBy(maker: string): new (...args: unknown[]) => object {
  return class {
    constructor(...args: unknown[]) {
      construct(this, maker, args);
    }
  };
}

const DiffieHellman = madeBy("createDiffieHellman");
const DiffieHellmanGroup = madeBy("createDiffieHellmanGroup");
const X509Certificate = madeBy("X509Certificate");
const ECDH = Object.assign(madeBy("createECDH"), { convertKey: (...args: unknown[]) => call("ECDH.convertKey", args) });

class Certificate {}
for (const name of ["exportChallenge", "exportPublicKey", "verifySpkac"]) {
  const method = { [name]: (...args: unknown[]) => call(`Certificate.${name}`, args) };
  for (const owner of [Certificate, Certificate.prototype]) Object.assign(owner, method);
}

export class KeyObject {
  constructor(type: unknown, handle: unknown) {
    if (type !== "secret" && type !== "public" && type !== "private") throw errors().wrongValue("type", type);
    throw errors().wrongType("handle", "of type object", handle);
  }

  static from(key: unknown): unknown {
    return call("KeyObject.from", [key]);
  }
}

class SecretKeyObject extends KeyObject {}
class PublicKeyObject extends KeyObject {}
class PrivateKeyObject extends KeyObject {}
const KEY_CLASSES = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject };

export class CryptoKey {
  constructor() {
    throw errors().illegalConstructor();
  }
}

const MIRRORED = { Cipheriv, Decipheriv, Sign, Verify, DiffieHellman, DiffieHellmanGroup, ECDH, X509Certificate };
for (const [name, Kind] of Object.entries({ ...MIRRORED, CryptoKey })) mirror(name as keyof typeof MIRRORED, Kind);
mirror("KeyObject", KeyObject, (handle) => KEY_CLASSES[call("type", [], handle) as keyof typeof KEY_CLASSES].prototype);
keepNames({ ...MIRRORED, Certificate, SecretKeyObject, PublicKeyObject, PrivateKeyObject });
describeClasses({ KeyObject });
describeClasses({ CryptoKey }, "type", "extractable", "algorithm", "usages");

export const classes = {
  ...Object.fromEntries(
    Object.entries({ ...MIRRORED, Certificate }).map(([name, Kind]) => [
      name,
      Kind === X509Certificate ? Kind : callable(Kind),
    ]),
  ),
  KeyObject,
};

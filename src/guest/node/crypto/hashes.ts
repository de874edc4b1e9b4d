import { stepBytes } from "../../../protocol/codec-calls.ts";
import { host } from "../../kernel.ts";
import { encode } from "../buffer/encodings.ts";
import { piecesOf } from "../shared/bytes.ts";
import { checkString, errors } from "../shared/checks.ts";
import { keepNames } from "../shared/show.ts";
import { dataOf, LazyTransform, output, secretOf, toBuffer } from "./data.ts";

const STEP = stepBytes("hash");

function finalized(): Error {
  return errors().coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
}

export class Hash extends LazyTransform {
  #handle: number | undefined;
  /** A stream's digest, which `digest` may still give once. */
  #flushed: string | undefined;

  constructor(handle: number, options?: object) {
    super(options);
    this.#handle = handle;
  }

  #open(): number {
    if (this.#handle === undefined) throw finalized();
    return this.#handle;
  }

  #finish(): string {
    const digest = this.#flushed ?? host("codec", "digest", this.#open());
    this.#handle = this.#flushed = undefined;
    return digest;
  }

  update(data: unknown, encoding?: unknown): this {
    const handle = this.#open();
    const asIs = typeof data === "string" && data.length <= STEP && (encoding === undefined || encoding === "utf8");
    for (const piece of asIs ? [data] : piecesOf(dataOf(data, encoding), STEP))
      host("codec", "updateHash", handle, piece);
    return this;
  }

  digest(encoding?: unknown): string | Buffer {
    return encoding === "hex" ? this.#finish() : output(encode(this.#finish(), "hex"), encoding);
  }

  copy(): Hash {
    return new Hash(host("codec", "copyHash", this.#open()));
  }

  _transform(chunk: unknown, encoding: string, done: () => void): void {
    this.update(chunk, encoding);
    done();
  }

  _flush(done: () => void): void {
    // A listener on the source's `end` may have taken the digest already.
    if (this.#handle !== undefined) {
      this.#flushed = this.#finish();
      this.push(toBuffer(encode(this.#flushed, "hex")));
    }
    done();
  }
}

keepNames({ Hash });

export class Hmac extends Hash {}

export function createHash(algorithm: unknown, options?: { outputLength?: number }): Hash {
  checkString(algorithm, "algorithm");
  return new Hash(host("codec", "openHash", algorithm, options?.outputLength), options);
}

export function createHmac(algorithm: unknown, key: unknown, options?: { encoding?: string }): Hmac {
  checkString(algorithm, "hmac");
  return new Hmac(host("codec", "openHmac", algorithm, secretOf(key, "key", options?.encoding)), options);
}

export function hash(
  algorithm: string,
  data: unknown,
  as: string | { outputEncoding?: string; outputLength?: number } = {},
): string | Buffer {
  const { outputEncoding = "hex", outputLength } = typeof as === "string" ? { outputEncoding: as } : as;
  return createHash(algorithm, { outputLength }).update(data).digest(outputEncoding);
}

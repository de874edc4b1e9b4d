import { stepBytes } from "../../../protocol/codec-calls.ts";
import { host } from "../../kernel.ts";
import { encode, findEncoding } from "../buffer/encodings.ts";
import { piecesOf } from "../shared/bytes.ts";
import { checkInteger, checkObject, checkString, errors } from "../shared/checks.ts";
import { keepNames } from "../shared/show.ts";
import { dataOf, LazyTransform, output, secretOf, toBuffer } from "./data.ts";

const STEP = stepBytes("hash");

function finalized(): Error {
  return errors().coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
}

class Digester extends LazyTransform {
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

  static handleOf(digester: Digester): number {
    return digester.#open();
  }

  static isFinished(digester: Digester): boolean {
    return digester.#handle === undefined && digester.#flushed === undefined;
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

type HashOptions = { outputLength?: number; outputEncoding?: unknown };

function lengthIn(options: HashOptions | undefined): number | undefined {
  const length = options?.outputLength;
  return length === undefined ? undefined : checkInteger(length, "options.outputLength", 0, 2 ** 32 - 1);
}

export class Hash extends Digester {
  constructor(source: unknown, options?: HashOptions) {
    const isCopy = typeof source === "object" && source instanceof Hash;
    if (!isCopy) checkString(source, "algorithm");
    const length = lengthIn(options);
    super(
      isCopy
        ? host("codec", "copyHash", Digester.handleOf(source), length)
        : host("codec", "openHash", source as string, length),
      options,
    );
  }

  copy(options?: HashOptions): Hash {
    return new Hash(this, options);
  }
}

export class Hmac extends Digester {
  constructor(algorithm: unknown, key: unknown, options?: { encoding?: string }) {
    checkString(algorithm, "hmac");
    super(host("codec", "openHmac", algorithm, secretOf(key, options?.encoding)), options);
  }

  /** Unlike a hash, it gives nothing the second time. */
  override digest(encoding?: unknown): string | Buffer {
    return Digester.isFinished(this) ? output(new Uint8Array(), encoding) : super.digest(encoding);
  }
}

keepNames({ Hash, Hmac });

export function hash(algorithm: unknown, data: unknown, as: string | HashOptions = {}): string | Buffer {
  checkString(algorithm, "algorithm");
  if (typeof as !== "string") checkObject(as, "options");
  const { outputEncoding = "hex", outputLength }: HashOptions = typeof as === "string" ? { outputEncoding: as } : as;
  checkString(outputEncoding, "outputEncoding");
  if (!findEncoding(outputEncoding) && outputEncoding.toLowerCase() !== "buffer") {
    throw errors().wrongValue("outputEncoding", outputEncoding);
  }
  return new Hash(algorithm, { outputLength }).update(data).digest(outputEncoding);
}

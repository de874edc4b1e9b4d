import type { StringDecoder } from "node:string_decoder";
import { type CipherStep, stepBytes } from "../../../protocol/codec-calls.ts";
import { host, load } from "../../kernel.ts";
import { piecesOf } from "../shared/bytes.ts";
import { checkString, errors } from "../shared/checks.ts";
import { dataOf, LazyTransform, secretOf, toBuffer } from "./data.ts";

export type CipherArguments = [algorithm: unknown, key: unknown, iv: unknown, options?: { authTagLength?: number }];

function wrongState(operation: string): Error {
  return errors().coded(Error, "ERR_CRYPTO_INVALID_STATE", `Invalid state for operation ${operation}`);
}

class Cipher extends LazyTransform {
  #handle: number | undefined;
  #tag: Uint8Array | undefined;
  #decoder: StringDecoder | undefined;

  constructor(encrypts: boolean, [algorithm, key, iv, options]: CipherArguments) {
    super(options);
    checkString(algorithm, "cipher");
    const vector = iv === null ? null : secretOf(iv, "iv");
    this.#handle = host(
      "codec",
      "openCipher",
      encrypts,
      algorithm,
      secretOf(key, "key"),
      vector,
      options?.authTagLength,
    );
  }

  #run(step: CipherStep, data: Uint8Array = new Uint8Array()): Buffer {
    const handle = this.#handle;
    if (handle === undefined) throw wrongState(step);
    if (step === "final") this.#handle = undefined;
    const { output = new Uint8Array(), tag } = host("codec", "runCipher", handle, step, data);
    this.#tag = tag;
    return toBuffer(output);
  }

  #present(bytes: Buffer, encoding: string | undefined, method: "write" | "end"): string | Buffer {
    if (!encoding || encoding === "buffer") return bytes;
    const { StringDecoder } = load<typeof import("node:string_decoder")>("node/string_decoder");
    this.#decoder ??= new StringDecoder(encoding as BufferEncoding);
    return this.#decoder[method](bytes);
  }

  update(data: unknown, inputEncoding?: string, outputEncoding?: string): string | Buffer {
    const parts = Array.from(piecesOf(dataOf(data, inputEncoding), stepBytes("hash")), (piece) =>
      this.#run("update", piece),
    );
    return this.#present(
      load<typeof import("node:buffer")>("node/buffer").Buffer.concat(parts),
      outputEncoding,
      "write",
    );
  }

  final(outputEncoding?: string): string | Buffer {
    return this.#present(this.#run("final"), outputEncoding, "end");
  }

  setAutoPadding(pads: unknown): this {
    this.#run(pads ? "pad" : "noPad");
    return this;
  }

  setAAD(data: unknown, options?: { encoding?: string; plaintextLength?: number }): this {
    if (options?.plaintextLength !== undefined)
      throw errors().unavailable("plaintextLength", "Use GCM in place of CCM.");
    this.#run("setAAD", secretOf(data, "buffer", options?.encoding));
    return this;
  }

  setAuthTag(tag: unknown, encoding?: string): this {
    this.#run("setAuthTag", secretOf(tag, "buffer", encoding));
    return this;
  }

  getAuthTag(): Buffer {
    if (!this.#tag) throw wrongState("getAuthTag");
    return toBuffer(this.#tag.slice());
  }

  _transform(chunk: unknown, encoding: string, done: (error: null, output: unknown) => void): void {
    done(null, this.update(chunk, encoding));
  }

  _flush(done: (error?: unknown) => void): void {
    try {
      this.push(this.final());
    } catch (error) {
      done(error);
      return;
    }
    done();
  }
}

export class Cipheriv extends Cipher {
  constructor(...args: CipherArguments) {
    super(true, args);
  }
}

export class Decipheriv extends Cipher {
  constructor(...args: CipherArguments) {
    super(false, args);
  }
}

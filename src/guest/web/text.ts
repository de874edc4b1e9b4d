import { host } from "../kernel.ts";
import { decode, encode, encodeInto } from "../node/buffer/encodings.ts";
import { bytesOf, isBinary, tight } from "../node/shared/bytes.ts";
import { checkString, errors } from "../node/shared/checks.ts";
import { describeClasses } from "../node/shared/show.ts";

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Uint8Array {
    return encode(`${text}`, "utf8");
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    checkString(text, "src");
    const written = encodeInto(text, "utf8", target);
    return { read: decode(target.subarray(0, written), "utf8").length, written };
  }
}

export class TextDecoder {
  readonly #encoding: string;
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  /** The worker's decoder, while a stream is unfinished. */
  #handle: number | undefined;

  constructor(label: unknown = "utf-8", options: { fatal?: boolean; ignoreBOM?: boolean } | null = null) {
    this.#encoding = label === "utf-8" ? label : host("codec", "charset", `${label}`);
    this.#fatal = !!options?.fatal;
    this.#ignoreBOM = !!options?.ignoreBOM;
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBOM;
  }

  decode(input: unknown = new Uint8Array(), options: { stream?: boolean } | null = null): string {
    if (!isBinary(input)) {
      const message = 'The "input" argument must be an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView.';
      throw errors().coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
    }
    const more = !!options?.stream;
    if (!more && this.#handle === undefined && this.#encoding === "utf-8" && !this.#fatal) {
      const text = decode(bytesOf(input), "utf8");
      return !this.#ignoreBOM && text.startsWith("\ufeff") ? text.slice(1) : text;
    }
    const handle = this.#handle ?? host("codec", "openDecoder", this.#encoding, this.#fatal, this.#ignoreBOM);
    this.#handle = more ? handle : undefined;
    return host("codec", "runDecoder", handle, tight(bytesOf(input)), more);
  }
}

describeClasses({ TextEncoder }, "encoding");
describeClasses({ TextDecoder }, "encoding", "fatal", "ignoreBOM");

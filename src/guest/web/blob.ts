import { Buffer } from "node:buffer";
import { load } from "../kernel.ts";
import { bytesOf, isBinary } from "../node/shared/bytes.ts";
import { checkGiven, errors } from "../node/shared/checks.ts";
import { describeClasses } from "../node/shared/show.ts";
import { TextDecoder } from "./text.ts";

export class Blob {
  readonly #bytes: Buffer;
  readonly #type: string;

  constructor(parts: Iterable<unknown> = [], { type = "", endings }: { type?: string; endings?: string } = {}) {
    if (typeof parts !== "object" || !parts?.[Symbol.iterator])
      throw errors().wrongType("sources", "a sequence", parts);
    const toBytes = (part: unknown): Uint8Array => {
      if (part instanceof Blob) return part.#bytes;
      if (isBinary(part)) return bytesOf(part);
      return Buffer.from(endings === "native" ? `${part}`.replaceAll("\r\n", "\n") : `${part}`);
    };
    this.#bytes = Buffer.concat(Array.from(parts, toBytes));
    this.#type = /[^ -~]/.test(type) ? "" : `${type}`.toLowerCase();
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return new Uint8Array(this.#bytes);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return new Uint8Array(this.#bytes).buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(this.#bytes);
  }

  stream(): unknown {
    const { ReadableStream } = load<typeof import("node:stream/web")>("node/stream.web");
    return ReadableStream.from(this.size === 0 ? [] : [new Uint8Array(this.#bytes)]);
  }
}

export class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  constructor(...given: [parts: Iterable<unknown>, name: string, options?: { type?: string; lastModified?: number }]) {
    checkGiven(given, "fileBits", "fileName");
    const [parts, name, options = {}] = given;
    super(parts, options);
    this.#name = `${name}`;
    this.#lastModified = Number(options.lastModified ?? Date.now());
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}

describeClasses({ Blob }, "size", "type");
describeClasses({ File }, "size", "type", "name", "lastModified");

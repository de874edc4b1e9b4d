import { bytesOf } from "../../node/shared/bytes.ts";
import type { Headers } from "./headers.ts";

/** Text stays text for as long as it can: most bodies are JSON, and then no byte is ever encoded. */
export type BodyContent = string | Uint8Array;
type BodySource = BodyContent | Blob | AsyncIterable<BodyContent>;

/** By tag, because naming the class would load its unit. */
function is<Kind>(value: unknown, tag: string): value is Kind {
  return (value as Record<symbol, unknown>)[Symbol.toStringTag] === tag;
}

function isBlob(value: unknown): value is Blob {
  return is(value, "Blob") || is(value, "File");
}

function toBytes(content: BodyContent): Uint8Array<ArrayBuffer> {
  return typeof content === "string" ? new TextEncoder().encode(content) : new Uint8Array(content);
}

function multipart(form: FormData): [Blob, string] {
  const boundary = `----formdata-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}`;
  const quoted = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = Array.from(form).flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    if (typeof value === "string") return [`${head}\r\n\r\n`, value.replace(/\r\n?|\n/g, "\r\n"), "\r\n"];
    const type = value.type || "application/octet-stream";
    return [`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n"];
  });
  return [new Blob([...parts, `--${boundary}--\r\n`]), `multipart/form-data; boundary=${boundary}`];
}

function extract(init: NonNullable<unknown>): [BodySource, type?: string] {
  if (init instanceof ArrayBuffer) return [new Uint8Array(init.slice(0))];
  if (ArrayBuffer.isView(init)) return [bytesOf(init).slice()];
  if (isBlob(init)) return [init, init.type];
  if (is<FormData>(init, "FormData")) return multipart(init);
  if (typeof init === "object" && Symbol.asyncIterator in init) return [init as AsyncIterable<BodyContent>];
  const type = is(init, "URLSearchParams") ? "application/x-www-form-urlencoded" : "text/plain";
  return [`${init}`.toWellFormed(), `${type};charset=UTF-8`];
}

async function drain(source: BodySource): Promise<BodyContent> {
  if (typeof source === "string" || source instanceof Uint8Array) return source;
  if (isBlob(source)) return new Uint8Array(await source.arrayBuffer());
  return Buffer.concat(await Array.fromAsync(source, toBytes));
}

/** A body that can be read once. Requests and responses hand it on without copying. */
export class Payload {
  readonly type: string | undefined;
  used = false;
  #source: BodySource;
  #stream: ReadableStream<Uint8Array> | undefined;

  constructor(source: BodySource, type?: string) {
    this.#source = source;
    this.type = type;
  }

  static from(init: unknown): Payload | null {
    if (init === undefined || init === null) return null;
    return init instanceof Payload ? init : new Payload(...extract(init));
  }

  get stream(): ReadableStream<Uint8Array> {
    this.#stream ??= new ReadableStream(
      {
        pull: async (controller) => {
          const bytes = toBytes(await this.#take());
          if (bytes.length > 0) controller.enqueue(bytes);
          controller.close();
        },
        cancel: () => {
          this.used = true;
        },
      },
      { highWaterMark: 0 },
    );
    return this.#stream;
  }

  async read(): Promise<BodyContent> {
    this.#assertUnread();
    return this.#take();
  }

  clone(): Payload {
    this.#assertUnread();
    const source = this.#source;
    if (typeof source === "string" || !(Symbol.asyncIterator in source)) return new Payload(source);
    const [kept, given] = ReadableStream.from(source).tee();
    this.#source = kept;
    return new Payload(given);
  }

  #take(): Promise<BodyContent> {
    this.used = true;
    return drain(this.#source);
  }

  #assertUnread(): void {
    if (this.used || this.#stream?.locked) throw new TypeError("Body is unusable: Body has already been read");
  }
}

export const payload = Symbol("payload");

/** What requests and responses share. */
export class Body {
  readonly #payload: Payload | null;
  readonly #headers: Headers;

  constructor(body: Payload | null, headers: Headers) {
    this.#payload = body;
    this.#headers = headers;
    if (body?.type && !headers.has("content-type")) headers.set("content-type", body.type);
  }

  get [payload](): Payload | null {
    return this.#payload;
  }

  get headers(): Headers {
    return this.#headers;
  }

  get body(): ReadableStream<Uint8Array> | null {
    return this.#payload?.stream ?? null;
  }

  get bodyUsed(): boolean {
    return this.#payload?.used ?? false;
  }

  async text(): Promise<string> {
    const content = (await this.#payload?.read()) ?? "";
    return typeof content === "string" ? content.replace(/^\ufeff/, "") : new TextDecoder().decode(content);
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return toBytes((await this.#payload?.read()) ?? "");
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.#headers.get("content-type")?.replace(/; +/g, ";") ?? "" });
  }

  async formData(): Promise<never> {
    throw new TypeError("formData() is not available in the sandbox. Use new URLSearchParams(await body.text()).");
  }
}

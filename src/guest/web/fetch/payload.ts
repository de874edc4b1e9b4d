import { load } from "../../kernel.ts";
import { bytesOf } from "../../node/shared/bytes.ts";

/** Text stays text for as long as it can: most bodies are JSON, and then no byte is ever encoded. */
export type BodyContent = string | Uint8Array;
type BodySource = BodyContent | Blob | AsyncIterable<BodyContent>;
/** `_disturbed` is web-streams-polyfill's. */
type WebStream = ReadableStream<Uint8Array> & { _disturbed?: boolean };

/** By tag, because naming the class would load its unit. */
function is(value: unknown, tag: string): boolean {
  return (value as Record<symbol, unknown>)[Symbol.toStringTag] === tag;
}

/** Packages such as form-data give their own classes these tags, and Node does not go by them. */
function isBlob(value: unknown): value is Blob {
  return (is(value, "Blob") || is(value, "File")) && value instanceof load("web/blob").Blob;
}

function isForm(value: unknown): value is FormData {
  return is(value, "FormData") && value instanceof load("web/form-data").FormData;
}

function isWebStream(value: unknown): value is WebStream {
  return is(value, "ReadableStream");
}

export function isStreamed(value: unknown): value is AsyncIterable<BodyContent> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}

/** What is left of a web stream or of one of Node's would pass for the whole body. */
function isSpent(stream: object): boolean {
  return ["locked", "_disturbed", "readableDidRead", "readableAborted"].some((flag) => Reflect.get(stream, flag));
}

export function toBytes(content: BodyContent): Uint8Array<ArrayBuffer> {
  if (typeof content === "string") return new TextEncoder().encode(content);
  return new Uint8Array(content instanceof Uint8Array ? content : Buffer.from(content));
}

function multipart(form: FormData): [Blob, string] {
  const boundary = `----formdata-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}`;
  const quoted = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const withCrLf = (text: string): string => text.replace(/\r\n?|\n/g, "\r\n");
  const parts = Array.from(form).flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrLf(name))}`;
    if (typeof value === "string") return [`${head}\r\n\r\n`, withCrLf(value), "\r\n"];
    const filename = value.name && `; filename=${quoted(value.name)}`;
    return [`${head}${filename}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`, value, "\r\n"];
  });
  return [new Blob([...parts, `--${boundary}--\r\n`]), `multipart/form-data; boundary=${boundary}`];
}

function extract(init: NonNullable<unknown>): [BodySource, type?: string] {
  if (init instanceof ArrayBuffer) return [new Uint8Array(init.slice(0))];
  if (ArrayBuffer.isView(init)) return [bytesOf(init).slice()];
  if (isBlob(init)) return [init, init.type];
  if (isForm(init)) return multipart(init);
  if (isStreamed(init)) {
    if (isSpent(init)) throw new TypeError("Response body object should not be disturbed or locked");
    return [init];
  }
  const type = is(init, "URLSearchParams") ? "application/x-www-form-urlencoded" : "text/plain";
  return [`${init}`.toWellFormed(), `${type};charset=UTF-8`];
}

async function* chunksOf(source: BodySource): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  if (isStreamed(source)) for await (const chunk of source) yield toBytes(chunk);
  else yield isBlob(source) ? new Uint8Array(await source.arrayBuffer()) : toBytes(source);
}

/** It leaves the stream locked. As in Node, a stream of text can be sent, but not read. */
async function drain(stream: WebStream, isSent: boolean): Promise<Uint8Array> {
  const reader = stream.getReader();
  const chunks: Uint8Array[] = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    if (!isSent && !(next.value instanceof Uint8Array)) throw new TypeError("Received non-Uint8Array chunk");
    chunks.push(toBytes(next.value));
  }
  return Buffer.concat(chunks);
}

function streamOf(source: BodySource, signal: AbortSignal | undefined): WebStream {
  const chunks = chunksOf(source);
  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      signal?.throwIfAborted();
      let next = await chunks.next();
      while (next.value?.length === 0) next = await chunks.next();
      if (!next.done) return controller.enqueue(next.value);
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel: async () => void (await chunks.return(undefined)),
  });
}

/** A body that can be read once. It becomes a web stream only if one is asked for. */
export class Payload {
  readonly type: string | undefined;
  #source: BodySource;
  #isTaken = false;
  /** That of the request which this answers. */
  readonly #signal: AbortSignal | undefined;

  constructor(source: BodySource, type?: string, signal?: AbortSignal) {
    this.#source = source;
    this.type = type;
    this.#signal = signal;
  }

  static from(init: unknown): Payload | null {
    if (init === undefined || init === null) return null;
    return init instanceof Payload ? init : new Payload(...extract(init));
  }

  get used(): boolean {
    return this.#isTaken || (isWebStream(this.#source) && this.#source._disturbed === true);
  }

  get stream(): WebStream {
    if (isWebStream(this.#source)) return this.#source;
    const stream = streamOf(this.#source, this.#signal);
    if (this.#isTaken) stream.getReader();
    this.#source = stream;
    return stream;
  }

  async read(isSent = false): Promise<BodyContent> {
    const source = this.#take();
    this.#signal?.throwIfAborted();
    if (typeof source === "string" || source instanceof Uint8Array) return source;
    return isWebStream(source) ? drain(source, isSent) : Buffer.concat(await Array.fromAsync(chunksOf(source)));
  }

  /** Hands the body on to another request, without copying it. */
  move(): Payload {
    return new Payload(this.#take());
  }

  clone(): Payload {
    this.#assertUnread();
    if (!isStreamed(this.#source)) return new Payload(this.#source, undefined, this.#signal);
    const [kept, given] = this.stream.tee();
    this.#source = kept;
    return new Payload(given, undefined, this.#signal);
  }

  #take(): BodySource {
    this.#assertUnread();
    this.#isTaken = true;
    return this.#source;
  }

  #assertUnread(): void {
    if (this.#isTaken || (isWebStream(this.#source) && isSpent(this.#source))) {
      throw new TypeError("Body is unusable: Body has already been read");
    }
  }
}

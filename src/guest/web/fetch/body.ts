import type { Headers } from "./headers.ts";
import { type Payload, toBytes } from "./payload.ts";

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

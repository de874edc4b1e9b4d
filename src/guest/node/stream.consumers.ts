import { Buffer } from "node:buffer";
import { load } from "../kernel.ts";
import { TextDecoder } from "../web/text.ts";

type Source = AsyncIterable<string | Uint8Array>;

async function blob(source: Source): Promise<InstanceType<typeof import("../web/blob.ts").Blob>> {
  return new (load("web/blob").Blob)(await Array.fromAsync(source));
}

async function arrayBuffer(source: Source): Promise<ArrayBuffer> {
  return (await blob(source)).arrayBuffer();
}

async function text(source: Source): Promise<string> {
  const decoder = new TextDecoder();
  let whole = "";
  for await (const chunk of source)
    whole += typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
  return whole + decoder.decode();
}

export default {
  blob,
  arrayBuffer,
  text,
  buffer: async (source: Source): Promise<Buffer> => Buffer.from(await arrayBuffer(source)),
  bytes: async (source: Source): Promise<Uint8Array> => new Uint8Array(await arrayBuffer(source)),
  json: async (source: Source): Promise<unknown> => JSON.parse(await text(source)),
};

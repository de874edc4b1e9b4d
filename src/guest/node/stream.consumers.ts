import { Buffer } from "node:buffer";
import { load } from "../kernel.ts";
import { TextDecoder } from "../web/text.ts";

type Chunks = AsyncIterable<string | Uint8Array>;

async function blob(source: Chunks): Promise<InstanceType<typeof import("../web/blob.ts").Blob>> {
  return new (load("web/blob").Blob)(await Array.fromAsync(source));
}

async function arrayBuffer(source: Chunks): Promise<ArrayBuffer> {
  return (await blob(source)).arrayBuffer();
}

async function text(source: Chunks): Promise<string> {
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
  buffer: async (source: Chunks): Promise<Buffer> => Buffer.from(await arrayBuffer(source)),
  bytes: async (source: Chunks): Promise<Uint8Array> => new Uint8Array(await arrayBuffer(source)),
  json: async (source: Chunks): Promise<unknown> => JSON.parse(await text(source)),
};

import type { CryptoValue } from "./crypto-calls.ts";

/** Pure jobs that the worker's own Node does for a guest, exactly and within the run's limits. */
export interface CodecCalls extends TextCalls, CryptoCalls, ZlibCalls {
  close(handle: Handle): void;
  /** The isolate's own memory, in bytes. */
  heap(): { used: number; total: number; external: number };
}

/** Names state that the worker holds until the guest finishes with it, or the run ends. */
export type Handle = number;

export interface TextCalls {
  encode(text: string, encoding: string): Uint8Array;
  decode(bytes: Uint8Array, encoding: string): string;
  byteLength(text: string, encoding: string): number;
  /** The standard name for a `TextDecoder` label. */
  charset(label: string): string;
  openDecoder(charset: string, fatal: boolean, ignoreBOM: boolean): Handle;
  /** Closes the handle, unless `more` is to come. */
  runDecoder(handle: Handle, bytes: Uint8Array, more: boolean): string;
  parseUrl(input: string, base: string | undefined): UrlParts | null;
  changeUrl(href: string, part: string, value: string): UrlParts;
  domain(to: "ascii" | "unicode", name: string): string;
  ipVersion(address: string): number;
  /** Takes the configuration of `util.parseArgs` as JSON text. */
  parseArgs(config: string): { values: object; positionals: string[]; tokens?: object[] };
  parseEnv(content: string): [name: string, value: string | undefined][];
  /** Tables that are the same on every machine of a platform. */
  table(name: Table): object;
}

type Table =
  | "os"
  | "zlib"
  | "crypto"
  | "hashes"
  | "ciphers"
  | "http"
  | "http2"
  | "performance"
  | "dns"
  | "tls"
  | "systemErrors"
  | "release"
  | "versions";

export const URL_PARTS = [
  "href",
  "origin",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
] as const;

/** The `URL_PARTS`, one a line: none can hold a line break, and a string crosses far faster than an object. */
export type UrlParts = string;

export interface CryptoCalls {
  random(size: number): Uint8Array;
  openHash(algorithm: string, outputLength: number | undefined): Handle;
  openHmac(algorithm: string, key: Uint8Array): Handle;
  copyHash(handle: Handle, outputLength: number | undefined): Handle;
  /** A string is hashed as UTF-8. */
  updateHash(handle: Handle, data: string | Uint8Array): void;
  /** Closes the handle, and gives hex: a short string crosses several times faster than bytes. */
  digest(handle: Handle): string;
  /** Calls a function, or uses a member of `self`, that crypto-calls.ts lists. */
  crypto(name: string, self: Handle | undefined, args: CryptoValue): CryptoValue;
}

export const ZLIB_ENGINES = [
  "Deflate",
  "Inflate",
  "DeflateRaw",
  "InflateRaw",
  "Gzip",
  "Gunzip",
  "Unzip",
  "BrotliCompress",
  "BrotliDecompress",
  "ZstdCompress",
  "ZstdDecompress",
] as const;

export type ZlibEngine = (typeof ZLIB_ENGINES)[number];

/** The most input that one call takes, so that a deadline is never kept waiting for long. */
export function stepBytes(work: ZlibEngine | "hash", level = 0): number {
  // Above its default level, deflate can take seconds on a megabyte that was made to slow it.
  if (level > 6) return 2 ** 16;
  return work === "BrotliCompress" ? 2 ** 18 : work === "ZstdCompress" ? 2 ** 20 : 2 ** 22;
}

export interface ZlibSettings {
  level?: number;
  windowBits?: number;
  memLevel?: number;
  strategy?: number;
  pledgedSrcSize?: number;
  dictionary?: Uint8Array;
  params?: Record<number, number | boolean>;
}

/** With `more`, the output was cut short: call again without input. `unread` bytes lie past the end of the data. */
export type ZlibStep =
  { output: Uint8Array; more: boolean; unread: number } | { failure: { message: string; errno: number; code: string } };

export interface ZlibCalls {
  crc32(data: Uint8Array, value: number): number;
  /** With `whole`, the guest keeps all the output, so there is a limit on its total. */
  openZlib(engine: ZlibEngine, settings: ZlibSettings, whole: boolean): Handle;
  tuneZlib(handle: Handle, level: number, strategy: number): void;
  runZlib(handle: Handle, input: Uint8Array | null, flush: number): ZlibStep;
}

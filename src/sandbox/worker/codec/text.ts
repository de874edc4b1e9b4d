import { domainToASCII, domainToUnicode } from "node:url";
import { getSystemErrorMap, type ParseArgsConfig, parseArgs, parseEnv, TextDecoder } from "node:util";
import { type TextCalls, URL_PARTS, type UrlParts } from "../../../protocol/codec-calls.ts";
import { MB } from "../../../protocol/limits.ts";
import { unpooled } from "../../../util/bytes.ts";
import type { RunScope } from "../scope.ts";
import { bytes, count, oneOf, text } from "./checks.ts";
import type { Handles } from "./handles.ts";

const ENCODINGS = ["utf8", "utf16le", "latin1", "ascii", "hex", "base64", "base64url"] as const;
const DECODER_BYTES = 2048;
/** Host names, argument lists and .env files can take quadratic time. A data: URL has no host. */
const MOST_CHARS = { url: 65_536, dataUrl: 16 * MB, domain: 4096, args: 2 * MB, env: 262_144 };
const MOST_ARGS = 20_000;
const MOST_OPTIONS = 256;

/** Those that do work for a guest. */
const LIBRARIES = ["node", "v8", "uv", "ada", "brotli", "cldr", "icu", "openssl", "tz", "unicode", "zlib", "zstd"];

const TABLES = {
  os: () => process.getBuiltinModule("os").constants,
  zlib: () => process.getBuiltinModule("zlib").constants,
  // It has an accessor, which cannot cross.
  crypto: () => ({ ...process.getBuiltinModule("crypto").constants }),
  hashes: () => process.getBuiltinModule("crypto").getHashes(),
  ciphers: () => process.getBuiltinModule("crypto").getCiphers(),
  http() {
    const { METHODS, STATUS_CODES } = process.getBuiltinModule("http");
    return { METHODS, STATUS_CODES };
  },
  http2: () => process.getBuiltinModule("http2").constants,
  systemErrors: () => getSystemErrorMap(),
  performance: () => constantsOf(process.getBuiltinModule("perf_hooks").constants),
  dns: () => constantsOf(process.getBuiltinModule("dns")),
  tls: () => constantsOf(process.getBuiltinModule("tls")),
  release: () => ({ name: "node", ...(process.release.lts && { lts: process.release.lts }) }),
  versions: () => Object.fromEntries(LIBRARIES.map((name) => [name, process.versions[name]])),
};

function constantsOf(module: object): object {
  const names = Object.keys(module).filter((name) => /^[A-Z\d_]+$/.test(name));
  return Object.fromEntries(names.map((name) => [name, Reflect.get(module, name)]));
}

function urlText(untrusted: unknown): string {
  const isData = typeof untrusted === "string" && untrusted.startsWith("data:");
  return text(untrusted, isData ? MOST_CHARS.dataUrl : MOST_CHARS.url, "The length of the URL");
}

function argsConfig(untrustedJson: unknown): ParseArgsConfig {
  const config = JSON.parse(text(untrustedJson, MOST_CHARS.args, "The length of the arguments"));
  // Without `args`, Node would parse the worker's own.
  const args = config.args ?? [];
  // Each letter of -abc is an argument to Node.
  const sizes = [args].flat().map((arg) => (/^-[^-]/.test(arg) ? `${arg}`.length : 1));
  count(
    sizes.reduce((sum, size) => sum + size, 0),
    MOST_ARGS,
    "The number of arguments",
  );
  count(Object.keys(config.options ?? {}).length, MOST_OPTIONS, "The number of options");
  return { ...config, args };
}

function partsOf(url: URL): UrlParts {
  return URL_PARTS.map((part) => url[part]).join("\n");
}

export function textCalls(scope: RunScope, handles: Handles): TextCalls {
  const memoryBytes = scope.job.limits.memoryMb * MB;
  const admit = (size: number): void => {
    if (size > memoryBytes) scope.exceed("memoryMb", "The converted text");
  };
  const byteLength = (value: string, encoding: string): number =>
    Buffer.byteLength(text(value, Infinity), oneOf(encoding, ENCODINGS));

  return {
    byteLength,
    encode(value, encoding) {
      admit(byteLength(value, encoding));
      return unpooled(Buffer.from(value, encoding as BufferEncoding));
    },
    decode(data, encoding) {
      const buffer = bytes(data, Infinity);
      admit(buffer.length * (encoding === "hex" ? 2 : 1));
      return buffer.toString(oneOf(encoding, ENCODINGS));
    },
    charset: (label) => new TextDecoder(text(label)).encoding,
    openDecoder: (charset, fatal, ignoreBOM) =>
      handles.open(DECODER_BYTES, new TextDecoder(text(charset), { fatal: !!fatal, ignoreBOM: !!ignoreBOM })),
    runDecoder(handle, data, more) {
      const decoder = handles.get(handle, TextDecoder);
      const buffer = bytes(data, Infinity);
      admit(buffer.length);
      if (!more) handles.close(handle);
      return decoder.decode(buffer, { stream: !!more });
    },
    parseUrl(input, base) {
      const url = URL.parse(urlText(input), base === undefined ? undefined : urlText(base));
      return url && partsOf(url);
    },
    changeUrl(href, part, value) {
      const url = new URL(urlText(href));
      Reflect.set(url, oneOf(part, URL_PARTS), text(value, MOST_CHARS.url, "The length of the URL"));
      return partsOf(url);
    },
    domain: (to, name) => (to === "ascii" ? domainToASCII : domainToUnicode)(text(name, MOST_CHARS.domain)),
    ipVersion: (address) => process.getBuiltinModule("net").isIP(text(address)),
    parseArgs: (json) => parseArgs(argsConfig(json)),
    parseEnv: (content) => Object.entries(parseEnv(text(content, MOST_CHARS.env))),
    table: (name) => TABLES[oneOf(name, Object.keys(TABLES) as (keyof typeof TABLES)[])](),
  };
}

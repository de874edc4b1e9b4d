import { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY, type Target } from "../../protocol/file-calls.ts";
import { MAX_INHERITED } from "../../protocol/process-calls.ts";
import { host, load } from "../kernel.ts";
import { bytesOf, isBytes, tight } from "../node/shared/bytes.ts";
import { checkBoolean, checkInteger, errors } from "../node/shared/checks.ts";
import { current } from "./cwd.ts";

/** What scripts pass to `node:fs`, checked as Node checks it. Plain paths and UTF-8 text load no other unit. */

export interface FsOptions {
  encoding?: BufferEncoding | "buffer" | null;
  signal?: AbortSignal;
  [name: string]: unknown;
}

/** The descriptor of /dev/null. It and those below it, which a process inherits, never reach the workbench. */
export const NULL_DEVICE = MAX_INHERITED;

export function buffers(): BufferConstructor {
  return load<typeof import("node:buffer")>("node/buffer").Buffer;
}

export function paths(): typeof import("node:path") {
  return load("node/path");
}

/** A path as text, as it appears in errors. */
export function pathOf(value: unknown, name = "path"): string {
  const path = typeof value === "string" ? value : pathFromObject(value, name);
  if (!path.includes("\0")) return path;
  throw errors().wrongValue(name, path, "must be a string, Uint8Array, or URL without null bytes");
}

function pathFromObject(value: unknown, name: string): string {
  if (isBytes(value)) return pathFromBytes(buffers().from(value));
  const url = value as URL | undefined;
  if (url?.href && url.protocol) return load<typeof import("node:url")>("node/url").fileURLToPath(url);
  throw errors().wrongType(name, "of type string or an instance of Buffer or URL", value);
}

/** Names are kept as text, in which two that are not UTF-8 could become one. */
function pathFromBytes(bytes: Buffer): string {
  const path = bytes.toString();
  if (bytes.equals(buffers().from(path))) return path;
  throw errors().unavailable("A path that is not UTF-8", "Give the file another name.");
}

/** Nothing is normalised: what `..` means depends on the links before it. */
export function absolute(path: string): string {
  return path === "" || path[0] === "/" ? path : `${current.cwd}/${path}`;
}

/**
 * Where the bytes of a path go, which for a device is its descriptor. As on Linux, /dev/stdout and its kin are links to
 * the descriptor's file if it has one, so that file is opened anew. If the file was removed, this throws, unless
 * the caller `onlyLooks` at its metadata and so can use the descriptor.
 */
export function targetOf(path: string, onlyLooks = false): Target {
  if (!path.startsWith("/dev/")) return absolute(path);
  if (path === "/dev/null") return NULL_DEVICE;
  const device = ["stdin", "stdout", "stderr", "fd/0", "fd/1", "fd/2"].indexOf(path.slice(5));
  if (device < 0) return path;
  const fd = device % 3;
  if (host("process", "kindOf", fd) !== "file") return fd;
  const file = host("process", "pathOf", fd);
  if (file !== undefined || onlyLooks) return file ?? fd;
  throw errors().unavailable(`Opening ${path}, whose file was removed,`, `Use the descriptor ${fd}.`);
}

export function fdOf(value: unknown): number {
  return checkInteger(value, "fd", 0, 2 ** 31 - 1);
}

export function optionsOf(value: unknown): FsOptions {
  if (value === undefined || value === null || typeof value === "function") return {};
  if (typeof value !== "string" && typeof value !== "object") {
    throw errors().wrongType("options", "one of type string or object", value);
  }
  const options = (typeof value === "string" ? { encoding: value } : value) as FsOptions;
  const { encoding, signal } = options;
  if (encoding && !isUtf8(encoding) && encoding !== "buffer" && !buffers().isEncoding(encoding)) {
    throw errors().wrongValue("encoding", encoding, "is invalid encoding");
  }
  if (signal !== undefined && typeof signal?.aborted !== "boolean") {
    throw errors().wrongType("options.signal", "an instance of AbortSignal", signal);
  }
  return options;
}

export function isUtf8(encoding: unknown): boolean {
  return encoding === "utf8" || encoding === "utf-8";
}

export function switchOf(options: FsOptions, name: string, fallback = false): boolean {
  const value = options[name] === undefined ? fallback : options[name];
  checkBoolean(value, `options.${name}`);
  return value;
}

export function flagsOf(value: unknown): number {
  if (typeof value === "number") return checkInteger(value, "flags", -(2 ** 31), 2 ** 31 - 1) >>> 0;
  if (typeof value !== "string" || !/^(r|rs|sr|w|wx|xw|a|ax|xa|as|sa)\+?$/.test(value)) {
    throw errors().wrongValue("flags", value);
  }
  const creation = value.includes("r") ? 0 : O_CREAT | (value.includes("w") ? O_TRUNC : O_APPEND);
  const access = value.endsWith("+") ? O_RDWR : creation && O_WRONLY;
  return access | creation | (value.includes("x") ? O_EXCL : 0);
}

export function modeOf(value: unknown): number {
  if (typeof value !== "string") return checkInteger(value, "mode", 0, 2 ** 32 - 1);
  if (/^[0-7]+$/.test(value)) return Number.parseInt(value, 8);
  throw errors().wrongValue("mode", value, "must be a 32-bit unsigned integer or an octal string");
}

/** The mode of something new. */
export function maskedMode(value: unknown): number {
  return modeOf(value) & 0o7777 & ~current.umask;
}

export function viewOf(value: unknown, name: string, orElse = ""): Uint8Array {
  if (ArrayBuffer.isView(value)) return bytesOf(value);
  throw errors().wrongType(name, `${orElse}an instance of Buffer, TypedArray, or DataView`, value);
}

/** Data that is ready to leave the isolate. */
export function dataOf(value: unknown, encoding: unknown, name = "data"): string | Uint8Array {
  if (typeof value !== "string") return tight(viewOf(value, name, "of type string or "));
  return !encoding || isUtf8(encoding) ? value : tight(buffers().from(value, encoding as BufferEncoding));
}

/** A name in the encoding that a script asked for. */
export function encodedName(name: string, { encoding }: FsOptions): string | Buffer {
  if (!encoding || isUtf8(encoding)) return name;
  const bytes = buffers().from(name);
  return encoding === "buffer" ? bytes : bytes.toString(encoding);
}

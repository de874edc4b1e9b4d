import { checkInteger, checkObject, errors } from "../node/shared/checks.ts";
import {
  buffers,
  dataOf,
  type FsOptions,
  fdOf,
  flagsOf,
  maskedMode,
  must,
  pathOf,
  system,
  targetOf,
  viewOf,
} from "./common.ts";
import { current } from "./cwd.ts";

export function open(given: unknown, flags?: unknown, mode?: unknown): number {
  const path = pathOf(given);
  const target = targetOf(path);
  if (typeof target === "number") return target;
  const fd = must(system("open", target, flagsOf(flags ?? "r"), maskedMode(mode ?? 0o666)), "open", path);
  current.opened.set(fd, target);
  return fd;
}

export function close(fd: unknown): void {
  must(system("close", fdOf(fd)), "close");
  current.opened.delete(fd as number);
}

export function read(fd: unknown, buffer: unknown, ...range: unknown[]): number {
  const bytes = viewOf(buffer, "buffer");
  if (range.length === 1 && range[0] !== undefined && range[0] !== null) checkObject(range[0], "options");
  if (bytes.length === 0 && Number(range[1] ?? (range[0] as FsOptions | undefined)?.length) > 0) {
    throw errors().wrongValue("buffer", buffer, "is empty and cannot be written");
  }
  const { part, position } = partOf(bytes, range);
  return readInto(fdOf(fd), part, checkInteger(position, "position", -1));
}

/** The arguments of an asynchronous `read` after its descriptor, which may leave out the buffer or name it in options. */
export function withBuffer(args: unknown[]): unknown[] {
  if (ArrayBuffer.isView(args[0]) || args.length > 1) return args;
  const options = (args[0] ?? {}) as FsOptions;
  checkObject(options, "options");
  return [options.buffer === undefined ? buffers().alloc(16_384) : options.buffer, options];
}

export function write(fd: unknown, data: unknown, ...rest: unknown[]): number {
  if (!ArrayBuffer.isView(data)) return writeFrom(fdOf(fd), dataOf(data, rest[1], "buffer"), rest[0]);
  const { part, position } = partOf(viewOf(data, "buffer"), rest);
  return writeFrom(fdOf(fd), dataOf(part, undefined), position);
}

export function readv(fd: unknown, views: unknown, position?: unknown): number {
  return inTurn(views, position, (part, at) => readInto(fdOf(fd), part, at));
}

export function writev(fd: unknown, views: unknown, position?: unknown): number {
  return inTurn(views, position, (part, at) => writeFrom(fdOf(fd), dataOf(part, undefined), at));
}

export function ftruncate(fd: unknown, length: unknown = 0): void {
  const size = Math.max(0, checkInteger(length, "len", Number.MIN_SAFE_INTEGER));
  must(system("truncate", fdOf(fd), size), "ftruncate");
}

export function truncate(path: unknown, length?: unknown): void {
  const fd = open(path, "r+");
  try {
    ftruncate(fd, length);
  } finally {
    close(fd);
  }
}

/** There is nothing to flush: a commit makes every file durable. */
export function fsync(fd: unknown): void {
  must(system("stat", fdOf(fd), true), "fsync");
}

export function fdatasync(fd: unknown): void {
  must(system("stat", fdOf(fd), true), "fdatasync");
}

function readInto(fd: number, part: Uint8Array, position: number): number {
  if (part.length === 0) return 0;
  const bytes = must(system("read", fd, part.length, position), "read");
  part.set(bytes);
  return bytes.length;
}

function writeFrom(fd: number, data: string | Uint8Array, position: unknown): number {
  return must(system("write", fd, data, positionOf(position)), "write");
}

/** Whatever is not a place in a file means the descriptor's own position. */
function positionOf(value: unknown): number {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : -1;
}

/** `range` is an offset, a length and a position, or one object that has them. */
function partOf(bytes: Uint8Array, range: unknown[]): { part: Uint8Array; position: unknown } {
  const isNamed = typeof range[0] === "object" && range[0] !== null;
  if (isNamed) checkObject(range[0], "options");
  const named = isNamed ? (range[0] as FsOptions) : { offset: range[0], length: range[1], position: range[2] };
  const offset = checkInteger(named.offset ?? 0, "offset");
  if (offset > bytes.length) throw errors().outOfRange("offset", `<= ${bytes.length}`, offset);
  if (Number(named.length) < 0) throw errors().outOfRange("length", ">= 0", named.length);
  const length = checkInteger(named.length ?? bytes.length - offset, "length");
  if (offset + length > bytes.length) throw errors().outOfRange("length", `<= ${bytes.length - offset}`, length);
  const position = typeof named.position === "bigint" ? Number(named.position) : (named.position ?? -1);
  return { part: bytes.subarray(offset, offset + length), position };
}

function inTurn(views: unknown, position: unknown, transfer: (part: Uint8Array, at: number) => number): number {
  if (!Array.isArray(views) || !views.every(ArrayBuffer.isView)) {
    throw errors().wrongType("buffers", "an ArrayBufferView[]", views);
  }
  const start = positionOf(position);
  let total = 0;
  for (const buffer of views) total += transfer(viewOf(buffer, "buffer"), start < 0 ? start : start + total);
  return total;
}

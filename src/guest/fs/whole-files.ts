import { O_APPEND, O_TRUNC, type Target } from "../../protocol/file-calls.ts";
import { piecesOf } from "../node/shared/bytes.ts";
import { checkInteger } from "../node/shared/checks.ts";
import {
  absolute,
  buffers,
  dataOf,
  fdOf,
  flagsOf,
  isUtf8,
  maskedMode,
  optionsOf,
  pathOf,
  targetOf,
} from "./arguments.ts";
import { must, system } from "./system.ts";

/** What leaves the isolate is copied several times. Small copies reuse memory, and large ones must each have new pages. */
const PIECE_LENGTH = 2 ** 16;
const WHOLE_LENGTH = 2 ** 20;

export function readFile(file: unknown, given?: unknown): string | Buffer {
  const { encoding, flag } = optionsOf(given);
  const path = typeof file === "number" ? undefined : pathOf(file);
  const target = path === undefined ? fdOf(file) : targetOf(path);
  if (!flag || flag === "r" || typeof target === "number") return readTarget(target, encoding, path);
  const fd = must(system("open", target, flagsOf(flag), maskedMode(0o666)), "open", path);
  try {
    return readTarget(fd, encoding, undefined);
  } finally {
    system("close", fd);
  }
}

function readTarget(target: Target, encoding: unknown, path: string | undefined): string | Buffer {
  const data = must(system("readFile", target, isUtf8(encoding)), path === undefined ? "fstat" : "open", path);
  if (typeof data === "string") return data;
  const bytes = buffers().from(data.buffer, data.byteOffset, data.length);
  return encoding ? bytes.toString(encoding as BufferEncoding) : bytes;
}

export function writeFile(file: unknown, data: unknown, options?: unknown): void {
  put(file, data, options, "w");
}

export function appendFile(file: unknown, data: unknown, options?: unknown): void {
  put(file, data, options, "a");
}

function put(file: unknown, value: unknown, given: unknown, usualFlag: string): void {
  const { encoding, flag, mode } = optionsOf(given);
  const data = dataOf(value, encoding);
  const path = typeof file === "number" ? undefined : pathOf(file);
  const target = path === undefined ? fdOf(file) : targetOf(path);
  const flags = flagsOf(flag || usualFlag);
  const permissions = maskedMode(mode ?? 0o666);
  if (data.length > WHOLE_LENGTH && typeof target === "string" && (flags & (O_TRUNC | O_APPEND)) === O_TRUNC) {
    fillInPieces(must(system("open", target, flags, permissions), "open", path), data);
  } else must(system("writeFile", target, data, flags, permissions), path === undefined ? "write" : "open", path);
}

function fillInPieces(fd: number, data: string | Uint8Array): void {
  try {
    // Takes the memory at once. Text has at least as many bytes as characters.
    must(system("truncate", fd, data.length), "write");
    const pieces = typeof data === "string" ? piecesOfText(data) : piecesOf(data, PIECE_LENGTH);
    for (const piece of pieces) must(system("write", fd, piece, -1), "write");
  } finally {
    system("close", fd);
  }
}

/** No piece ends within a surrogate pair. */
function* piecesOfText(text: string): Generator<string> {
  for (let at = 0, end = 0; at < text.length; at = end) {
    end = at + PIECE_LENGTH;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    yield text.slice(at, end);
  }
}

export function copyFile(source: unknown, destination: unknown, mode?: unknown): void {
  const from = pathOf(source, "src");
  const to = pathOf(destination, "dest");
  const flags = checkInteger(mode ?? 0, "mode", 0, 7);
  if (flags & 4)
    must({ errno: "ENOTSUP", reason: "Files cannot be cloned. Use COPYFILE_FICLONE." }, "copyfile", from, to);
  must(system("copyFile", absolute(from), absolute(to), (flags & 1) !== 0), "copyfile", from, to);
}

import type { Target } from "../../protocol/file-calls.ts";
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
  const answer = system("writeFile", target, data, flagsOf(flag || usualFlag), maskedMode(mode ?? 0o666));
  must(answer, path === undefined ? "write" : "open", path);
}

export function copyFile(source: unknown, destination: unknown, mode?: unknown): void {
  const from = pathOf(source, "src");
  const to = pathOf(destination, "dest");
  const flags = checkInteger(mode ?? 0, "mode", 0, 7);
  if (flags & 4)
    must({ errno: "ENOTSUP", reason: "Files cannot be cloned. Use COPYFILE_FICLONE." }, "copyfile", from, to);
  must(system("copyFile", absolute(from), absolute(to), (flags & 1) !== 0), "copyfile", from, to);
}

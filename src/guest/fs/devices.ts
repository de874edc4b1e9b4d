import type { FileOperations, StatFields } from "../../protocol/file-calls.ts";
import { readBlocking, when } from "../kernel/waits.ts";
import { host } from "../kernel.ts";
import { buffers, NULL_DEVICE } from "./common.ts";

/** The descriptors that a process inherits, such as standard input, and /dev/null. */

const CHUNK_BYTES = 2 ** 20;
const MODES = { pipe: 0o10600, file: 0o100600, device: 0o20666 };

function take(fd: number, length: number): Uint8Array {
  return fd === NULL_DEVICE || length === 0 ? new Uint8Array() : readBlocking(fd, length);
}

/** The reads that wait on each descriptor, oldest first. */
const readers = new Map<number, (() => void)[]>();

/** Runs `read` once it would not block, so that the process goes on meanwhile. */
export function whenReadable(fd: number, read: () => void): void {
  const queue = readers.get(fd) ?? [];
  readers.set(fd, queue);
  const wait = (): unknown =>
    when(["read", fd], () => {
      try {
        queue.shift()?.();
      } finally {
        if (queue.length > 0) wait();
      }
    });
  if (queue.push(read) === 1) wait();
}

function takeAll(fd: number): Buffer {
  const chunks: Uint8Array[] = [];
  for (let chunk = take(fd, CHUNK_BYTES); chunk.length > 0; chunk = take(fd, CHUNK_BYTES)) chunks.push(chunk);
  return buffers().concat(chunks);
}

export function callDevice(name: keyof FileOperations, args: unknown[]): unknown {
  const fd = args[0] as number;
  const kind = fd === NULL_DEVICE ? "device" : host("process", "kindOf", fd);
  if (!kind) return { errno: "EBADF" };
  const isOutput = fd === 1 || fd === 2;
  const isPositioned = (name === "read" || name === "write") && args[2] !== -1;
  if (isPositioned && fd !== NULL_DEVICE) return { errno: "ESPIPE" };
  switch (name) {
    case "stat":
      return [MODES[kind], 0, fd + 1, 0, 1, 0, 0, 0, 0] satisfies StatFields;
    case "read":
      return isOutput ? { errno: "EBADF" } : take(fd, args[1] as number);
    case "readFile":
      if (isOutput) return { errno: "EBADF", syscall: "read" };
      return args[1] ? takeAll(fd).toString() : new Uint8Array(takeAll(fd));
    case "write":
    case "writeFile": {
      const data = args[1] as string | Uint8Array;
      if (fd === 0) return { errno: "EBADF", syscall: "write" };
      if (fd !== NULL_DEVICE && !host("run", "write", fd, data)) return { errno: "EPIPE", syscall: "write" };
      return name === "write" ? buffers().byteLength(data) : undefined;
    }
    case "close":
      return undefined;
    default:
      return { errno: "EINVAL" };
  }
}

import type { FileOperations, StatFields } from "../../protocol/file-calls.ts";
import { host } from "../kernel.ts";
import { takeInput } from "../node/process/stdio.ts";
import { buffers, NULL_DEVICE } from "./common.ts";

/** Standard input, output and error, which are pipes, and /dev/null. */

function take(fd: number, length: number): Uint8Array {
  return fd === NULL_DEVICE ? new Uint8Array() : takeInput(length);
}

export function callDevice(name: keyof FileOperations, args: unknown[]): unknown {
  const fd = args[0] as number;
  const isOutput = fd === 1 || fd === 2;
  const isPositioned = (name === "read" || name === "write") && args[2] !== -1;
  if (isPositioned && fd !== NULL_DEVICE) return { errno: "ESPIPE" };
  switch (name) {
    case "stat":
      return [fd === NULL_DEVICE ? 0o20666 : 0o10600, 0, fd + 1, 0, 1, 0, 0, 0, 0] satisfies StatFields;
    case "read":
      return isOutput ? { errno: "EBADF" } : take(fd, args[1] as number);
    case "readFile":
      if (isOutput) return { errno: "EBADF", syscall: "read" };
      return args[1] ? buffers().from(take(fd, Infinity)).toString() : take(fd, Infinity);
    case "write":
    case "writeFile": {
      const data = args[1] as string | Uint8Array;
      if (fd === 0) return { errno: "EBADF", syscall: "write" };
      if (isOutput) host("run", "write", fd, data);
      return name === "write" ? buffers().byteLength(data) : undefined;
    }
    case "close":
      return undefined;
    default:
      return { errno: "EINVAL" };
  }
}

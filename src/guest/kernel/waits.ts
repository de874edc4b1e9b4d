import type { Condition } from "../../protocol/process-calls.ts";
import { host } from "../kernel.ts";
import { defer, expectAnswer, type Wait } from "./loop.ts";

/** Runs `task` as the end of I/O, once the condition holds. There can be one wait on each condition. */
export function when(condition: Condition, task: () => void): Wait {
  let isCancelled = false;
  const wait = expectAnswer(() => defer(() => isCancelled || task()));
  host("process", "watch", wait.id, condition);
  return {
    ...wait,
    cancel() {
      isCancelled = true;
      wait.cancel();
    },
  };
}

/** The next bytes of a descriptor, or none at its end. The other processes run meanwhile. */
export function readBlocking(fd: number, length: number): Uint8Array {
  for (;;) {
    const chunk = host("process", "read", fd, length);
    if (chunk) return chunk;
    host("process", "block", [["read", fd]]);
  }
}

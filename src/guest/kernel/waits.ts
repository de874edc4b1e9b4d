import type { Condition } from "../../protocol/process-calls.ts";
import { host } from "../kernel.ts";
import { countResource, defer, expectAnswer, type Wait } from "./loop.ts";

/** Runs `task` as the end of I/O, once the condition holds. There can be one wait on each condition. */
export function when(condition: Condition, task: () => void): Wait {
  let [isOver, isCounted] = [false, false];
  const count = (keepsAlive: boolean): void => {
    isCounted = countResource(condition[0] === "exit" ? "ProcessWrap" : "PipeWrap", isCounted, keepsAlive && !isOver);
  };
  const cancel = (): void => {
    isOver = true;
    count(false);
    wait.cancel();
  };
  const ref = (keepsAlive: boolean): void => {
    count(keepsAlive);
    wait.ref(keepsAlive);
  };
  const wait = expectAnswer(() =>
    defer(() => {
      if (isOver) return;
      cancel();
      task();
    }),
  );
  count(true);
  host("process", "watch", wait.id, condition);
  return { id: wait.id, ref, cancel };
}

/** The next bytes of a descriptor, or none at its end. The other processes run meanwhile. */
export function readBlocking(fd: number, length: number): Uint8Array {
  for (;;) {
    const chunk = host("process", "read", fd, length);
    if (chunk) return chunk;
    host("process", "block", [["read", fd]]);
  }
}

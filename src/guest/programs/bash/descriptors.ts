import type { Condition } from "../../../protocol/process-calls.ts";
import type { Wait } from "../../kernel/loop.ts";
import { host, load } from "../../kernel.ts";
import { forWriting, fromArray, Killed, SIGPIPE, Stream } from "../system.ts";

/** The descriptors that the worker keeps for this process, as the shell's streams. */

const CHUNK_BYTES = 65_536;

const waits = new Map<string, { wait: Wait; done: Promise<void> }>();

/** All who wait for one condition share one wait. */
export function until(condition: Condition): Promise<void> {
  const key = `${condition}`;
  const known = waits.get(key);
  if (known) return known.done;
  const { promise: done, resolve } = Promise.withResolvers<void>();
  const wait = load("kernel/waits").when(condition, () => {
    waits.delete(key);
    resolve();
  });
  waits.set(key, { wait, done });
  return done;
}

/** A read that was given up, such as by `read -t`, must not keep the shell from ending. */
export function abandonWaits(): void {
  for (const { wait } of waits.values()) wait.cancel();
}

export function streamAt(descriptor: number): Stream {
  return new Stream({
    kind: "pipe",
    descriptor,
    async read() {
      for (;;) {
        const chunk = host("process", "read", descriptor, CHUNK_BYTES);
        if (chunk) return fromArray(chunk) || undefined;
        await until(["read", descriptor]);
      }
    },
    write(bytes) {
      const outcome = host("process", "write", descriptor, forWriting(bytes));
      if (outcome === "broken") throw new Killed(SIGPIPE);
      return outcome === "full" ? until(["write", descriptor]) : undefined;
    },
  });
}

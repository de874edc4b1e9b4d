import type { FileCalls } from "../../../protocol/file-calls.ts";
import { describeFailure, type Failed } from "../../../protocol/file-errors.ts";
import { MB } from "../../../protocol/limits.ts";
import type { Run } from "../run.ts";
import type { Pipe } from "./pipe.ts";

/** What a process's descriptor leads to. Processes share it, and the last of its holders closes it. */
export interface Endpoint {
  readonly kind: "pipe" | "file" | "device";
  readonly incoming?: Pipe;
  readonly outgoing?: Pipe;
  holders: number;
  /** Empty at the end, and null if there is nothing yet. */
  read(length: number): Uint8Array | null;
  /** False if nobody can read it. */
  write(data: string | Uint8Array): boolean;
  /** Where its file is now, unless that has been removed. */
  path?(): string | undefined;
  close?(): void;
}

const atEnd = (): Uint8Array => new Uint8Array();

export function nullDevice(): Endpoint {
  return { kind: "device", holders: 1, read: atEnd, write: () => true };
}

export function closedPipe(): Endpoint {
  return { kind: "pipe", holders: 1, read: atEnd, write: () => false };
}

export function pipeEnd(incoming: Pipe, outgoing: Pipe): Endpoint {
  return {
    kind: "pipe",
    incoming,
    outgoing,
    holders: 1,
    read: (length) => incoming.read(length),
    write: (data) => outgoing.write(data),
    close() {
      incoming.closeReader();
      outgoing.hasWriter = false;
    },
  };
}

/** It shares its position with `original`, and stays open when that is closed. */
export function openFile(calls: FileCalls, original: number): Endpoint {
  const fd = orThrow(calls.duplicate(original), "dup");
  return {
    kind: "file",
    holders: 1,
    read: (length) => orThrow(calls.read(fd, length, -1), "read"),
    write: (data) => orThrow(calls.write(fd, data, -1), "write") >= 0,
    path: () => orThrow(calls.pathOf(fd), "readlink"),
    close: () => void calls.close(fd),
  };
}

function orThrow<Result>(answer: Result | Failed, syscall: string): Result {
  if (typeof answer !== "object" || answer === null || !("errno" in answer)) return answer;
  throw Object.assign(new Error(describeFailure(answer, syscall)), { code: answer.errno });
}

/** The run's own standard input, output and error. */
export function standardStreams(run: Run): Endpoint[] {
  let unread: Uint8Array | undefined;
  let outputBytes = 0;
  const read = (length: number): Uint8Array => {
    const stdin = run.job.stdin ?? run.stop({ needsStdin: true });
    unread ??= typeof stdin === "string" ? Buffer.from(stdin) : stdin;
    const taken = new Uint8Array(unread.subarray(0, length));
    unread = unread.subarray(taken.length);
    return taken;
  };
  const outputTo = (fd: 1 | 2): Endpoint => ({
    kind: "pipe",
    holders: 1,
    read: atEnd,
    write(data) {
      outputBytes += Buffer.byteLength(data);
      if (outputBytes > run.job.limits.outputMb * MB) run.exceed("outputMb", "The output");
      run.print(fd, data);
      return true;
    },
  });
  return [{ kind: "pipe", holders: 1, read, write: () => false }, outputTo(1), outputTo(2)];
}

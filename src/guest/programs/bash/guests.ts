import { type ExitStatus, type Inherited, MAX_INHERITED, type SpawnRequest } from "../../../protocol/process-calls.ts";
import { host } from "../../kernel.ts";
import { type Bytes, expectOtherProcesses, Failure, Killed, type Process, type Stream, toText } from "../system.ts";
import { streamAt, until } from "./descriptors.ts";
import type { Task } from "./task.ts";

/** Lets the task's own timer ring first, if the child leaves it the chance. */
const TIMEOUT_SLACK_MS = 2;

/** Carries bytes between one of the shell's own streams and a pipe that another process can hold. */
class Relay {
  readonly theirs: number;
  /** Resolves once the child, and all that inherited the pipe from it, have stopped writing. */
  readonly drained: Promise<void>;
  readonly #ours: number;
  readonly #stream: Stream;
  #isClosed = false;

  constructor(stream: Stream) {
    [this.#ours, this.theirs] = host("process", "pipe");
    this.#stream = stream;
    this.drained = stream.channel.write ? this.#drain() : Promise.resolve();
    this.drained.catch(() => this.close());
    this.#feed().catch(() => this.close());
  }

  close(): void {
    this.#isClosed = true;
    host("process", "close", this.#ours);
  }

  async #drain(): Promise<void> {
    const source = streamAt(this.#ours);
    try {
      for (let chunk = await source.read(); chunk; chunk = await source.read()) await this.#stream.write(chunk);
    } catch (thrown) {
      if (!(thrown instanceof Killed)) throw thrown;
      // The reader has gone, which the child learns at its next write.
      this.close();
    }
  }

  /** Only on demand: what a child does not read is left for the next command. */
  async #feed(): Promise<void> {
    const isOpen = (): boolean => !this.#isClosed && host("process", "write", this.#ours, "") !== "broken";
    while (this.#stream.channel.read) {
      await until(["demand", this.#ours]);
      if (!isOpen()) return;
      const chunk = await this.#stream.read();
      if (!isOpen()) return this.#stream.unread(chunk ?? "");
      if (chunk === undefined) break;
      await streamAt(this.#ours).write(chunk);
    }
    host("process", "shutdown", this.#ours);
  }
}

const textOf = (bytes: Bytes): string => toText(bytes).toWellFormed();

/** Runs a program that needs an isolate of its own, such as `node`, as a child process. */
export async function runGuest(program: string, process: Process, task: Task): Promise<number> {
  expectOtherProcesses();
  const relays = new Map<Stream, Relay>();
  const inherit = (stream: Stream | undefined): Inherited => {
    if (!stream) return null;
    stream.rewind();
    const { descriptor, handle } = stream.hasUnread ? ({} as Stream["channel"]) : stream.channel;
    if (descriptor !== undefined) return descriptor;
    if (typeof handle === "number") return { file: handle };
    if (!relays.has(stream)) relays.set(stream, new Relay(stream));
    return (relays.get(stream) as Relay).theirs;
  };
  const count = 1 + Math.max(2, ...process.descriptors.keys().filter((fd) => fd < MAX_INHERITED));
  const { deadline } = task;
  let stopForwarding: (() => void) | undefined;
  try {
    const pid = spawn(relays, {
      program,
      argv: [process.name, ...process.args].map(textOf),
      env: Object.fromEntries(process.env.entries().map((pair) => pair.map(textOf))),
      cwd: toText(process.cwd),
      umask: process.umask,
      descriptors: Array.from({ length: count }, (_, fd) => inherit(process.descriptors.get(fd))),
      timeout: deadline && {
        ms: Math.max(0, Math.ceil(deadline.atMs - Date.now())) + TIMEOUT_SLACK_MS,
        signal: deadline.signal,
      },
    });
    stopForwarding = task.onSignal((signal) => host("process", "kill", pid, signal));
    await until(["exit", pid]);
    const { code, signal } = host("process", "reap", pid) as ExitStatus;
    for (const { drained } of relays.values()) await drained;
    task.throwIfKilled();
    return signal ? 128 + signal : code;
  } finally {
    stopForwarding?.();
    for (const relay of relays.values()) relay.close();
  }
}

function spawn(relays: Map<Stream, Relay>, request: SpawnRequest): number {
  try {
    return host("process", "spawn", request);
  } catch (thrown) {
    throw (thrown as NodeJS.ErrnoException).code === "E2BIG" ? new Failure("Argument list too long", 126) : thrown;
  } finally {
    for (const { theirs } of relays.values()) host("process", "close", theirs);
  }
}

import EventEmitter from "node:events";
import type { ExitStatus } from "../../../protocol/process-calls.ts";
import { current } from "../../fs/cwd.ts";
import { defer, nextTick, type Wait } from "../../kernel/loop.ts";
import { when } from "../../kernel/waits.ts";
import { host, load } from "../../kernel.ts";
import type { Feed } from "../process/feed.ts";
import { nameOfSignal, signalOf } from "../process/signals.ts";
import { checkArray, checkObject, checkOneOf, checkString } from "../shared/checks.ts";
import type { Launch, SpawnOptions } from "./options.ts";
import { Socket } from "./socket.ts";
import { start } from "./start.ts";

/** The method that starts a child, and the event for one that its timeout has killed. */
export const LAUNCH = Symbol("launch");
export const TIMED_OUT = Symbol("timedOut");

export class ChildProcess extends EventEmitter {
  connected = false;
  signalCode: NodeJS.Signals | null = null;
  exitCode: number | null = null;
  killed = false;
  spawnfile: string | null = null;
  declare spawnargs: string[];
  declare pid: number | undefined;
  declare stdio: (Socket | null)[];
  declare stdin: Socket | null;
  declare stdout: Socket | null;
  declare stderr: Socket | null;
  #exit: Wait | undefined;
  #channel: Feed | undefined;
  /** The exit, the channel and each output: `close` follows the last of them. */
  #unfinished = 1;

  spawn(options: SpawnOptions): number {
    checkObject(options, "options");
    const {
      file,
      args = [],
      envPairs = [],
      cwd,
    } = options as { file: string; cwd?: string; args?: []; envPairs?: string[] };
    checkArray(envPairs, "options.envPairs");
    checkString(file, "options.file");
    checkArray(args, "options.args");
    const env = Object.fromEntries(envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
    return this[LAUNCH]({ file, args, env, cwd, options });
  }

  [LAUNCH](launch: Launch, maxUnreadBytes?: number): number {
    const { serialization, stdio } = launch.options;
    checkOneOf(serialization, "options.serialization", [undefined, "json", "advanced"]);
    const { ends, pid, error } = start(launch, "spawn", maxUnreadBytes);
    Object.assign(this, { spawnfile: launch.file, spawnargs: launch.args, pid });
    if (Array.isArray(stdio)) for (const entry of stdio) if (entry instanceof Socket) entry.lend();
    this.stdio = Array.from(ends, (end, index) => {
      if (end?.kind === "ipc") {
        this.#channel = load("node/child_process/channel").openChannel(this, end.fd, serialization);
        this.#closeAfter(this, "disconnect");
      }
      const socket = end?.kind === "pipe" ? new Socket(end.fd, index > 0) : null;
      if (socket && index > 0) this.#closeAfter(socket, "close");
      return socket;
    });
    [this.stdin = null, this.stdout = null, this.stderr = null] = this.stdio;
    if (pid) this.#exit = when(["exit", pid], () => this.#onExit(host("process", "reap", pid) as ExitStatus));
    nextTick(() => (error ? this.#onFailure(error) : this.emit("spawn")));
    return error?.errno ?? 0;
  }

  kill(signal: unknown = "SIGTERM"): boolean {
    const number = signal === 0 ? 0 : signalOf(signal);
    if (!this.#exit) return false;
    // A child that has ended takes a signal until it is reaped.
    host("process", "kill", this.pid as number, number);
    this.killed = true;
    return true;
  }

  ref(): void {
    this.#exit?.ref(true);
  }

  unref(): void {
    this.#exit?.ref(false);
  }

  [Symbol.dispose](): void {
    if (!this.killed) this.kill();
  }

  #closeAfter(emitter: EventEmitter, event: string): void {
    this.#unfinished++;
    // In Node, to close a pipe takes a turn of the loop, so code that has awaited its end can still listen for `close`.
    emitter.once(event, () => defer(() => this.#finishOne()));
  }

  #finishOne(): void {
    if (--this.#unfinished === 0) this.emit("close", this.exitCode, this.signalCode);
  }

  #onExit({ code, signal, timedOut }: ExitStatus): void {
    this.#exit = undefined;
    current.watching?.afterExit();
    // What the child wrote comes before the news of its end.
    defer(() => {
      if (signal) this.signalCode = nameOfSignal(signal);
      else this.exitCode = code;
      this.killed ||= timedOut;
      if (timedOut) this.emit(TIMED_OUT);
      this.#wrapUp("exit", this.exitCode, this.signalCode);
    });
    this.#channel?.flush();
    for (const socket of this.stdio) socket?._handle.feed.flush();
  }

  #onFailure(error: NodeJS.ErrnoException): void {
    this.exitCode = error.errno as number;
    this.#wrapUp("error", error);
  }

  #wrapUp(event: string, ...args: unknown[]): void {
    this.stdin?.destroy();
    // Output that nobody reads would hold `close` back for ever.
    nextTick(() => {
      for (const socket of this.stdio) if (socket?.readable && !socket._handle.isLent) socket.resume();
    });
    this.emit(event, ...args);
    this.#finishOne();
  }
}

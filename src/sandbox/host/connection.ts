import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { messageOf, SafeworldError } from "../../protocol/errors.ts";
import { encodeFrame, FrameReader, PULSE_MS, type ToSandbox, WIRE_FD } from "../../protocol/frames.ts";
import { MB } from "../../protocol/limits.ts";
import { takeHeadStart } from "./head-start.ts";
import { type Launch, launch } from "./launch.ts";

/** Missed pulses after which a process counts as frozen. They are counted, not timed: the host may stall too. */
const SILENT_PULSES = 30;
const STARTING_PULSES = 300;
const STDERR_KEPT = 4096;

interface Listener {
  /** To throw ends the process. */
  onMessage(untrustedMessage: unknown): void;
  onExit(detail: string, stderr: string): void;
}

/** A sandbox process and the wire to it. It ends a process that falls silent, or sends what is no message. */
export class Connection {
  /** Resolves once the process is gone. */
  readonly ended: Promise<void>;
  started = false;
  alive = true;
  readonly #process: ChildProcess;
  readonly #wire: Socket;
  readonly #reader: FrameReader;
  readonly #monitor: NodeJS.Timeout;
  /** Undefined while no pulse is due. */
  #silence: number | undefined;
  #stderr = "";
  #killedBecause: string | undefined;

  constructor(how: Launch, { onMessage, onExit }: Listener) {
    const child = takeHeadStart(how) ?? launch(how);
    if (!child.stdio) {
      // Node says so again in an event, which would end the host if nothing listened.
      child.on("error", () => {});
      throw new SafeworldError("SANDBOX_UNAVAILABLE", "The host has too many files open to start a process.");
    }
    const stderr = child.stderr as Socket;
    this.#monitor = setInterval(() => this.#countSilence(), PULSE_MS).unref();
    this.#process = child;
    this.#wire = child.stdio[WIRE_FD] as Socket;
    this.#reader = new FrameReader((untrustedMessage) => {
      this.started = true;
      onMessage(untrustedMessage);
    });
    this.#reader.maxBytes = MB;
    this.#wire.on("data", (chunk: Buffer) => this.#read(chunk));
    this.#wire.on("error", () => this.kill()).on("close", () => this.kill());
    stderr.on("data", (chunk) => {
      this.#stderr = (this.#stderr + chunk).slice(0, STDERR_KEPT);
    });
    child.on("error", (error) => this.kill(error.message));
    this.ended = new Promise((resolve) => {
      child.on("close", (status, signal) => {
        this.alive = false;
        clearInterval(this.#monitor);
        const detail = this.#killedBecause ?? (this.#stderr.trim() || `it ended with ${signal ?? `status ${status}`}`);
        onExit(detail, this.#stderr);
        resolve();
      });
    });
    for (const handle of [child, stderr, this.#wire]) handle.unref();
  }

  /** Raises the bound on the size of one message. */
  allowBytes(bytes: number): void {
    this.#reader.maxBytes = Math.max(this.#reader.maxBytes, bytes);
  }

  expectPulses(areDue: boolean): void {
    this.#silence = areDue ? (this.#silence ?? 0) : undefined;
  }

  /** A process that has been killed keeps the host alive until it is gone. */
  keepHostAlive(keepsAlive: boolean): void {
    if (keepsAlive) this.#monitor.ref();
    else if (this.alive) this.#monitor.unref();
  }

  send(message: ToSandbox): void {
    if (this.alive) this.#wire.write(encodeFrame(message));
  }

  kill(because?: string): void {
    if (!this.alive) return;
    this.alive = false;
    this.#killedBecause = because;
    this.keepHostAlive(true);
    const { pid, exitCode, signalCode } = this.#process;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // macOS refuses to signal a group that is already dying.
      this.#process.kill("SIGKILL");
    }
  }

  #read(chunk: Buffer): void {
    this.#silence &&= 0;
    try {
      if (this.#killedBecause === undefined) this.#reader.push(chunk);
    } catch (error) {
      this.kill(`it sent a malformed message (${messageOf(error)})`);
    }
  }

  #countSilence(): void {
    if (this.#silence === undefined) return;
    if (++this.#silence > (this.started ? SILENT_PULSES : STARTING_PULSES)) this.kill("it stopped responding");
  }
}

import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { messageOf, SafeworldError } from "../../protocol/errors.ts";
import {
  type Confinement,
  encodeFrame,
  FrameReader,
  type FromSandbox,
  PULSE_MS,
  type ToSandbox,
  WIRE_FD,
} from "../../protocol/frames.ts";
import { DEFAULT_LIMITS, type Limits, MB } from "../../protocol/limits.ts";
import type { Attempt, BoundCause, Death, Footprint } from "./attempt.ts";
import { type Launch, launch } from "./launch.ts";

/** Missed pulses after which a process counts as frozen. They are counted, not timed: the host may stall too. */
const SILENT_PULSES = 30;
const STARTING_PULSES = 300;
const STDERR_KEPT = 4096;
/** What a process counts for until it has said. */
const STARTING_BYTES = 64 * MB;
/** How often, at most, a process is told to empty its caches. */
const TRIM_MS = 100;
const CANCEL_GRACE_MS = 150;
/** Long enough for a guest to meet the default deadline, which stops it without ending its process. */
const LONG_GRACE_MS = DEFAULT_LIMITS.timeoutMs + 1000;
/** V8 aborts the process with one of these, and gives no other sign. */
const V8_OUT_OF_MEMORY = /out of memory|is_heap_oom|invalid (array |table )?(size|length)|Allocation failed/i;

function byteCount(untrusted: number): number {
  if (!Number.isSafeInteger(untrusted) || untrusted < 0) throw new TypeError("it gives no size");
  return untrusted;
}

function largestReply({ writeMb, resultMb }: Limits): number {
  // Text may take two bytes a character, and paths and digests take the rest.
  return (writeMb + 2 * resultMb + 512) * MB;
}

/** One sandbox process, as the host sees it. Nothing that it says is trusted. */
export class Child {
  /** Resolves once the process is gone. */
  readonly ended: Promise<void>;
  /** What the process says of itself before any guest has run, or why it did not start. */
  readonly confinement: Promise<Confinement | string>;
  /** It holds one run at a time. */
  readonly isSolitary: boolean;
  resident = STARTING_BYTES;
  started = false;
  alive = true;
  readonly #process: ChildProcess;
  readonly #wire: Socket;
  readonly #reader = new FrameReader((message) => this.#receive(message as FromSandbox));
  readonly #attempts = new Map<number, Attempt & Footprint>();
  readonly #onResize: () => void;
  /** Also what keeps the host alive while a run lasts. An interpreter sees to that itself. */
  readonly #monitor: NodeJS.Timeout;
  readonly #starting = Promise.withResolvers<Confinement | string>();
  #idle: { ms: number; timer: NodeJS.Timeout } | undefined;
  #trimmedAt = Number.NEGATIVE_INFINITY;
  #boundCause: BoundCause | undefined;
  #lastId = 0;
  #silence = 0;
  #stderr = "";
  #lastWords: Extract<FromSandbox, { type: "dying" }> | undefined;
  #killedBecause: string | undefined;

  constructor(how: Launch, isSolitary: boolean, onResize: () => void) {
    this.isSolitary = isSolitary;
    this.#onResize = onResize;
    const child = launch(how);
    if (!child.stdio) {
      // Node says so again in an event, which would end the host if nothing listened.
      child.on("error", () => {});
      throw new SafeworldError("SANDBOX_UNAVAILABLE", "The host has too many files open to start a process.");
    }
    const stderr = child.stderr as Socket;
    this.#monitor = setInterval(() => this.#listen(), PULSE_MS).unref();
    this.confinement = this.#starting.promise;
    this.#process = child;
    this.#wire = child.stdio[WIRE_FD] as Socket;
    this.#reader.maxBytes = MB;
    this.#wire.on("data", (chunk: Buffer) => this.#read(chunk));
    this.#wire.on("error", () => this.kill()).on("close", () => this.kill());
    stderr.on("data", (chunk) => {
      this.#stderr = (this.#stderr + chunk).slice(0, STDERR_KEPT);
    });
    child.on("error", (error) => this.kill(error.message));
    this.ended = new Promise((resolve) => {
      child.on("close", (status, signal) => {
        this.#onExit(signal ?? `status ${status}`);
        resolve();
      });
    });
    for (const handle of [child, stderr, this.#wire]) handle.unref();
  }

  get load(): number {
    return this.#attempts.size;
  }

  get runs(): Footprint[] {
    return [...this.#attempts.values()];
  }

  /** It holds a run that will end by itself. */
  get hasPassingRun(): boolean {
    return this.#attempts.values().some(({ isLasting }) => !isLasting);
  }

  /** Ends the process once it has had no run for so long. */
  keepFor(ms: number): this {
    if (this.#idle?.ms === ms) return this;
    clearTimeout(this.#idle?.timer);
    this.#idle = { ms, timer: setTimeout(() => this.load === 0 && this.kill(), ms).unref() };
    return this;
  }

  /** Returns a way to cancel the attempt. */
  start(attempt: Attempt): () => void {
    // An id has to fit a cell of shared memory.
    this.#lastId = (this.#lastId + 1) | 0;
    const id = this.#lastId;
    this.#send({ type: "run", id, job: attempt.job });
    if (this.#attempts.size === 0) this.#silence = 0;
    this.#attempts.set(id, {
      ...attempt,
      id,
      isLasting: attempt.job.lasting === true,
      grown: 0,
      hasParked: false,
      isGivingWay: false,
    });
    this.#reader.maxBytes = Math.max(this.#reader.maxBytes, largestReply(attempt.job.limits));
    if (!attempt.job.lasting) this.#monitor.ref();
    return () => this.#cancel(id);
  }

  /** Only the end of its process stops a busy guest early. Where that would lose an interpreter, it goes on unheard. */
  #cancel(id: number): void {
    const wouldLoseState = this.#attempts.values().some((other) => other.isLasting && other.id !== id);
    this.#send({ type: "cancel", id, graceMs: wouldLoseState ? LONG_GRACE_MS : CANCEL_GRACE_MS });
    if (!wouldLoseState) return;
    setTimeout(() => {
      const attempt = this.#attempts.get(id);
      if (attempt) Object.assign(attempt, { answer() {}, onOutput() {} }).onUnheard();
    }, CANCEL_GRACE_MS).unref();
  }

  /** Ends an attempt for the sake of its memory. */
  evict(id: number): void {
    const attempt = this.#attempts.get(id);
    if (attempt) attempt.isGivingWay = true;
    this.#send({ type: "cancel", id, graceMs: CANCEL_GRACE_MS });
  }

  forget(runtime: string): void {
    this.#send({ type: "forget", runtime });
  }

  trim(): void {
    if (performance.now() - this.#trimmedAt < TRIM_MS) return;
    this.#trimmedAt = performance.now();
    this.#send({ type: "forget" });
  }

  killForMemory(cause: BoundCause): void {
    this.#boundCause = cause;
    this.kill("the pool's memory ran out");
  }

  kill(because?: string): void {
    if (!this.alive) return;
    this.alive = false;
    this.#killedBecause = because;
    this.#monitor.ref();
    const { pid, exitCode, signalCode } = this.#process;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // macOS refuses to signal a group that is already dying.
      this.#process.kill("SIGKILL");
    }
  }

  #send(message: ToSandbox): void {
    if (this.alive) this.#wire.write(encodeFrame(message));
  }

  #read(chunk: Buffer): void {
    this.#silence = 0;
    try {
      if (this.#killedBecause === undefined) this.#reader.push(chunk);
    } catch (error) {
      this.kill(`it sent a malformed message (${messageOf(error)})`);
    }
  }

  #receive(untrusted: FromSandbox): void {
    this.started = true;
    switch (untrusted.type) {
      case "pulse":
        break;
      case "started":
        this.#starting.resolve(untrusted.confinement);
        break;
      case "dying":
        this.#lastWords = untrusted;
        this.kill();
        break;
      case "memory":
        this.#resize(untrusted);
        break;
      // These three travel apart from the run's reply, and may come after it.
      case "slow":
        this.#attempts.get(untrusted.id)?.onSlow();
        break;
      case "parked":
        this.#park(this.#attempts.get(untrusted.id));
        break;
      case "ask":
        void this.#answer(untrusted);
        break;
      case "output":
        this.#attempts.get(untrusted.id)?.onOutput(untrusted.writes);
        break;
      case "reply":
        this.#finish(untrusted);
        break;
      default:
        throw new TypeError("it is of no known type");
    }
  }

  #resize({ resident, grown }: Extract<FromSandbox, { type: "memory" }>): void {
    this.resident = byteCount(resident);
    for (const [id, bytes] of grown) {
      const attempt = this.#attempts.get(id);
      if (attempt) attempt.grown += byteCount(bytes);
    }
    this.#onResize();
  }

  #park(attempt: (Attempt & Footprint) | undefined): void {
    if (!attempt) return;
    attempt.hasParked = true;
    attempt.onParked();
  }

  #finish({ id, reply }: Extract<FromSandbox, { type: "reply" }>): void {
    const attempt = this.#attempts.get(id);
    if (!attempt) throw new TypeError("it fits no run");
    this.#attempts.delete(id);
    if (this.alive && !this.hasPassingRun) this.#monitor.unref();
    if (this.alive && this.#attempts.size === 0) this.#idle?.timer.refresh();
    attempt.onReply(reply, attempt);
  }

  async #answer({ id, serial, question }: Extract<FromSandbox, { type: "ask" }>): Promise<void> {
    try {
      const answer = await this.#attempts.get(id)?.answer(question);
      if (this.#attempts.has(id)) this.#send({ type: "answer", id, serial, answer });
    } catch (error) {
      if (this.#attempts.has(id)) this.kill(`it asked what cannot be answered (${messageOf(error)})`);
    }
  }

  #listen(): void {
    if (this.#attempts.size === 0) return;
    if (++this.#silence > (this.started ? SILENT_PULSES : STARTING_PULSES)) this.kill("it stopped responding");
  }

  #onExit(how: string): void {
    this.alive = false;
    clearInterval(this.#monitor);
    clearTimeout(this.#idle?.timer);
    const detail = this.#killedBecause ?? (this.#stderr.trim() || `it ended with ${how}`);
    const cause = this.#cause();
    const attempts = [...this.#attempts.values()];
    this.#attempts.clear();
    this.#starting.resolve(detail);
    const isOutOfMemory = cause === "PAST_BOUND" || (cause === "MEMORY_LIMIT" && !this.#lastWords);
    for (const attempt of attempts) {
      const guilty = this.#lastWords?.id === attempt.id || (isOutOfMemory && attempts.length === 1);
      attempt.onDeath({ cause, guilty, innocent: !guilty && this.#lastWords?.id !== undefined, detail }, attempt);
    }
  }

  #cause(): Death["cause"] {
    if (this.#boundCause) return this.#boundCause;
    // A run that was told to give way and did not stop is ended with its process.
    if (this.#lastWords?.cause === "TIMEOUT" && this.#attempts.get(this.#lastWords.id ?? 0)?.isGivingWay)
      return "GAVE_WAY";
    if (!this.started) return "SANDBOX_UNAVAILABLE";
    if (this.#lastWords) return this.#lastWords.cause === "TIMEOUT" ? "TIMEOUT" : "MEMORY_LIMIT";
    return V8_OUT_OF_MEMORY.test(this.#stderr) ? "MEMORY_LIMIT" : "SANDBOX_CRASHED";
  }
}

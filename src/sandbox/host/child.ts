import { messageOf } from "../../protocol/errors.ts";
import type { Confinement, FromSandbox } from "../../protocol/frames.ts";
import { DEFAULT_LIMITS, type Limits, MB } from "../../protocol/limits.ts";
import type { Attempt, BoundCause, Death, Footprint } from "./attempt.ts";
import { Connection } from "./connection.ts";
import type { Launch } from "./launch.ts";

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

interface Placed extends Attempt, Footprint {
  /** It was cancelled and has not stopped. Nothing more that it asks or prints is passed on. */
  isUnheard: boolean;
}

/** The attempts in one sandbox process, as the host sees them. Nothing that the process says is trusted. */
export class Child {
  /** What the process says of itself before any guest has run, or why it did not start. */
  readonly confinement: Promise<Confinement | string>;
  /** It holds one run at a time. */
  readonly isSolitary: boolean;
  resident = STARTING_BYTES;
  readonly #connection: Connection;
  readonly #attempts = new Map<number, Placed>();
  readonly #onResize: () => void;
  readonly #starting = Promise.withResolvers<Confinement | string>();
  #idle: { ms: number; timer: NodeJS.Timeout } | undefined;
  #trimmedAt = Number.NEGATIVE_INFINITY;
  #boundCause: BoundCause | undefined;
  #lastId = 0;
  #lastWords: Extract<FromSandbox, { type: "dying" }> | undefined;

  constructor(how: Launch, isSolitary: boolean, onResize: () => void) {
    this.isSolitary = isSolitary;
    this.#onResize = onResize;
    this.confinement = this.#starting.promise;
    this.#connection = new Connection(how, {
      onMessage: (untrustedMessage) => this.#receive(untrustedMessage as FromSandbox),
      onExit: (detail, stderr) => this.#onExit(detail, stderr),
    });
  }

  get started(): boolean {
    return this.#connection.started;
  }

  get alive(): boolean {
    return this.#connection.alive;
  }

  get ended(): Promise<void> {
    return this.#connection.ended;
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
    this.#connection.send({ type: "run", id, job: attempt.job });
    this.#attempts.set(id, {
      ...attempt,
      id,
      isLasting: attempt.job.lasting === true,
      grown: 0,
      hasParked: false,
      isGivingWay: false,
      isUnheard: false,
    });
    this.#connection.allowBytes(largestReply(attempt.job.limits));
    this.#connection.expectPulses(true);
    // An interpreter keeps the host alive by itself.
    if (!attempt.job.lasting) this.#connection.keepHostAlive(true);
    return () => this.#cancel(id);
  }

  /** Only the end of its process stops a busy guest early. Where that would lose an interpreter, it goes on unheard. */
  #cancel(id: number): void {
    const wouldLoseState = this.#attempts.values().some((other) => other.isLasting && other.id !== id);
    this.#connection.send({ type: "cancel", id, graceMs: wouldLoseState ? LONG_GRACE_MS : CANCEL_GRACE_MS });
    if (!wouldLoseState) return;
    setTimeout(() => {
      const attempt = this.#attempts.get(id);
      if (!attempt) return;
      attempt.isUnheard = true;
      attempt.onUnheard();
    }, CANCEL_GRACE_MS).unref();
  }

  /** Ends an attempt for the sake of its memory. */
  evict(id: number): void {
    const attempt = this.#attempts.get(id);
    if (attempt) attempt.isGivingWay = true;
    this.#connection.send({ type: "cancel", id, graceMs: CANCEL_GRACE_MS });
  }

  forget(runtime: string): void {
    this.#connection.send({ type: "forget", runtime });
  }

  trim(): void {
    if (performance.now() - this.#trimmedAt < TRIM_MS) return;
    this.#trimmedAt = performance.now();
    this.#connection.send({ type: "forget" });
  }

  killForMemory(cause: BoundCause): void {
    this.#boundCause = cause;
    this.kill("the pool's memory ran out");
  }

  kill(because?: string): void {
    this.#connection.kill(because);
  }

  /** The attempt, unless it has ended or is no longer listened to. */
  #heard(id: number): Placed | undefined {
    const attempt = this.#attempts.get(id);
    return attempt?.isUnheard ? undefined : attempt;
  }

  #receive(untrusted: FromSandbox): void {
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
        this.#heard(untrusted.id)?.onOutput(untrusted.writes);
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

  #park(attempt: Placed | undefined): void {
    if (!attempt) return;
    attempt.hasParked = true;
    attempt.onParked();
  }

  #finish({ id, reply }: Extract<FromSandbox, { type: "reply" }>): void {
    const attempt = this.#attempts.get(id);
    if (!attempt) throw new TypeError("it fits no run");
    this.#attempts.delete(id);
    this.#connection.expectPulses(this.#attempts.size > 0);
    if (!this.hasPassingRun) this.#connection.keepHostAlive(false);
    if (this.alive && this.#attempts.size === 0) this.#idle?.timer.refresh();
    attempt.onReply(reply, attempt);
  }

  async #answer({ id, serial, question }: Extract<FromSandbox, { type: "ask" }>): Promise<void> {
    try {
      const answer = await this.#heard(id)?.answer(question);
      if (this.#attempts.has(id)) this.#connection.send({ type: "answer", id, serial, answer });
    } catch (error) {
      if (this.#attempts.has(id)) this.kill(`it asked what cannot be answered (${messageOf(error)})`);
    }
  }

  #onExit(detail: string, stderr: string): void {
    clearTimeout(this.#idle?.timer);
    const cause = this.#cause(stderr);
    const attempts = [...this.#attempts.values()];
    this.#attempts.clear();
    this.#starting.resolve(detail);
    const isOutOfMemory = cause === "PAST_BOUND" || (cause === "MEMORY_LIMIT" && !this.#lastWords);
    for (const attempt of attempts) {
      const guilty = this.#lastWords?.id === attempt.id || (isOutOfMemory && attempts.length === 1);
      attempt.onDeath({ cause, guilty, innocent: !guilty && this.#lastWords?.id !== undefined, detail }, attempt);
    }
  }

  #cause(stderr: string): Death["cause"] {
    if (this.#boundCause) return this.#boundCause;
    // A run that was told to give way and did not stop is ended with its process.
    if (this.#lastWords?.cause === "TIMEOUT" && this.#attempts.get(this.#lastWords.id ?? 0)?.isGivingWay)
      return "GAVE_WAY";
    if (!this.started) return "SANDBOX_UNAVAILABLE";
    if (this.#lastWords) return this.#lastWords.cause === "TIMEOUT" ? "TIMEOUT" : "MEMORY_LIMIT";
    return V8_OUT_OF_MEMORY.test(stderr) ? "MEMORY_LIMIT" : "SANDBOX_CRASHED";
  }
}

import { Queue } from "bullmq";
import { ABORTED, type Failure, messageOf } from "../protocol/errors.ts";
import { failedReply, type Job } from "../protocol/job.ts";
import { ActorCounts } from "../sandbox/actor-counts.ts";
import { DEFAULT_MAX_QUEUE, queuedTooLong, queueFull, unavailable } from "../sandbox/failures.ts";
import type { Answerer, Diagnosis, Link, Sandbox, SandboxOptions } from "../sandbox/types.ts";
import { type Address, parseAddress } from "./address.ts";
import { folderAt } from "./folder.ts";
import { Mailbox, promptly } from "./mailbox.ts";
import { LOST_MESSAGE, packJob, QUEUE_OPTIONS, type QueuedRun, type ToHost, type ToWorker } from "./messages.ts";

const CHECK_MS = 1000;
/** Checks in a row that must find no Redis, no worker or no job before runs fail for it. A restart takes fewer. */
const PATIENCE = 4;
/** An actor's first few runs go ahead of the backlog of one that has many. */
const FEW_RUNS = 4;
const JOBS_PER_CHECK = 500;

interface Attempt {
  id: string;
  worker: string;
  answer: Answerer;
  sequence: number;
  /** The serials of its questions that are still to be answered. */
  open: Set<number>;
}

interface Waiting {
  job: Job;
  link: Link;
  queuedAt: number;
  /** The latest attempt. What an earlier one says is ignored: its worker was given up for dead. */
  attempt?: Attempt;
  /** Checks in a row that have found nobody to serve it. */
  unserved: number;
  /** Checks in a row that have not found its job. */
  missed: number;
  settle(untrustedReply: unknown): void;
}

/** A sandbox whose runs happen on `safeworld worker` processes. Questions come back here, so credentials stay here. */
export class QueueSandbox implements Sandbox {
  readonly #address: Address;
  readonly #root: string | undefined;
  readonly #mailbox: Mailbox<ToWorker>;
  readonly #queue: Queue<QueuedRun>;
  readonly #maxQueue: number;
  readonly #runs = new Map<string, Waiting>();
  readonly #actors = new ActorCounts();
  /** Also what keeps the host alive while a run lasts. */
  readonly #monitor = setInterval(() => void this.#check(), CHECK_MS).unref();
  #lastRun = 0;
  #trouble = "";
  #closed = false;

  constructor(
    address: string,
    root: string | undefined,
    { maxQueue = DEFAULT_MAX_QUEUE }: SandboxOptions,
    onFault: (error: unknown) => void,
  ) {
    this.#address = parseAddress(address);
    this.#root = root;
    this.#maxQueue = maxQueue;
    this.#mailbox = new Mailbox(this.#address, (message) => this.#receive(message as ToHost), onFault);
    this.#queue = new Queue<QueuedRun>(this.#address.name, {
      connection: this.#mailbox.redis,
      ...QUEUE_OPTIONS,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 0 } },
    }).on("error", onFault);
  }

  run(job: Job, link: Link): Promise<unknown> {
    const ahead = this.#actors.of(job.actor);
    if (this.#closed || link.signal?.aborted) return Promise.resolve(failedReply(ABORTED));
    if (ahead >= this.#maxQueue) return Promise.resolve(failedReply(queueFull(this.#maxQueue)));
    const id = `${this.#mailbox.id}-${++this.#lastRun}`;
    const data = { host: this.#mailbox.id, job: packJob(job), folder: folderAt(this.#root) };
    const reply = new Promise((resolve) => {
      const uncount = this.#actors.count(job.actor);
      const abort = (): void => void this.#abort(id, reply);
      const settle = (reply: unknown): void => {
        link.signal?.removeEventListener("abort", abort);
        uncount();
        this.#runs.delete(id);
        if (this.#runs.values().every((run) => run.job.lasting)) this.#monitor.unref();
        resolve(reply);
      };
      link.signal?.addEventListener("abort", abort);
      this.#runs.set(id, { job, link, queuedAt: performance.now(), unserved: 0, missed: 0, settle });
      if (!job.lasting) this.#monitor.ref();
      this.#queue.add("run", data, { jobId: id, priority: ahead < FEW_RUNS ? 1 : 2 }).then(
        // It may have been given up while Redis was away.
        () => (this.#runs.has(id) ? undefined : promptly(this.#queue.remove(id))),
        async (error) => this.#abandon(id, unavailable(await this.#whyRefused(error))),
      );
    });
    return reply;
  }

  async diagnose(): Promise<Diagnosis> {
    await promptly(this.#queue.waitUntilReady());
    const trouble = await this.#findTrouble();
    const detail = trouble ?? "Runs go to workers. For their layers, run `safeworld doctor` where they do.";
    return { ok: !trouble, layers: [{ name: "queue", on: !trouble, detail }] };
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#monitor);
    await Promise.all(Array.from(this.#runs.keys(), (id) => this.#abandon(id, ABORTED)));
    await promptly(this.#mailbox.connected && this.#queue.trimEvents(0));
    await this.#mailbox.close();
    await promptly(this.#queue.close());
  }

  /** A message may come twice, and a call that was taken twice would put its effect in the plan twice. */
  #receive(untrusted: ToHost): void {
    const { run: id, attempt, worker, sequence } = untrusted;
    const run = this.#runs.get(id);
    if (untrusted.type === "begin") {
      if (!run) void promptly(this.#mailbox.post(worker, { type: "cancel", run: id }));
      else if (run.attempt?.id !== attempt)
        run.attempt = { id: attempt, worker, answer: run.link.attempt(), sequence: 0, open: new Set() };
    } else if (run?.attempt?.id === attempt && sequence > run.attempt.sequence) {
      if (sequence !== ++run.attempt.sequence) void this.#abandon(id, LOST_MESSAGE);
      else if (untrusted.type === "reply") run.settle(untrusted.reply);
      else if (untrusted.type === "output") this.#print(run.link, untrusted);
      else if (untrusted.type === "ask") void this.#answer(run.attempt, untrusted);
    }
    if (untrusted.type === "waiting" && !(run?.attempt?.id === attempt && run.attempt.open.has(untrusted.serial))) {
      void promptly(this.#mailbox.post(worker, { type: "closed", serial: untrusted.serial }));
    }
  }

  #print(link: Link, { run, writes }: Extract<ToHost, { type: "output" }>): void {
    try {
      link.onOutput?.(writes);
    } catch (error) {
      void this.#abandon(run, { code: "SANDBOX_CRASHED", message: `A worker was cut off: ${messageOf(error)}.` });
    }
  }

  async #answer(attempt: Attempt, { run, worker, serial, question }: Extract<ToHost, { type: "ask" }>): Promise<void> {
    try {
      attempt.open.add(serial);
      const answer = await attempt.answer(question);
      attempt.open.delete(serial);
      await this.#mailbox.post(worker, { type: "answer", serial, answer });
    } catch (error) {
      await this.#abandon(run, {
        code: "SANDBOX_CRASHED",
        message: `A worker could not be answered: ${messageOf(error)}`,
      });
    }
  }

  /** A worker that has begun the run gets a moment to send the output so far. */
  async #abort(id: string, reply: Promise<unknown>): Promise<void> {
    const worker = this.#runs.get(id)?.attempt?.worker;
    if (worker) await promptly(Promise.all([this.#mailbox.post(worker, { type: "cancel", run: id }), reply]));
    await this.#abandon(id, ABORTED);
  }

  /** Fails the run at once, and then takes it out of Redis or off its worker. */
  async #abandon(id: string, failure: Failure): Promise<void> {
    const run = this.#runs.get(id);
    if (!run) return;
    run.settle(failedReply(failure));
    const cancelling = run.attempt && this.#mailbox.post(run.attempt.worker, { type: "cancel", run: id });
    const removal = Promise.allSettled([cancelling, this.#queue.remove(id)]);
    if (this.#mailbox.connected) await promptly(removal);
  }

  async #findTrouble(): Promise<string | undefined> {
    const { shown } = this.#address;
    if (!this.#mailbox.connected) return this.#mailbox.whyUnreachable;
    try {
      if (await this.#mailbox.hasWorkers()) return undefined;
    } catch (error) {
      return this.#whyRefused(error);
    }
    const idle = `No worker serves ${shown}. Start one with: safeworld worker --queue URL --root DIR`;
    return (await this.#mailbox.whyUnfit()) ?? idle;
  }

  async #whyRefused(error: unknown): Promise<string> {
    return (await this.#mailbox.whyUnfit()) ?? `Redis at ${this.#address.shown} refused (${messageOf(error)}).`;
  }

  /** Silence is counted before asking, so that a Redis that takes the question and never answers counts too. */
  async #check(): Promise<void> {
    if (this.#runs.size === 0) return;
    const now = performance.now();
    for (const [id, run] of this.#runs) {
      const { limits } = run.job;
      if (++run.unserved >= PATIENCE) void this.#abandon(id, unavailable(this.#trouble));
      else if (!run.attempt && now - run.queuedAt > limits.waitMs) void this.#abandon(id, queuedTooLong(limits));
    }
    this.#trouble = `Redis at ${this.#address.shown} does not answer.`;
    const trouble = await this.#findTrouble();
    if (trouble) this.#trouble = trouble;
    else for (const run of this.#runs.values()) run.unserved = 0;
    if (!this.#mailbox.connected) return;
    const oldest = this.#runs.entries().take(JOBS_PER_CHECK);
    await Promise.allSettled(oldest.map(([id, run]) => this.#look(id, run)));
  }

  async #look(id: string, run: Waiting): Promise<void> {
    const key = this.#queue.toKey(id);
    const found = await this.#mailbox.redis.exists(key, `${key}:lock`);
    // A worker that is draining is not counted among the workers, but it keeps its locks.
    if (found === 2) run.unserved = 0;
    run.missed = found === 0 ? run.missed + 1 : 0;
    if (run.missed < PATIENCE) return;
    await this.#abandon(id, {
      code: "SANDBOX_CRASHED",
      message: "The run lost its worker twice, or Redis lost the run.",
    });
  }
}

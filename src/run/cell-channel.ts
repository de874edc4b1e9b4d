import { MAX_MS } from "../host/limits.ts";
import { ABORTED, type Failure } from "../protocol/errors.ts";
import { failedReply, type Job, type NextCell, type Reply } from "../protocol/job.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Answerer, Link, Sandbox } from "../sandbox/types.ts";

const WORKER_LOST: Failure = { code: "SANDBOX_CRASHED", message: "The worker that held the interpreter was lost." };

interface Cell {
  job: Job;
  link: Link;
  /** Set once the worker has been given the cell. */
  answer?: Answerer;
  settle(untrustedReply: unknown): void;
}

/**
 * To the sandbox, an interpreter is one long run, which asks for a cell, runs it, and asks for the next. So it stays
 * with its isolate, on any thread, process or worker. To the rest of the host, each cell is a run.
 */
export class CellChannel implements Pick<Sandbox, "run"> {
  /** Why the long run has ended, if it has. */
  loss: string | undefined;
  readonly #sandbox: Sandbox;
  readonly #stop = new AbortController();
  /** Keeps the host alive while it waits for the worker. The long run does not, as it may rest for ever. */
  readonly #waiting = setInterval(() => {}, MAX_MS).unref();
  #ended: Promise<void> | undefined;
  #cell: Cell | undefined;
  /** Answers the worker, if it has asked for a cell. */
  #offer: ((nextCell: string) => void) | undefined;
  /** Those of the long run, which a cell has unless it is given others. */
  #limits: Limits | undefined;
  #hasState = false;
  /** Whether the changes of the worker's last cell were dropped. Unset until that cell has concluded. */
  #wasDropped: boolean | undefined;
  #failure: Failure | undefined;

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** One cell at a time. */
  run(job: Job, link: Link): Promise<unknown> {
    if (link.signal?.aborted) return Promise.resolve(failedReply(ABORTED));
    return new Promise((resolve) => {
      const abort = (): void => this.#stop.abort();
      const settle = (untrustedReply: unknown): void => {
        link.signal?.removeEventListener("abort", abort);
        this.#cell = undefined;
        if (!this.#stop.signal.aborted) this.#waiting.unref();
        resolve(untrustedReply);
      };
      link.signal?.addEventListener("abort", abort);
      this.#cell = { job, link, settle };
      this.#waiting.ref();
      this.#ended ??= this.#serve(job);
      this.#handOver();
    });
  }

  /** Takes each cell's outcome. One that never reached the worker does not count. */
  conclude(ok: boolean): void {
    this.#wasDropped ??= !ok;
  }

  /** Whether a cell has begun here, so that there are variables to lose. */
  get hasState(): boolean {
    return this.#hasState;
  }

  async close(): Promise<void> {
    this.#stop.abort();
    this.#waiting.ref();
    await this.#ended;
    clearInterval(this.#waiting);
  }

  async #serve(first: Job): Promise<void> {
    const job: Job = { ...first, program: { kind: "shipped", name: "cell" }, input: undefined };
    this.#limits = job.limits;
    const untrustedReply = await this.#sandbox.run(job, {
      attempt: () => this.#attempt(),
      onOutput: (untrustedWrites) => this.#cell?.link.onOutput?.(untrustedWrites),
      signal: this.#stop.signal,
    });
    const reply = this.#failure ? failedReply(this.#failure) : (untrustedReply as Partial<Reply> | undefined);
    this.loss = typeof reply?.error?.message === "string" ? reply.error.message : "Its process exited.";
    this.#cell?.settle(reply);
    clearInterval(this.#waiting);
  }

  #attempt(): Answerer {
    this.#offer = undefined;
    if (this.#hasState) {
      // A queue gives a lost worker's runs to another, which must get no cell.
      this.#failure = WORKER_LOST;
      queueMicrotask(() => this.#stop.abort());
      return () => undefined;
    }
    return (untrustedQuestion) => {
      const cell = this.#cell;
      if (untrustedQuestion?.kind !== "cell") return cell?.answer?.(untrustedQuestion);
      if (cell?.answer) cell.settle(untrustedQuestion.reply);
      return new Promise((resolve) => {
        this.#offer = resolve;
        this.#handOver();
      });
    };
  }

  #handOver(): void {
    const [cell, offer] = [this.#cell, this.#offer];
    if (!cell || !offer || cell.answer) return;
    const { program, input, limits, workbench } = cell.job;
    this.#offer = undefined;
    this.#hasState = true;
    cell.answer = cell.link.attempt();
    const isUsual = Object.entries(limits).every(([name, limit]) => this.#limits?.[name as keyof Limits] === limit);
    const wasDropped = this.#wasDropped;
    this.#wasDropped = undefined;
    const next: NextCell = { program, input, workbench, limits: isUsual ? undefined : limits, wasDropped };
    offer(JSON.stringify(next));
  }
}

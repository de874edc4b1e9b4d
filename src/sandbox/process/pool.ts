import type { MessagePort } from "node:worker_threads";
import { Piscina } from "piscina";
import type { ToSandbox } from "../../protocol/frames.ts";
import { type Job, ownerOf } from "../../protocol/job.ts";
import { packageFile } from "../../util/package.ts";
import { ActorCounts } from "../actor-counts.ts";
import { clock, type Row } from "./board.ts";
import { Regulars } from "./regulars.ts";
import { REGULAR, type WorkerSetting } from "./setting.ts";

export interface Assignment {
  id: number;
  job: Job;
  /** The worker is the home of the job's actor, and keeps its isolate. Set as the job is placed. */
  isHome?: boolean;
}

/** A worker's first message: its row on the board, and a port for what comes while a task lasts. */
export interface Hello {
  threadId: number;
  row: number;
  port: MessagePort;
}

/** Has the worker's output sent to the host, and then any frame. `parked` names the run if the frame says that it is. */
export interface FromWorker {
  frame?: Uint8Array;
  parked?: number;
  /** The interpreter that the frame asks the next cell for, and the size of its worker's copies of workbenches. */
  resting?: [id: number, fileBytes: number];
}

export type ToRun = Extract<ToSandbox, { type: "answer" | "cancel" }>;
export type ToWorker = Exclude<ToSandbox, { type: "run" }>;

interface Surroundings {
  send(frame?: Uint8Array): void;
  rest(id: number, fileBytes: number): void;
  isSlow(id: number): boolean;
}

interface Thread {
  /** Its runs that have not yet parked or ended. */
  active: Set<number>;
  /** All its runs, by actor. */
  held: ActorCounts;
  /** Callbacks that wake the runs which wait for this thread, because it is their actor's home. */
  waiting: Set<() => void>;
  row?: Row;
  port: PromiseWithResolvers<MessagePort>;
}

type Balancer = NonNullable<Piscina["options"]["loadBalancer"]>;
type Worker = Parameters<Balancer>[1][number];

/** The one part of a task that a balancer can see. */
const QUEUE_OPTIONS = Symbol.for("Piscina.queueOptions");
const BACK_TO_BACK_RUNS = 20;
/** Beside a longer run a new context costs little, and less than a second thread's cold code and caches. */
const SHORT_RUN_MS = 5;
/** Time for a few short runs, on cores that are all busy. */
const HOME_WAIT_MS = 25;

/** Piscina, set up so that a run that waits holds no thread, and a run that spins holds only its own. */
export class Pool {
  readonly #piscina: Piscina;
  readonly #usualThreads: number;
  readonly #maxThreads: number;
  readonly #isSlow: Surroundings["isSlow"];
  readonly #threads = new Map<number, Thread>();
  /** Each run under way, with its thread once it has one. */
  readonly #placed = new Map<number, { thread: Thread; release(): void } | undefined>();
  readonly #regulars: Regulars<Thread>;
  #foundPreparing = 0;
  #lastRunMs = 0;

  constructor(setting: WorkerSetting, rows: Row[], { send, rest, isSlow }: Surroundings) {
    this.#usualThreads = setting.threads;
    this.#maxThreads = rows.length;
    this.#isSlow = isSlow;
    this.#regulars = new Regulars(Math.min(REGULAR.share * setting.boundMb, REGULAR.maxMb));
    this.#piscina = new Piscina({
      filename: packageFile("dist/sandbox/thread.cjs"),
      workerData: setting,
      minThreads: 1,
      maxThreads: rows.length,
      // Ending a worker while it holds an isolate can hang.
      idleTimeout: Number.POSITIVE_INFINITY,
      concurrentTasksPerWorker: 10_000,
      // Otherwise an idle worker is frozen, and cannot prepare the next context.
      atomics: "disabled",
      recordTiming: false,
      // A workbench may hold more than a worker's default heap. The watchdog is the limit.
      resourceLimits: { maxOldGenerationSizeMb: 16_384 },
      loadBalancer: (task, workers) => this.#place(Reflect.get(task, QUEUE_OPTIONS), workers),
    });
    this.#piscina.on("message", ({ threadId, row, port }: Hello) => {
      const thread = this.#thread(threadId);
      thread.row = rows[row];
      thread.port.resolve(port);
      port.on("message", ({ frame, parked, resting }: FromWorker) => {
        if (parked !== undefined) thread.active.delete(parked);
        send(frame);
        if (resting) rest(...resting);
      });
    });
  }

  /** Resolves to the frame that holds the reply. Rejects only if a worker broke. */
  async run({ id, job }: Assignment): Promise<Uint8Array> {
    this.#placed.set(id, undefined);
    try {
      const home = this.#regulars.homeOf(ownerOf(job));
      if (home?.active.size && !home.active.values().some(this.#isSlow)) await awaitFree(home);
      const assignment: Assignment = { id, job };
      return await this.#piscina.run(Object.assign(assignment, { [QUEUE_OPTIONS]: assignment }));
    } finally {
      this.#placed.get(id)?.release();
      this.#placed.delete(id);
    }
  }

  forget(message: Extract<ToWorker, { type: "forget" }>): void {
    this.#regulars.forget(message.runtime);
    for (const { port } of this.#threads.values()) void port.promise.then((port) => port.postMessage(message));
  }

  tell(message: ToRun): void {
    if (!this.#placed.has(message.id)) return;
    const thread = this.#placed.get(message.id)?.thread;
    void thread?.port.promise.then((port) => {
      port.postMessage(message);
      thread.row?.ring();
    });
    // It may overtake the task, which goes by another port, so it is repeated until the run ends.
    if (message.type === "cancel") setTimeout(() => this.tell(message), 10);
  }

  #thread(threadId: number): Thread {
    let thread = this.#threads.get(threadId);
    if (!thread) {
      thread = { active: new Set(), held: new ActorCounts(), waiting: new Set(), port: Promise.withResolvers() };
      this.#threads.set(threadId, thread);
    }
    return thread;
  }

  /** Null makes Piscina start another thread, and ask again. */
  #place(assignment: Assignment, workers: Worker[]): Worker | null {
    const { id } = assignment;
    const actor = ownerOf(assignment.job);
    const worker = this.#choose(actor, workers);
    if (!worker) return null;
    const thread = this.#thread(worker.id);
    const uncount = thread.held.count(actor);
    const placedAt = clock();
    const release = (): void => {
      this.#lastRunMs = clock() - placedAt;
      uncount();
      thread.active.delete(id);
      thread.waiting.values().next().value?.();
    };
    thread.active.add(id);
    this.#placed.set(id, { thread, release });
    assignment.isHome = this.#regulars.visit(actor, thread, placedAt);
    return worker;
  }

  #choose(actor: string, workers: Worker[]): Worker | undefined {
    // A parked run may wake and spin, so one thread is always kept clear of an actor's runs.
    const own = workers.filter((worker) => this.#thread(worker.id).held.of(actor) > 0);
    const open = own.length > 0 && own.length >= this.#usualThreads - 1 ? own : workers;
    const home = open === workers && this.#regulars.homeOf(actor);
    if (home && expectedWait(home) <= PREPARING) return workers.find(({ id }) => this.#thread(id) === home);
    const waits = open.map((worker) => expectedWait(this.#thread(worker.id)));
    const least = Math.min(...waits);
    // Short runs that come back to back go faster on two threads: one makes the next context while the other runs.
    const wouldGain = least === PREPARING && workers.length === 1 && this.#lastRunMs < SHORT_RUN_MS;
    const backToBack = wouldGain && ++this.#foundPreparing > BACK_TO_BACK_RUNS;
    const wantsThread = workers.length < this.#usualThreads ? least >= SHARED || backToBack : this.#areAllHeld(workers);
    if (wantsThread && open === workers && workers.length < this.#maxThreads) return undefined;
    return open[waits.indexOf(least)];
  }

  /** No thread will soon be free: each has a run that has not parked, or a slow one that has woken. */
  #areAllHeld(workers: Worker[]): boolean {
    return workers.every(({ id }) => {
      const { active, row } = this.#thread(id);
      return active.size > 0 || (row?.deadline && this.#isSlow(row.run));
    });
  }
}

/** Gives up after a moment, since the run in the way may be a long one. */
function awaitFree({ waiting }: Thread): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      waiting.delete(wake);
      resolve();
    };
    const timer = setTimeout(wake, HOME_WAIT_MS);
    waiting.add(wake);
  });
}

/** From best to worst. On a `SHARED` thread runs are parked, which a new one could hold up. */
const [READY, PREPARING, STARTING, SHARED, BUSY] = [0, 1, 2, 3, 4];

function expectedWait({ active, held, row }: Thread): number {
  if (active.size > 0 || row?.deadline) return BUSY + active.size;
  if (held.total > 0) return BUSY - 1 / held.total;
  if (!row) return STARTING;
  return row.preparing ? PREPARING : READY;
}

import { createRequire } from "node:module";
import type { MessagePort } from "node:worker_threads";
import type * as piscina from "piscina";
import type { ToSandbox } from "../../protocol/frames.ts";
import type { Job } from "../../protocol/job.ts";
import { packageFile } from "../../protocol/package.ts";
import type { Row } from "./board.ts";
import type { WorkerSetting } from "./setting.ts";

export interface Task {
  id: number;
  job: Job;
}

/** A worker's first message: its row on the board, and a port for what comes while a task lasts. */
export interface Hello {
  threadId: number;
  row: number;
  port: MessagePort;
}

/** A frame to pass on to the host. `parked` names the run if the frame says that it is. */
export interface FromWorker {
  frame: Uint8Array;
  parked?: number;
}

export type ToWorker = Exclude<ToSandbox, { type: "run" }>;

interface Thread {
  /** Its runs that have not yet parked or ended. */
  active: Set<number>;
  row?: Row;
  port: PromiseWithResolvers<MessagePort>;
}

type Balancer = NonNullable<piscina.Piscina["options"]["loadBalancer"]>;
type Worker = Parameters<Balancer>[1][number];

/** The one part of a task that a balancer can see. */
const QUEUE_OPTIONS = Symbol.for("Piscina.queueOptions");
const BACK_TO_BACK_RUNS = 20;

/** Piscina, set up so that a run that waits holds no thread, and a run that spins holds only its own. */
export class Pool {
  readonly #piscina: piscina.Piscina;
  readonly #maxThreads: number;
  readonly #threads = new Map<number, Thread>();
  /** Each run under way, with its thread once it has one. */
  readonly #placed = new Map<number, Thread | undefined>();
  #foundPreparing = 0;

  constructor(setting: WorkerSetting, rows: Row[], send: (frame: Uint8Array) => void) {
    const { Piscina } = createRequire(import.meta.url)(setting.piscina) as typeof piscina;
    this.#maxThreads = setting.threads;
    this.#piscina = new Piscina({
      filename: packageFile("dist/sandbox/worker.js"),
      workerData: setting,
      minThreads: 1,
      maxThreads: setting.threads,
      // Ending a worker while it holds an isolate can hang.
      idleTimeout: Number.POSITIVE_INFINITY,
      concurrentTasksPerWorker: 10_000,
      // Otherwise an idle worker is frozen, and cannot prepare the next context.
      atomics: "disabled",
      recordTiming: false,
      // A workbench may hold more than a worker's default heap. The watchdog is the limit.
      resourceLimits: { maxOldGenerationSizeMb: 16_384 },
      loadBalancer: (task, workers) => this.#place(Reflect.get(task, QUEUE_OPTIONS).id, workers),
    });
    this.#piscina.on("message", ({ threadId, row, port }: Hello) => {
      const thread = this.#thread(threadId);
      thread.row = rows[row];
      thread.port.resolve(port);
      port.on("message", ({ frame, parked }: FromWorker) => {
        if (parked !== undefined) thread.active.delete(parked);
        send(frame);
      });
    });
  }

  /** Resolves to the frame that holds the reply. Rejects only if a worker broke. */
  async run({ id, job }: Task): Promise<Uint8Array> {
    this.#placed.set(id, undefined);
    try {
      return await this.#piscina.run({ id, job, [QUEUE_OPTIONS]: { id } });
    } finally {
      this.#placed.get(id)?.active.delete(id);
      this.#placed.delete(id);
    }
  }

  tell(message: ToWorker): void {
    if (!this.#placed.has(message.id)) return;
    void this.#placed.get(message.id)?.port.promise.then((port) => port.postMessage(message));
    // It may overtake the task, which goes by another port, so it is repeated until the run ends.
    if (message.type === "cancel") setTimeout(() => this.tell(message), 10);
  }

  #thread(threadId: number): Thread {
    let thread = this.#threads.get(threadId);
    if (!thread) {
      thread = { active: new Set(), port: Promise.withResolvers() };
      this.#threads.set(threadId, thread);
    }
    return thread;
  }

  /** Null makes Piscina start another thread, and ask again. */
  #place(id: number, workers: Worker[]): Worker | null {
    const waits = workers.map((worker) => expectedWait(this.#thread(worker.id)));
    const least = Math.min(...waits);
    // Runs that come back to back go faster on two threads: one makes the next context while the other runs.
    const backToBack = least === PREPARING && workers.length === 1 && ++this.#foundPreparing > BACK_TO_BACK_RUNS;
    if ((least >= BUSY || backToBack) && workers.length < this.#maxThreads) return null;
    const worker = workers[waits.indexOf(least)] as Worker;
    const thread = this.#thread(worker.id);
    thread.active.add(id);
    this.#placed.set(id, thread);
    return worker;
  }
}

const [READY, PREPARING, STARTING, BUSY] = [0, 1, 2, 3];

function expectedWait({ active, row }: Thread): number {
  if (active.size > 0 || row?.deadline) return BUSY + active.size;
  if (!row) return STARTING;
  return row.preparing ? PREPARING : READY;
}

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

type Worker = Parameters<
  NonNullable<NonNullable<ConstructorParameters<typeof piscina.Piscina>[0]>["loadBalancer"]>
>[1][number];

/** Piscina, set up so that a run that waits holds no thread, and a run that spins holds only its own. */
export class Pool {
  readonly #piscina: piscina.Piscina;
  readonly #maxThreads: number;
  readonly #threads = new Map<number, Thread>();
  readonly #placed = new Map<number, Thread>();
  #placing = 0;
  #askedForThread = false;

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
      loadBalancer: (_task, workers) => this.#place(workers),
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
  async run(task: Task): Promise<Uint8Array> {
    this.#placing = task.id;
    try {
      return await this.#piscina.run(task);
    } finally {
      this.#placed.get(task.id)?.active.delete(task.id);
      this.#placed.delete(task.id);
    }
  }

  tell(message: ToWorker): void {
    void this.#placed.get(message.id)?.port.promise.then((port) => port.postMessage(message));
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
  #place(workers: Worker[]): Worker | null {
    const waits = workers.map(({ id }) => expectedWait(this.#thread(id)));
    const least = Math.min(...waits);
    const crowded = least >= BUSY || (least === PREPARING && workers.length === 1);
    this.#askedForThread = crowded && !this.#askedForThread && workers.length < this.#maxThreads;
    if (this.#askedForThread) return null;
    const worker = workers[waits.indexOf(least)] as Worker;
    const thread = this.#thread(worker.id);
    thread.active.add(this.#placing);
    this.#placed.set(this.#placing, thread);
    return worker;
  }
}

const [READY, PREPARING, STARTING, BUSY] = [0, 1, 2, 3];

function expectedWait({ active, row }: Thread): number {
  if (active.size > 0 || row?.deadline) return BUSY + active.size;
  if (!row) return STARTING;
  return row.preparing ? PREPARING : READY;
}

import { randomUUID } from "node:crypto";
import { type Job as BullJob, Worker } from "bullmq";
import { type Failure, messageOf, SafeworldError } from "../protocol/errors.ts";
import { failedReply } from "../protocol/job.ts";
import { unavailable } from "../sandbox/failures.ts";
import type { Answerer, Link, Sandbox } from "../sandbox/types.ts";
import { parseAddress } from "./address.ts";
import { type Folder, folderAt, isSameFolder } from "./folder.ts";
import { Mailbox, promptly } from "./mailbox.ts";
import {
  LOST_MESSAGE,
  QUEUE_OPTIONS,
  type QueuedRun,
  type Report,
  type ToHost,
  type ToWorker,
  unpackJob,
} from "./messages.ts";

/** A killed worker's runs go to another once their locks lapse. Guests run in another process, so they delay no renewal. */
const LOCK_MS = 5000;
const STALLED_CHECK_MS = 1000;
const HOST_CHECK_MS = 5000;
const ANNOUNCE_MS = 1000;
const CONNECT_TRIES = 4;
/** A host that was only stalled gets this, and has cancelled nothing. */
const HOST_GONE: Failure = {
  code: "SANDBOX_CRASHED",
  message:
    "The worker ended the run, since Redis had no sign of the host. The host stalled for 30 s, or Redis lost a key.",
};
const OTHER_FOLDER = unavailable(
  "This queue's workers serve another workspace folder. Give each folder its own queue, as in redis://HOST:PORT#NAME, and its own workers.",
);

interface OpenQuestion {
  resolve(answer: unknown): void;
  remind(): void;
  giveUp(): void;
}

/** Takes runs from the queue and gives them to a sandbox, passing their questions to the host that they came from. */
export class QueueWorker {
  readonly #root: string | undefined;
  readonly #sandbox: Sandbox;
  readonly #mailbox: Mailbox<ToHost>;
  readonly #worker: Worker<QueuedRun>;
  readonly #runs = new Map<string, { host: string; cancel: AbortController; isResting?: boolean }>();
  readonly #asked = new Map<number, OpenQuestion>();
  readonly #monitor = setInterval(() => void promptly(this.#checkHosts()), HOST_CHECK_MS);
  readonly #onFault: (error: unknown) => void;
  /** The host's folder that the queue's workers serve, once this one has had a run for a folder. */
  #served: Folder | undefined;
  #announcing: NodeJS.Timeout | undefined;
  #serial = 0;
  #isClosing = false;

  constructor(
    queue: string,
    root: string | undefined,
    sandbox: Sandbox,
    concurrency: number,
    onFault: (error: unknown) => void,
  ) {
    const address = parseAddress(queue);
    this.#root = root;
    this.#sandbox = sandbox;
    this.#onFault = onFault;
    this.#mailbox = new Mailbox(address, (message) => this.#receive(message as ToWorker), onFault);
    this.#worker = new Worker<QueuedRun>(address.name, (job) => this.#serve(job), {
      connection: this.#mailbox.redis,
      ...QUEUE_OPTIONS,
      autorun: false,
      concurrency,
      lockDuration: LOCK_MS,
      stalledInterval: STALLED_CHECK_MS,
      maxStalledCount: 1,
    }).on("error", onFault);
  }

  /** A wrong address is reported now. Once connected, the worker outlasts any absence of Redis. */
  async ready(): Promise<void> {
    let ready = false;
    const connecting = this.#worker.waitUntilReady().then(() => {
      ready = true;
    });
    for (let tries = 0; tries < CONNECT_TRIES && !ready; tries++) await promptly(connecting);
    if (!ready) throw new SafeworldError("SANDBOX_UNAVAILABLE", this.#mailbox.whyUnreachable);
    const trouble =
      (await this.#mailbox.whyUnfit()) ??
      (await this.#mailbox.announceWorker().catch((error) => `Redis refuses the worker (${messageOf(error)}).`));
    if (trouble) throw new SafeworldError("SANDBOX_UNAVAILABLE", trouble);
    this.#announcing = setInterval(() => this.#mailbox.connected && this.#announce().catch(this.#onFault), ANNOUNCE_MS);
    this.#worker.run().catch(this.#onFault);
  }

  /** Takes no more runs, and resolves when those that it has are done. An interpreter ends after its cell. */
  async close(): Promise<void> {
    this.#isClosing = true;
    for (const { cancel, isResting } of this.#runs.values()) if (isResting) cancel.abort();
    clearInterval(this.#announcing);
    await promptly(this.#mailbox.connected && this.#mailbox.withdrawWorker());
    await (this.#mailbox.connected ? this.#worker.close() : promptly(this.#worker.close(true)));
    clearInterval(this.#monitor);
    await Promise.all([this.#mailbox.close(), this.#sandbox.close()]);
  }

  async #announce(): Promise<void> {
    await this.#mailbox.announceWorker();
    if (this.#served) this.#served = await this.#mailbox.claimFolder(this.#served);
  }

  /**
   * A mount need not look like the folder that it shows, so the first folder to send a run is taken for it. One that
   * is seen to be the mount takes that one's place.
   */
  async #admits(folder: Folder | undefined): Promise<boolean> {
    if (!folder || this.#root === undefined || isSameFolder(folder, this.#served)) return true;
    const mount = folderAt(this.#root);
    const isMount = folder.bornNs !== null && folder.bornNs === mount?.bornNs && folder.inode === mount.inode;
    this.#served = await this.#mailbox.claimFolder(folder, isMount);
    return isSameFolder(folder, this.#served);
  }

  async #serve({ id: run = "", data: { host, job: packed, folder } }: BullJob<QueuedRun>): Promise<void> {
    const job = unpackJob(packed);
    const cancel = new AbortController();
    const state = { host, cancel, isResting: false };
    const serials = new Set<number>();
    let send: ((report: Report) => Promise<void>) | undefined;
    const abort = (): void => cancel.abort();
    const begin = (): NonNullable<typeof send> => {
      const envelope = { run, attempt: randomUUID(), worker: this.#mailbox.id };
      let sequence = 0;
      send = (report) => this.#mailbox.post(host, { ...envelope, sequence: sequence++, ...report });
      send({ type: "begin" }).catch(abort);
      return send;
    };
    const attempt = (): Answerer => {
      const sendOwn = begin();
      const giveUp = (): void => {
        // A later attempt needs no answer to this one's questions.
        if (sendOwn === send) sendOwn({ type: "reply", reply: failedReply(LOST_MESSAGE) }).then(abort, abort);
      };
      return (question) =>
        new Promise((resolve) => {
          const serial = ++this.#serial;
          serials.add(serial);
          this.#asked.set(serial, {
            resolve: (answer) => {
              this.#asked.delete(serial);
              serials.delete(serial);
              if (question.kind === "cell") state.isResting = false;
              resolve(answer);
            },
            remind: () => void sendOwn({ type: "waiting", serial }).catch(abort),
            giveUp,
          });
          sendOwn({ type: "ask", serial, question }).catch(abort);
          state.isResting ||= question.kind === "cell";
          if (state.isResting && this.#isClosing) cancel.abort();
        });
    };
    const onOutput: Link["onOutput"] = (writes) => void (send ?? begin())({ type: "output", writes }).catch(abort);
    this.#runs.set(run, state);
    // An interpreter rests for most of its life, so it takes none of the places that runs have.
    if (job.lasting) this.#worker.concurrency++;
    try {
      const reply = (await this.#admits(folder))
        ? await this.#sandbox.run(job, { attempt, onOutput, signal: cancel.signal })
        : failedReply(OTHER_FOLDER);
      const isOrphan = cancel.signal.reason === HOST_GONE;
      // The job ends only once the reply is in the host's mailbox, so a kill in between runs it again.
      await (send ?? begin())({ type: "reply", reply: isOrphan ? failedReply(HOST_GONE) : reply });
    } finally {
      this.#runs.delete(run);
      if (job.lasting) this.#worker.concurrency--;
      for (const serial of serials) this.#asked.delete(serial);
    }
  }

  #receive(message: ToWorker): void {
    if (message.type === "cancel") this.#runs.get(message.run)?.cancel.abort();
    else if (message.type === "closed") this.#asked.get(message.serial)?.giveUp();
    else this.#asked.get(message.serial)?.resolve(message.answer);
  }

  async #checkHosts(): Promise<void> {
    if (this.#mailbox.connected) for (const question of this.#asked.values()) question.remind();
    for (const [host, runs] of Map.groupBy(this.#runs.values(), (run) => run.host)) {
      if (await this.#mailbox.isPresent(host)) continue;
      for (const { cancel } of runs) cancel.abort(HOST_GONE);
    }
  }
}

import { ABORTED } from "../../protocol/errors.ts";
import { failedReply, type Job, ownerOf } from "../../protocol/job.ts";
import type { Link } from "../types.ts";
import type { Party } from "./waiting-room.ts";

/** A run, from when it is asked for until it has its reply. */
export class Ticket implements Party {
  readonly job: Job;
  readonly link: Link;
  readonly runtime: string;
  readonly owner: string;
  /** Attempts that lost their process, but for the first that another run had plainly ended. */
  losses = 0;
  hasBeenBystander = false;
  hasHadTrial = false;
  /** Bytes of the memory bound that the next attempt waits for, once the run has had to give way. */
  reservation = 0;
  /** No reservation is enough for it, so it needs a process whose size is plainly its own. */
  isOversized = false;
  isCancelled = false;
  /** Takes the run out of the queue, or out of its process. */
  withdraw = (): void => {};
  releaseReservation = (): void => {};
  readonly #settled = Promise.withResolvers<unknown>();

  constructor(job: Job, link: Link) {
    this.job = job;
    this.link = link;
    this.runtime = job.workspace.id;
    this.owner = ownerOf(job);
    link.signal?.addEventListener("abort", this.cancel);
  }

  get reply(): Promise<unknown> {
    return this.#settled.promise;
  }

  get mayGoAgain(): boolean {
    return !this.isCancelled && !this.job.lasting;
  }

  readonly cancel = (): void => {
    this.isCancelled = true;
    this.withdraw();
  };

  settle(untrustedReply: unknown): void {
    this.link.signal?.removeEventListener("abort", this.cancel);
    this.withdraw = () => {};
    this.releaseReservation();
    const { measures } = Object(untrustedReply);
    this.#settled.resolve(this.isCancelled ? { ...failedReply(ABORTED), measures } : untrustedReply);
  }
}

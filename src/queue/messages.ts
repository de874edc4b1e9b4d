import { deserialize, serialize } from "node:v8";
import type { Failure } from "../protocol/errors.ts";
import type { Write } from "../protocol/frames.ts";
import type { Job, Question } from "../protocol/job.ts";
import type { Folder } from "./folder.ts";

/** BullMQ carries a run to a worker. All that is said about it afterwards goes by mailbox. */

export const PREFIX = "safeworld";
/** BullMQ would read the version from INFO, which Redis classes as dangerous and many users are denied. */
export const QUEUE_OPTIONS = { prefix: PREFIX, skipVersionCheck: true };

export interface QueuedRun {
  /** The host's mailbox. */
  host: string;
  job: string;
  /** The host's workspace, unless it is in memory. */
  folder?: Folder;
}

/**
 * `run` is the BullMQ job's id. `attempt` is new each time that a run starts, on any worker. `sequence` numbers an
 * attempt's messages from 0, so that the host can tell one that comes twice, and one that never came.
 */
export type ToHost = { run: string; attempt: string; worker: string; sequence: number } & Report;

export type Report =
  | { type: "begin" }
  | { type: "ask"; serial: number; question: Question }
  /** Repeated while a question is open, since nothing else would show that the last message either way was lost. */
  | { type: "waiting"; serial: number }
  | { type: "output"; writes: Write[] }
  | { type: "reply"; reply: unknown };

export type ToWorker =
  | { type: "answer"; serial: number; answer: unknown }
  /** No answer follows this. Mail keeps its order, so a worker that still lacks one will never get it. */
  | { type: "closed"; serial: number }
  | { type: "cancel"; run: string };

export const LOST_MESSAGE: Failure = {
  code: "SANDBOX_CRASHED",
  message: "Redis lost a message between the host and the run's worker.",
};

/** BullMQ holds JSON, and a job may hold bytes. */
export function packJob(job: Job): string {
  return serialize(job).toString("base64");
}

export function unpackJob(packed: string): Job {
  return deserialize(Buffer.from(packed, "base64"));
}

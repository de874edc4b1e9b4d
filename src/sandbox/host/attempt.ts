import type { Write } from "../../protocol/frames.ts";
import type { Job } from "../../protocol/job.ts";
import type { Answerer } from "../types.ts";

/** The pool's memory ran out: for all its runs together, or for one alone. */
export type BoundCause = "GAVE_WAY" | "PAST_BOUND";

/** What the memory bound knows of an attempt. */
export interface Footprint {
  readonly id: number;
  readonly isLasting: boolean;
  readonly reserved: number;
  /** The bytes by which the process has grown on its account. */
  grown: number;
  hasParked: boolean;
  isGivingWay: boolean;
}

/** Why a process ended. */
export interface Death {
  cause: "TIMEOUT" | "MEMORY_LIMIT" | "SANDBOX_CRASHED" | "SANDBOX_UNAVAILABLE" | BoundCause;
  /** Whether it is plain that this run caused it. */
  guilty: boolean;
  /** Whether it is plain that another did. */
  innocent: boolean;
  detail: string;
}

/** One attempt at a run. Exactly one of `onReply` and `onDeath` is called. */
export interface Attempt {
  job: Job;
  /** Bytes of the memory bound that are set aside for it. */
  readonly reserved: number;
  answer: Answerer;
  onSlow(): void;
  onParked(): void;
  /** What the run has printed, in order, as it comes. It throws if that is more than a run can print. */
  onOutput(untrustedWrites: Write[]): void;
  /** It was cancelled and has not stopped. Nothing more that it asks or prints is passed on. */
  onUnheard(): void;
  onReply(untrustedReply: unknown, footprint: Footprint): void;
  onDeath(death: Death, footprint: Footprint): void;
}

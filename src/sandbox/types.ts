import type { Write } from "../protocol/frames.ts";
import type { Job, Question } from "../protocol/job.ts";

/** Answers one attempt's questions. They are as untrusted as its reply, and a rejection ends the run. */
export type Answerer = (untrustedQuestion: Question) => unknown;

export interface Link {
  /** Called as each attempt begins. What earlier attempts asked no longer counts. */
  attempt(): Answerer;
  /** What the latest attempt prints, in order, as it comes. It throws if that is more than a run can print. */
  onOutput?(untrustedWrites: Write[]): void;
  signal?: AbortSignal | undefined;
}

/** Where runs happen: the embedded pool, or a queue with workers behind it. */
export interface Sandbox {
  /** Never rejects. It resolves to what should be a `Reply`, and only once nothing of the run is left running. */
  run(job: Job, link: Link): Promise<unknown>;
  diagnose(): Promise<Diagnosis>;
  /** Ends every run with `ABORTED`. */
  close(): Promise<void>;
}

export interface SandboxOptions {
  /** Runs that can execute at once. The default is two more than the machine's cores. */
  threads?: number;
  /** Runs that one actor may have waiting, past which the answer is `BUSY`. The default is 10,000. */
  maxQueue?: number;
  /** By default bubblewrap is used where it works. With `required`, nothing runs without it. */
  bubblewrap?: "auto" | "required" | "off";
  /** The bound on the memory of all sandbox processes together. The default is half of the machine's, or its cgroup's. */
  memoryMb?: number;
  /** How long a process is kept with no run in it. The default is 10 s, or 10 minutes for one that runtimes share. */
  idleMs?: number;
}

export interface PoolSetting extends SandboxOptions {
  /** Gives each runtime processes of its own, also if its workspace is in memory. */
  processPerRuntime?: boolean;
}

/** The real paths that a sandbox process may read, beside the programs that it runs. */
export interface View {
  /** The workspace, unless it is in memory. */
  root: string | undefined;
  /** Packages and mounts. */
  folders: string[];
}

export interface Diagnosis {
  /** Runs can happen. */
  ok: boolean;
  /** `detail` says what a layer does, or why it is off. */
  layers: { name: string; on: boolean; detail: string }[];
}

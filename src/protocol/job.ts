import type { Change, Read } from "./changes.ts";
import type { Failure } from "./errors.ts";
import type { Limits } from "./limits.ts";
import type { Look } from "./looks.ts";
import type { Refusal } from "./refusals.ts";

export type Program =
  /** A script. `path` is where the guest sees it. A snippet has no file name to tell its language or module system. */
  | { kind: "file" | "snippet"; path: string; source: string }
  /** Guest code that we ship: the default export of `guest/programs/NAME.ts`. */
  | { kind: "shipped"; name: string };

/** One run, as plain data. */
export interface Job {
  actor: string;
  program: Program;
  /** JSON text. */
  input?: string;
  argv: string[];
  env: Record<string, string>;
  /** Null until the host has read it, which it does only for a run that stopped to ask. */
  stdin: string | Uint8Array | null;
  /** Read-only files outside the workspace, by the absolute path at which the guest sees them. */
  mounts?: Record<string, string | Uint8Array>;
  limits: Limits;
  /** Names a policy. A worker that has not seen it asks for it. */
  policy: string;
  /** Refuses every write to the workspace, whatever the policy allows. */
  readOnly: boolean;
  /** The workbench, if it outlives this run. A worker that lacks this version asks for the changes. */
  workbench?: { id: string; version: number };
  /** The exports of `safeworld:host`. */
  functions: string[];
  /** A person's answers to the prompts that earlier attempts stopped at. */
  answers: (Prompt & { approved: boolean })[];
  /** Any other prompt is refused at once, without stopping the run. */
  asksNoMore?: boolean;
}

export interface Prompt {
  action: string;
  resource: string;
}

/** What a run asks of the host while it lasts. */
export type Question =
  | { kind: "policy" }
  | { kind: "changes"; since: number }
  /** `input` is JSON text. */
  | { kind: "call"; name: string; input: string };

/** The answer to `changes`. With `whole`, they replace all that the worker has. */
export interface CatchUp {
  version: number;
  whole: boolean;
  changes: Change[];
}

/** The answer to `call`. `value` is JSON text. `code` becomes the `code` of the error that the guest sees. */
export type CallAnswer = { ok: true; value?: string } | { ok: false; code: string; message: string };

/** How a run ended. A failed one carries no changes. */
export interface Reply {
  error: Failure | null;
  /** The run stopped at a read that a person must approve. */
  prompt?: Prompt;
  /** The run stopped at its first read of standard input. */
  needsStdin?: boolean;
  exitCode: number;
  /** JSON text. */
  value?: string;
  stdout: string;
  stderr: string;
  refusals: Refusal[];
  /** The paths that this run touched, each as it now stands against the disk. */
  changes: Change[];
  reads: Read[];
  looks: Look[];
  /**
   * On a workbench that outlives the run: every path that it looked at, and with a trailing `/` every folder that it
   * listed (`/` alone is the workspace). The host runs it again if a parallel run wrote any of them.
   */
  observed: string[];
}

export function failedReply(error: Failure): Reply {
  return { error, exitCode: 1, stdout: "", stderr: "", refusals: [], changes: [], reads: [], looks: [], observed: [] };
}

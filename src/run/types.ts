import type { Effect } from "../protocol/changes.ts";
import type { Marks } from "../protocol/data.ts";
import type { Status } from "../protocol/errors.ts";
import type { CallAnswer, Program, Prompt } from "../protocol/job.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Refusal } from "../protocol/refusals.ts";
import type { RunUsage } from "../protocol/usage.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { PlanSummary, Workbench, WorkbenchHandle } from "../workbench/workbench.ts";

/** A function is called only if the guest reads standard input. */
type Stdin = string | Uint8Array | (() => Promise<string | Uint8Array>);

/** A piece of what a run prints. */
export interface Output {
  stream: "stdout" | "stderr";
  text: string;
  /** Only if the piece is not UTF-8: its exact bytes. `text` has U+FFFD in their place. */
  bytes?: Uint8Array;
  /** From 1. A run that has to start again prints again under the next number, and its result holds only the last. */
  attempt: number;
}

export type OnOutput = (output: Output) => void;

/** On whose behalf a run or a call is made. */
export interface Caller {
  actor: string;
  /** The id of the result that it is part of. */
  run: string;
  /** The embedder's own, for host functions. It never reaches the sandbox. */
  context?: unknown;
}

export interface Execution extends Caller {
  program: Program;
  /** The code that a shipped program is to run, for the audit trail. */
  code?: string;
  workbench: Workbench;
  /** The workbench is new and serves this run alone, so no worker need keep a copy. */
  disposable?: boolean;
  /** JSON data. */
  input?: unknown;
  argv?: string[];
  env?: Record<string, string>;
  stdin?: Stdin;
  /** Read-only files outside the workspace, by the absolute path at which the guest sees them. */
  mounts?: Record<string, string | Uint8Array>;
  /** The limits that were set. */
  limits?: Partial<Limits>;
  /** Refuses every write and every effect, whatever the policy allows. */
  readOnly?: boolean;
  /** Says which host functions are refused, whatever the policy allows. */
  withholds?(name: string): boolean;
  /** A model's tool call. Its existence checks, stats and listings are inputs only if it also proposes something. */
  browses?: boolean;
  /** It reads only the file that it replaces, and shows its actor none of that. So the read is no input. */
  writesBlind?: boolean;
  /** Prompts that a person has answered with yes already. */
  approved?: Prompt[];
  /** Sees the value of a run that succeeded. If it says no, what the run did stays off the workbench. */
  keep?(value: unknown): boolean;
  /** Takes the run in place of the sandbox, as a cell of an interpreter. Such a run is never run again. */
  interpreter?: Pick<Sandbox, "run">;
  /** It must not throw. */
  onOutput?: OnOutput;
  signal?: AbortSignal;
}

export interface RunOutput {
  stdout: string;
  /** The run printed bytes that are not UTF-8. `stdout` has U+FFFD in their place. */
  stdoutIsLossy?: true;
  /** With `stdoutIsLossy`, the exact bytes. */
  stdoutBytes?: Uint8Array;
  stderr: string;
}

export type Outcome = Status &
  RunOutput & {
    value: unknown;
    exitCode: number;
    refusals: Refusal[];
    usage: RunUsage;
  };

export type RunResult = Outcome & {
  /** Unique. The audit trail has it as `run`. */
  id: string;
  /** Null when there is nothing to commit. */
  plan: PlanSummary | null;
};

export interface Call extends Caller, Pick<Execution, "withholds">, Marks {
  name: string;
  input: unknown;
  readOnly?: boolean;
  /** Prompts that a person has answered with yes already. */
  approved?: Prompt[];
  signal: AbortSignal;
}

/** An effect is returned, not performed: add it to a workbench. */
export interface CallOutcome {
  answer: CallAnswer;
  effect?: Effect;
  refusal?: Refusal;
}

export interface RunOptions {
  /** JavaScript or TypeScript, as ESM or CommonJS. */
  code?: string;
  /** A script, a `.pia` or `.md` agent, or a `.yon` workflow. A relative path starts at the workspace. */
  file?: string;
  /** A Markdown agent, by name. */
  agent?: string;
  /** JSON data: the argument to a script's default export, or a workflow's inputs by name. */
  input?: unknown;
  /** What a Markdown agent is asked to do. */
  task?: string;
  /** `provider/id`, or any model of the AI SDK. Naming it grants it. */
  model?: string | object;
  args?: string[];
  /** All that `process.env` holds. */
  env?: Record<string, string>;
  stdin?: Stdin;
  /** Takes both streams as they are printed, in order. All of it comes before the result. */
  onOutput?: OnOutput;
  /** Host functions get it, and the guest does not. An effect gets a copy as JSON data, which waits in the ledger. */
  context?: unknown;
  actor?: string;
  workbench?: WorkbenchHandle;
  limits?: Partial<Limits>;
  signal?: AbortSignal;
}

/** `limits` are each cell's, but for `memoryMb`, which all share. */
export type InterpreterOptions = Pick<RunOptions, "actor" | "workbench" | "limits" | "env" | "args" | "context">;

export interface CellOptions extends Pick<RunOptions, "input" | "limits" | "context" | "onOutput" | "signal"> {
  /** JavaScript or TypeScript. Its last expression is its value. */
  code: string;
}

/** Keeps variables, functions, classes and imports from one cell to the next, on one workbench. */
export interface Interpreter extends AsyncDisposable {
  readonly workbench: WorkbenchHandle;
  /** Cells take turns. One that throws keeps the variables, and none of its changes to files. */
  run(cell: CellOptions): Promise<RunResult>;
  /** Frees its memory, and ends any cell with `ABORTED`. Its plan stays. */
  close(): Promise<void>;
}

import type { Scope } from "../gate/types.ts";
import type { Approve } from "../host/prompts.ts";
import type { AuditFilter, AuditRecord } from "../ledger/audit.ts";
import type { EffectState } from "../ledger/commits.ts";
import type { PlanStatus } from "../ledger/plans.ts";
import type { PruneReport } from "../ledger/prune.ts";
import type { Status } from "../protocol/errors.ts";
import type { Refusal } from "../protocol/refusals.ts";
import type { Conflict } from "../workbench/merge/merger.ts";
import type { OperationSummary } from "../workbench/operations.ts";
import type { PlanSummary } from "../workbench/workbench.ts";
import type { Diff } from "./diff/hunks.ts";
import type { Tally } from "./narrate.ts";
import type { PlanRisk } from "./risks.ts";
import type { Trial, TryOptions } from "./try/types.ts";

export type { OperationKind } from "../workbench/operations.ts";
export type { Diff, Hunk } from "./diff/hunks.ts";
export type { AuditRecord, OperationSummary, PlanRisk, PlanStatus, PruneReport, Trial, TryOptions };

/** Every `id` may be a unique prefix. An unknown one throws `NOT_FOUND`. All guest text is raw unless noted. */
export interface Plans {
  /** The plans that wait for a decision, newest first: one for each workbench. With `all`, the decided ones too. */
  plans(options?: ListOptions): Promise<PlanListing[]>;
  /** The latest plan by default. */
  show(id?: string): Promise<PlanView>;
  /** What a range of operations does to the text of files. */
  diffs(id?: string, options?: DiffOptions): Promise<OperationDiff[]>;
  /** The bytes of one operation's file, such as a picture, before and after. */
  versions(id: string, n: number): Promise<Versions>;
  /** The file operations as a patch that `git apply` accepts. */
  patch(id?: string): Promise<string>;
  /** Drops operations or hunks, with all that depends on them. What is left is a new plan. */
  reject(id: string, numbers: Choice | Choice[], options: RejectOptions): Promise<Rejection>;
  /** Merges a plan with the edits that were made to its files since. The result is a new plan. */
  rebase(id: string, options?: { actor?: string }): Promise<Rebase>;
  /** Runs a real command under bubblewrap, on a throw-away copy of the workspace with the plan, or with null without. */
  try(id: string | null, options: TryOptions): Promise<Trial>;
  /** Compares a plan with the workspace as it is now. With `quiet`, the changed inputs do not count as reported. */
  revalidate(id: string, options?: { quiet?: boolean }): Promise<Validity>;
  /** Whether `commit` would go ahead with these options. It asks nobody and changes nothing. */
  mayCommit(id: string, options?: CommitOptions): Promise<Clearance>;
  commit(id: string, options?: CommitOptions): Promise<CommitResult>;
  undo(id: string, options?: Pick<CommitOptions, "actor" | "person" | "onProgress">): Promise<CommitResult>;
  /** Newer work on the same workbench stays. Throws `PLAN_CLOSED` if the plan was committed. */
  discard(id: string, options?: DiscardOptions): Promise<Discarded>;
  /** Discards them all, or none if one is unknown or closed. */
  discard(ids: readonly string[], options?: DiscardOptions): Promise<Discarded[]>;
  /** The audit trail, oldest first. */
  log(filter?: LogFilter): Promise<AuditRecord[]>;
  /** Forgets old history. A plan that waits for a decision always stays. */
  prune(options?: PruneOptions): Promise<PruneReport>;
  /** Finishes or rolls back what a killed committer left. Gives a sentence for each thing that it did or found. */
  recover(): Promise<string[]>;
}

export interface ListOptions {
  all?: boolean;
  /** With `all`, also those that were rejected or rebased. */
  replaced?: boolean;
  limit?: number;
  /** How many of the newest to skip. */
  offset?: number;
}

export interface PlanListing {
  id: string;
  status: PlanStatus;
  actor: string;
  title: string;
  /** ISO 8601. */
  createdAt: string;
  /** How many operations it has, in all and of each kind. */
  count: number;
  tally: Tally;
  /** The tally in words, deletions first. */
  summary: string;
  /** When it was decided or outdated. ISO 8601. */
  closedAt?: string;
  /** For a rejected or rebased plan: the one that takes its place. */
  successor?: string;
}

export interface NumberedOperation extends OperationSummary {
  /** From 1. */
  n: number;
  /** One line, safe to print. */
  text: string;
  actors: string[];
  /** For an effect that a commit has tried. */
  state?: EffectState;
  warnings?: StepWarning[];
  /** What that effect returned. */
  result?: unknown;
}

/** What to know of a step before a commit or an undo. `denied`, `failed` and `unavailable` stop a commit. */
export interface StepWarning {
  kind: "denied" | "prompt" | "failed" | "unavailable" | "irreversible";
  /** One line, safe to print. */
  message: string;
}

export interface PlanView extends PlanListing {
  operations: NumberedOperation[];
  /** Numbered lines, safe to print. A folder that is moved or deleted whole takes one. */
  narration: string[];
  /** The gravest first. */
  risks: PlanRisk[];
  needs: Need[];
  /** What the gate turned down while the plan was made. */
  refusals: Refusal[];
}

/** A reason why a person must speak before the plan is committed. */
export interface Need {
  /** A `prompt` is asked even of a person who commits. */
  kind: "prompt" | "posture" | "refusal";
  actor: string;
  action: string;
  resource: string;
  rule: string;
  reason: string;
  /** The numbers of the operations that it is about. */
  operations: number[];
}

export interface DiffOptions {
  /** The first and last operation, by number. All by default. */
  from?: number;
  to?: number;
  /** Withholds the files that this actor may not read. Set it when a model will see the diffs. */
  reader?: string;
  /** Shows binary files as text too. */
  text?: boolean;
}

/** Null where there is no file, where it is over 16 MB, or where its bytes are no longer kept. */
export interface Versions {
  before: Uint8Array | null;
  after: Uint8Array | null;
}

/** An operation's number, or one hunk of its diff as text: `"3.2"` is the second hunk of operation 3. */
export type Choice = number | string;

export interface DiscardOptions {
  /** For the audit trail, and for the model that made the plan. */
  because?: string;
  actor?: string;
}

export interface Discarded extends PlanListing {
  /** The plan that holds the work which its workbench did later. */
  newer?: string;
}

export type Rebase = Status & {
  /** The plan to commit: the same one if it needed no merge. Null after a conflict, or if nothing is left to do. */
  plan: PlanSummary | null;
  /** The paths whose edits it takes in. */
  merged: string[];
  conflicts: (Conflict & { operations: number[] })[];
};

/** A digest of what each changed input now is, by its path. */
export type InputDigests = Record<string, string>;

export interface OperationDiff extends Diff {
  n: number;
  path: string;
}

export interface RejectOptions {
  /** For the audit trail. Only a dry run can do without. */
  because?: string;
  actor?: string;
  /** Keeps the steps that would go only as a safeguard. */
  only?: boolean;
  /** Says which steps would go, and changes nothing. */
  dryRun?: boolean;
}

export interface Rejection {
  /** What is left. Null if nothing is, and for a dry run. */
  plan: PlanSummary | null;
  /** As numbered in the old plan. One with `hunks` loses only those. */
  rejected: (NumberedOperation & { hunks?: number[] })[];
  /** A `safeguard` could still happen, but would destroy what a rejected step was meant to keep. */
  dependents: (NumberedOperation & { safeguard?: true })[];
}

export type Validity = Status & {
  /** Paths that the plan touches and that have changed. `rebase` may merge these. */
  changedTargets: string[];
  /** Paths that its runs only read, listed or looked for. `acceptChangedInputs` overrides these. */
  changedInputs: string[];
  /** Pass this as `acceptChangedInputs` to accept these changes and no others. */
  inputDigests: InputDigests;
  /** The numbers of the operations that have a changed target. */
  staleOperations: number[];
};

export type Clearance = Status & {
  reason: string;
  /** What would be put to a person first. */
  needs: Need[];
};

export interface Progress {
  phase: "checking" | "staging" | "applying" | "effects";
  done: number;
  total: number;
}

export interface CommitOptions extends Scope {
  /** Who commits: `host`, or `person` if a person does. */
  actor?: string;
  /** A person has reviewed this plan and is committing it. */
  person?: boolean;
  /** For a person, `true` accepts only the changes that were last reported, if any were. */
  acceptChangedInputs?: boolean | InputDigests;
  /** Answers this commit's prompts, in place of the runtime's `approve`. */
  approve?: Approve;
  onProgress?(progress: Progress): void;
}

export interface EffectOutcome {
  /** Its step in the plan. */
  n: number;
  name: string;
  key: string;
  state: EffectState;
  /** What it returned. */
  result?: unknown;
}

export type CommitResult = Status & {
  committed: number;
  skipped: number;
  /** Each effect that was tried, also if the commit then failed. */
  effects?: EffectOutcome[];
  /** Whatever else a person should know, such as an effect that an undo could not take back. */
  notes?: string[];
};

export interface LogFilter extends Omit<AuditFilter, "since" | "until"> {
  /** Both ends are included. Text is a date as `new Date` reads it. */
  since?: Date | number | string;
  until?: Date | number | string;
}

export interface PruneOptions {
  /** Forgets what was closed or logged longer ago than this. 30 by default. */
  olderThanDays?: number;
  /** Then goes on, oldest first, until the ledger is no larger than this, unless that cannot be reached. */
  maxMb?: number;
  /** Only reports. */
  dryRun?: boolean;
}

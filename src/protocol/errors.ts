import { type Finding, formatFinding } from "./findings.ts";

/** docs/errors.md explains each. A workflow reports its format's own codes, such as `E003`. */
export type ErrorCode =
  // A run
  | "GUEST_ERROR"
  | "TIMEOUT"
  | "MEMORY_LIMIT"
  | "QUOTA_EXCEEDED"
  | "TOO_MANY_REFUSALS"
  | "SANDBOX_CRASHED"
  | "SANDBOX_UNAVAILABLE"
  | "BUSY"
  | "ABORTED"
  | "INTERPRETER_LOST"
  // An agent
  | "MODEL_ERROR"
  | "STEP_LIMIT"
  // A commit or an undo
  | "REFUSED_BY_SCOPE"
  | "REFUSED_BY_GATE"
  | "PLAN_STALE"
  | "PLAN_CLOSED"
  | "COMMIT_FAILED"
  | "EFFECT_FAILED"
  | "NOT_UNDOABLE"
  // Misuse
  | "BAD_USAGE"
  | "INVALID_FILE"
  | "NOT_FOUND"
  | "LEDGER_ERROR"
  | `E${number}`;

/** An expected failure, as a value. */
export interface Failure {
  code: ErrorCode;
  message: string;
  /** For a guest's error: its own stack. */
  stack?: string;
  /** For a guest's error: `file:line:column`, the lines around it and a caret. */
  frame?: string;
}

/** What every result holds. Testing `ok` narrows `error`. */
export type Status = { ok: true; error: null } | { ok: false; error: Failure };

export function statusOf(error: Failure | null | undefined): Status {
  return error ? { ok: false, error } : { ok: true, error: null };
}

/** Misuse of the API or an invalid file. What a guest or a commit does wrong is a `Failure`, never a throw. */
export class SafeworldError extends Error {
  override readonly name = "SafeworldError";
  readonly code: ErrorCode;
  readonly findings: readonly Finding[];

  constructor(code: ErrorCode, message: string, findings: readonly Finding[] = []) {
    super([message, ...findings.map(formatFinding)].join("\n"));
    this.code = code;
    this.findings = findings;
  }
}

export function misuse(message: string): never {
  throw new SafeworldError("BAD_USAGE", message);
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

export const ABORTED: Failure = { code: "ABORTED", message: "The run was cancelled." };

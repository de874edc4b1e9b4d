import type { NamedCommand } from "../../gate/types.ts";
import type { Status } from "../../protocol/errors.ts";

export interface TryOptions extends Partial<NamedCommand> {
  /** One of the policy's `commands`, in place of `command`. */
  name?: string;
  /** Who tries it, for the audit trail. */
  actor?: string;
  /** Hides the files that this actor may not read. Set it when a model will see the output. */
  reader?: string;
  signal?: AbortSignal;
  /** Gets all that the command prints, as it comes. */
  onOutput?(output: { stream: "stdout" | "stderr"; bytes: Uint8Array }): void;
}

/** `ok` only if the command ran and its status is 0. */
export type Trial = Status & {
  /** The command's own status. Null if it did not start, or was stopped. */
  exitCode: number | null;
  /** The last megabyte of each. They are untrusted text. */
  stdout: string;
  stderr: string;
};

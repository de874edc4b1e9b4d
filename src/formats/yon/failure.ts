import type { ErrorCode, Failure } from "../../protocol/errors.ts";

/** Why a step, or a whole workflow, cannot go on. It becomes the result's `error`. */
export class StepFailure extends Error implements Failure {
  readonly code: ErrorCode;
  /** Neither a retry nor a fallback may get past it. */
  readonly isFinal: boolean;
  /** The least time before a retry can do better. Infinity if none can, though a fallback still may. */
  retryAfterMs = 0;

  constructor(code: ErrorCode, message: string, isFinal = false) {
    super(message);
    this.code = code;
    this.isFinal = isFinal;
  }

  /** The same failure, with the step's rid before its message. */
  in(rid: string): StepFailure {
    return new StepFailure(this.code, `Step '${rid}': ${this.message}`, this.isFinal);
  }
}

import type { Write } from "../protocol/frames.ts";
import { type Limits, MB } from "../protocol/limits.ts";
import type { OnOutput } from "./types.ts";

/** What the latest attempt has printed. The host keeps it, so that it outlasts the sandbox process. */
export class Transcript {
  stdout = "";
  stderr = "";
  readonly #maxLength: number;
  readonly #onOutput: OnOutput | undefined;
  #attempt = 0;

  constructor({ outputMb }: Limits, onOutput: OnOutput | undefined) {
    this.#maxLength = outputMb * MB;
    this.#onOutput = onOutput;
  }

  beginAttempt(): void {
    this.#attempt++;
    this.stdout = "";
    this.stderr = "";
  }

  /** Throws at what no honest worker sends. */
  add(untrustedWrites: Write[]): void {
    const parts = { stdout: [] as string[], stderr: [] as string[] };
    let length = this.stdout.length + this.stderr.length;
    for (const [fd, text] of untrustedWrites) {
      if (typeof text !== "string") throw new TypeError("its output is not text");
      length += text.length;
      if (length > this.#maxLength) throw new RangeError("it has too much output");
      const stream = fd === 2 ? "stderr" : "stdout";
      parts[stream].push(text);
      this.#onOutput?.({ stream, text, attempt: this.#attempt });
    }
    // Joined first: a string that grows by many short parts takes many times their size.
    this.stdout += parts.stdout.join("");
    this.stderr += parts.stderr.join("");
  }
}

/** A listener's fault is not the guest's or the sandbox's, so the run goes on. The first one becomes a warning. */
export function withoutThrowing(onOutput: OnOutput): OnOutput {
  let hasWarned = false;
  const warn = (error: unknown): void => {
    if (!hasWarned) process.emitWarning(`onOutput threw: ${error instanceof Error ? error.stack : String(error)}`);
    hasWarned = true;
  };
  return (output) => {
    try {
      const returned: unknown = onOutput(output);
      if (returned instanceof Promise) returned.catch(warn);
    } catch (error) {
      warn(error);
    }
  };
}

import type { Write } from "../protocol/frames.ts";
import { type Limits, MB } from "../protocol/limits.ts";
import { unpooled } from "../util/bytes.ts";
import { Printed } from "./printed.ts";
import type { OnOutput, Output, RunOutput } from "./types.ts";

/** What the latest attempt has printed. The host keeps it, so that it outlasts the sandbox process. */
export class Transcript {
  readonly #maxLength: number;
  readonly #onOutput: OnOutput | undefined;
  #attempt = 0;
  #length = 0;
  #stdout = this.#open("stdout");
  #stderr = this.#open("stderr");

  constructor({ outputMb }: Limits, onOutput: OnOutput | undefined) {
    this.#maxLength = outputMb * MB;
    this.#onOutput = onOutput;
  }

  beginAttempt(): void {
    this.#attempt++;
    this.#length = 0;
    this.#stdout = this.#open("stdout");
    this.#stderr = this.#open("stderr");
  }

  /** Throws at what no honest worker sends. */
  add(untrustedWrites: Write[]): void {
    for (const [fd, data] of untrustedWrites) {
      if (typeof data !== "string" && !(data instanceof Uint8Array)) throw new TypeError("its output is not text");
      this.#length += data.length;
      if (this.#length > this.#maxLength) throw new RangeError("it has too much output");
      (fd === 2 ? this.#stderr : this.#stdout).write(data);
    }
    this.#stdout.compact();
    this.#stderr.compact();
  }

  end(): RunOutput {
    const [stdout, stderr] = [this.#stdout.end(), this.#stderr.end()];
    if (typeof stdout === "string") return { stdout, stderr: `${stderr}` };
    return { stdout: `${stdout}`, stdoutIsLossy: true, stdoutBytes: unpooled(stdout), stderr: `${stderr}` };
  }

  #open(stream: Output["stream"]): Printed {
    return new Printed((piece) => {
      const exact = typeof piece === "string" ? undefined : { bytes: unpooled(piece) };
      this.#onOutput?.({ stream, text: `${piece}`, ...exact, attempt: this.#attempt });
    });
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

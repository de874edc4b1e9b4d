import type { Write } from "../../protocol/frames.ts";
import { type Limits, MB } from "../../protocol/limits.ts";

/** What one attempt has printed. The host keeps it, so that it outlasts the sandbox process. */
export class Transcript {
  readonly texts = { stdout: "", stderr: "" };
  #room: number;

  constructor({ outputMb }: Limits) {
    this.#room = outputMb * MB;
  }

  add(untrustedWrites: Write[]): void {
    const stdout: string[] = [];
    const stderr: string[] = [];
    for (const [fd, text] of untrustedWrites) {
      if (typeof text !== "string") throw new TypeError("its output is not text");
      this.#room -= text.length;
      if (this.#room < 0) throw new RangeError("it has too much output");
      (fd === 2 ? stderr : stdout).push(text);
    }
    // Joined first: a string that grows by many short parts takes many times their size.
    this.texts.stdout += stdout.join("");
    this.texts.stderr += stderr.join("");
  }
}

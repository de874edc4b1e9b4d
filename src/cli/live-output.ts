import type { Output } from "../index.ts";
import { printable } from "../util/printable.ts";
import { paint, say } from "./output.ts";
import { betweenQuestions, clearProgress, holdProgress, printPostponed } from "./terminal.ts";

/** One of a script's streams on ours. A script that starts again prints its first lines again, and those are left out. */
class LiveStream {
  readonly #to: NodeJS.WriteStream;
  /** What has been passed on, and what the latest attempt has printed in its place. */
  #passed = "";
  #repeated = "";
  /** How much is still to be left out: whole lines, and then characters. */
  #skip = { lines: 0, characters: 0 };
  #expected = "";
  /** A carriage return is safe only before a line feed, which may come with the next write. */
  #held = "";
  isMidLine = false;

  constructor(to: NodeJS.WriteStream) {
    this.#to = to;
  }

  startAgain(): void {
    const lines = this.#passed.split("\n");
    this.#skip = { lines: lines.length - 1, characters: lines.at(-1)?.length ?? 0 };
    this.#expected = this.#passed;
    this.#repeated = "";
  }

  write(text: string): void {
    const repeated = text.slice(0, this.#skipIn(text));
    const fresh = text.slice(repeated.length);
    this.#repeated += repeated;
    if (fresh === "") return;
    this.#passed += fresh;
    const whole = this.#held + fresh;
    this.#held = whole.endsWith("\r") ? "\r" : "";
    this.#to.write(printable(whole.slice(0, whole.length - this.#held.length)));
    this.isMidLine = !fresh.endsWith("\n");
  }

  end(endsLine: boolean): void {
    this.#to.write(printable(this.#held) + (endsLine && this.isMidLine ? "\n" : ""));
  }

  /** What the last attempt printed in place of the lines that were shown, if that was something else. */
  get correction(): string | undefined {
    return this.#expected.startsWith(this.#repeated) ? undefined : this.#repeated;
  }

  #skipIn(text: string): number {
    const skip = this.#skip;
    let at = 0;
    for (; skip.lines > 0; skip.lines--) {
      at = text.indexOf("\n", at) + 1;
      if (at === 0) return text.length;
    }
    for (; skip.characters > 0 && at < text.length; at++) {
      if (text[at] === "\n") {
        skip.characters = 0;
        break;
      }
      skip.characters--;
    }
    return at;
  }
}

/** Prints a script's output as it comes. */
export class LiveOutput {
  readonly #streams = { stdout: new LiveStream(process.stdout), stderr: new LiveStream(process.stderr) };
  #attempt = 1;

  readonly onOutput = (output: Output): void => betweenQuestions(() => this.#print(output));

  #print({ stream, text, attempt }: Output): void {
    if (attempt !== this.#attempt) for (const live of Object.values(this.#streams)) live.startAgain();
    this.#attempt = attempt;
    clearProgress();
    this.#streams[stream].write(text);
    if (process[stream].isTTY) holdProgress(this.#streams[stream].isMidLine);
  }

  /** Piped output stays exactly as the script wrote it, unless something of ours follows. */
  end(moreFollows: boolean): void {
    printPostponed();
    const { stdout, stderr } = this.#streams;
    stdout.end(moreFollows || process.stdout.isTTY);
    stderr.end(true);
    holdProgress(false);
    for (const correction of [stdout.correction, stderr.correction]) {
      if (correction === undefined) continue;
      const note = "The script had to start again. That time, which is the one that counts, it began by printing:";
      say([paint("dim", note, process.stderr), printable(correction).trimEnd()], process.stderr);
    }
  }
}

import fs from "node:fs";
import type { Output } from "../index.ts";
import { asBuffer } from "../util/bytes.ts";
import { printable } from "../util/printable.ts";
import { paint, say } from "./output.ts";
import { betweenQuestions, clearProgress, holdProgress, printPostponed } from "./terminal.ts";

const SPELT_OUT =
  "Control or invisible characters in the output were spelt out. For the exact text, redirect it to a file or use --json.";
const REPLACED =
  "Bytes in the output that are not UTF-8 were replaced. For the exact bytes, redirect it to a file or use --json.";

/** One of a script's streams on ours. A script that starts again prints its first lines again, and those are left out. */
class LiveStream {
  readonly #to: NodeJS.WriteStream;
  /** A file gets the exact bytes, which are held here as Latin-1. A pipe does not, since it may lead to a terminal. */
  readonly #isFile: boolean;
  /** What has been passed on, and what the latest attempt has printed in its place. */
  #passed = "";
  #repeated = "";
  /** How much is still to be left out: whole lines, and then characters. */
  #skip = { lines: 0, characters: 0 };
  #expected = "";
  /** A carriage return is safe only before a line feed, which may come with the next write. */
  #held = "";
  isMidLine = false;
  hasSpeltOut = false;
  hasReplaced = false;

  constructor(to: NodeJS.WriteStream & { fd: number }) {
    this.#to = to;
    this.#isFile = fs.fstatSync(to.fd).isFile();
  }

  startAgain(): void {
    const lines = this.#passed.split("\n");
    this.#skip = { lines: lines.length - 1, characters: lines.at(-1)?.length ?? 0 };
    this.#expected = this.#passed;
    this.#repeated = "";
  }

  write(output: Output): void {
    const text = this.#encoded(output);
    this.hasReplaced ||= !this.#isFile && output.bytes !== undefined;
    const repeated = text.slice(0, this.#skipIn(text));
    const fresh = text.slice(repeated.length);
    this.#repeated += repeated;
    if (fresh === "") return;
    this.#passed += fresh;
    const whole = this.#held + fresh;
    this.#held = whole.endsWith("\r") ? "\r" : "";
    this.#show(whole.slice(0, whole.length - this.#held.length));
    this.isMidLine = !fresh.endsWith("\n");
  }

  end(endsLine: boolean, lines: readonly string[] = []): void {
    this.#show(this.#held);
    if (endsLine && this.isMidLine) this.#to.write("\n");
    for (const line of lines) this.#show(this.#encoded({ text: `${line}\n` }));
  }

  /** What the last attempt printed in place of the lines that were shown, if that was something else. */
  get correction(): string | undefined {
    if (this.#expected.startsWith(this.#repeated)) return undefined;
    return this.#isFile ? Buffer.from(this.#repeated, "latin1").toString() : this.#repeated;
  }

  #encoded({ text, bytes }: Pick<Output, "text" | "bytes">): string {
    return this.#isFile ? asBuffer(bytes ?? text).toString("latin1") : text;
  }

  #show(text: string): void {
    const shown = this.#isFile ? text : printable(text);
    this.hasSpeltOut ||= shown !== text;
    this.#to.write(shown, this.#isFile ? "latin1" : "utf8");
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

  #print(output: Output): void {
    const { stream, attempt } = output;
    if (attempt !== this.#attempt) for (const live of Object.values(this.#streams)) live.startAgain();
    this.#attempt = attempt;
    clearProgress();
    this.#streams[stream].write(output);
    if (process[stream].isTTY) holdProgress(this.#streams[stream].isMidLine);
  }

  /** `lines` follow the output, such as the run's value. Without any, redirected output gets no final line break. */
  end(lines: readonly string[]): void {
    printPostponed();
    const { stdout, stderr } = this.#streams;
    stdout.end(lines.length > 0 || process.stdout.isTTY, lines);
    stderr.end(true);
    holdProgress(false);
    if (stdout.hasSpeltOut && !process.stdout.isTTY) say([paint("dim", SPELT_OUT, process.stderr)], process.stderr);
    if (stdout.hasReplaced) say([paint("yellow", REPLACED, process.stderr)], process.stderr);
    for (const correction of [stdout.correction, stderr.correction]) {
      if (correction === undefined) continue;
      const note = "The script had to start again. That time, which is the one that counts, it began by printing:";
      say([paint("dim", note, process.stderr), printable(correction).trimEnd()], process.stderr);
    }
  }
}

import EventEmitter from "node:events";
import type { Readable, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { now } from "../../kernel/loop.ts";
import { iterate } from "../events/waiting.ts";
import { errors } from "../shared/checks.ts";

export interface ReadlineOptions {
  input: Readable;
  output?: Writable;
  prompt?: string;
  terminal?: boolean;
  crlfDelay?: number;
  signal?: AbortSignal;
}

export type Answered = (answer: string) => void;

const LINE_END = /\r\n|[\r\n\u2028\u2029]/;
const LINES_AHEAD = 1024;

/** Asks a question. `abandoned` is called in place of `answered` if the signal aborts first. */
export const ASK = Symbol("ask");

/** Lines from a stream. There is no terminal, so there is no editing, history or completion. */
export class LineEmitter extends EventEmitter {
  readonly input: Readable;
  readonly output: Writable | undefined;
  readonly crlfDelay: number;
  readonly terminal = false;
  readonly line = "";
  declare paused?: boolean;
  declare closed?: boolean;
  #prompt: string;
  #question: { query: string; answered: Answered } | undefined;
  readonly #decoder = new StringDecoder();
  #unfinished = "";
  /** When a chunk ended in a carriage return, whose line feed may begin the next. */
  #returnedAt: number | undefined;
  #lines: AsyncIterableIterator<string> | undefined;

  constructor(first: ReadlineOptions | Readable, output?: Writable, _completer?: unknown, terminal?: boolean) {
    super();
    const options = (first as ReadlineOptions).input
      ? (first as ReadlineOptions)
      : { input: first as Readable, output, terminal };
    if (options.terminal) throw errors().unavailable("A terminal", "Leave out readline's option `terminal`.");
    const { input, prompt = "> ", crlfDelay = 100, signal } = options;
    this.input = input;
    this.output = options.output;
    this.crlfDelay = Math.max(100, crlfDelay);
    this.#prompt = prompt;
    const listeners = Object.entries({
      error: (error: unknown) => this.emit("error", error),
      data: (chunk: string | Buffer) => this.#take(chunk),
      end: () => this.#finish(),
    });
    for (const [name, listener] of listeners) input.on(name, listener);
    this.once("close", () => {
      for (const [name, listener] of listeners) input.removeListener(name, listener);
    });
    if (signal) EventEmitter.addAbortListener(signal, () => this.close());
    input.resume();
  }

  #take(chunk: string | Buffer): void {
    let text = this.#decoder.write(chunk);
    if (text === "") return;
    const continues = this.#returnedAt !== undefined && now() - this.#returnedAt <= this.crlfDelay;
    if (continues && text.startsWith("\n")) text = text.slice(1);
    this.#returnedAt = text.endsWith("\r") ? now() : undefined;
    const lines = text.split(LINE_END);
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop() as string;
    for (const line of lines) {
      const question = this.#question;
      this.#question = undefined;
      if (question) question.answered(line);
      else this.emit("line", line);
    }
  }

  #finish(): void {
    if (this.#unfinished !== "") this.emit("line", this.#unfinished);
    this.close();
  }

  #checkOpen(): void {
    if (this.closed) throw errors().coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
  }

  [ASK](query: string, signal: AbortSignal | undefined, answered: Answered, abandoned?: () => void): void {
    if (signal?.aborted) {
      abandoned?.();
      return;
    }
    this.#checkOpen();
    const question = { query, answered };
    this.#question ??= question;
    signal?.addEventListener("abort", () => {
      if (this.#question !== question) return;
      this.#question = undefined;
      this.output?.write("\r\n");
      abandoned?.();
    });
    this.prompt();
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  getPrompt(): string {
    return this.#question?.query ?? this.#prompt;
  }

  prompt(): void {
    if (this.paused) this.resume();
    this.output?.write(this.getPrompt());
  }

  write(data: string | Buffer): void {
    if (this.paused) this.resume();
    this.#take(data);
  }

  pause(): this {
    this.#checkOpen();
    if (this.paused) return this;
    this.input.pause();
    this.paused = true;
    this.emit("pause");
    return this;
  }

  resume(): this {
    this.#checkOpen();
    if (!this.paused) return this;
    this.input.resume();
    this.paused = false;
    this.emit("resume");
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit("close");
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<string> {
    this.#lines ??= iterate(this, "line", { close: ["close"], highWaterMark: LINES_AHEAD }, ([line]) => line as string);
    return this.#lines;
  }
}

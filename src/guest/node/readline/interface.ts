import EventEmitter from "node:events";
import type { Readable, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { now } from "../../kernel/loop.ts";
import { load } from "../../kernel.ts";
import { iterate } from "../events/waiting.ts";
import { checkFunction, checkNonNegative, errors } from "../shared/checks.ts";
import type { Completer, Editor } from "./editor.ts";
import type { Key } from "./keys.ts";

type KeyInput = Readable & { setRawMode?(isRaw: boolean): void };

export interface ReadlineOptions {
  input: KeyInput;
  output?: Writable & { isTTY?: boolean };
  completer?: Completer;
  history?: string[];
  historySize?: number;
  removeHistoryDuplicates?: boolean;
  escapeCodeTimeout?: number;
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

/** Lines from a stream, which with `terminal` are typed key by key. */
export class LineEmitter extends EventEmitter {
  readonly input: Readable;
  readonly output: Writable | undefined;
  readonly crlfDelay: number;
  readonly terminal: boolean;
  readonly escapeCodeTimeout: number;
  completer: Completer | undefined;
  history: string[];
  historySize: number;
  removeHistoryDuplicates: boolean;
  line = "";
  cursor = 0;
  readonly #editor: Editor | undefined;
  declare paused?: boolean;
  declare closed?: boolean;
  #prompt: string;
  #question: { query: string; answered: Answered } | undefined;
  readonly #decoder = new StringDecoder();
  #unfinished = "";
  /** When a chunk ended in a carriage return, whose line feed may begin the next. */
  #returnedAt: number | undefined;
  #lines: AsyncIterableIterator<string> | undefined;

  constructor(first: ReadlineOptions | Readable, output?: Writable, completer?: Completer, terminal?: boolean) {
    super();
    const options: ReadlineOptions = (first as ReadlineOptions).input
      ? (first as ReadlineOptions)
      : { input: first as Readable, output, completer, terminal };
    const { input, prompt = "> ", crlfDelay = 100, escapeCodeTimeout = 500, historySize = 30, signal } = options;
    if (!Number.isFinite(escapeCodeTimeout)) throw errors().wrongValue("input.escapeCodeTimeout", escapeCodeTimeout);
    if (options.completer !== undefined) checkFunction(options.completer, "completer");
    this.terminal = !!(options.terminal ?? options.output?.isTTY);
    this.escapeCodeTimeout = escapeCodeTimeout;
    this.completer = options.completer;
    this.history = options.history ?? [];
    this.historySize = checkNonNegative(historySize, "historySize");
    this.removeHistoryDuplicates = !!options.removeHistoryDuplicates;
    this.input = input;
    this.output = options.output;
    this.crlfDelay = Math.max(100, crlfDelay);
    this.#prompt = prompt;
    if (this.terminal) {
      this.#editor = new (load("node/readline/editor").Editor)(this, (line) => this.#deliver(line));
      load("node/readline/keys").emitKeypressEvents(input, this);
      input.setRawMode?.(true);
    }
    const listeners = Object.entries({
      error: (error: unknown) => this.emit("error", error),
      [this.terminal ? "keypress" : "data"]: (chunk: string | Buffer, key?: Key) => this.#take(chunk, key),
      end: () => this.#finish(),
    });
    for (const [name, listener] of listeners) input.on(name, listener);
    this.once("close", () => {
      for (const [name, listener] of listeners) input.removeListener(name, listener);
      if (this.terminal) input.setRawMode?.(false);
    });
    if (signal) EventEmitter.addAbortListener(signal, () => this.close());
    input.resume();
  }

  #take(chunk: string | Buffer, key?: Key): void {
    if (this.#editor) this.#editor.press(chunk?.toString(), key);
    else this.#split(chunk);
  }

  #split(chunk: string | Buffer): void {
    let text = this.#decoder.write(chunk);
    if (text === "") return;
    const continues = this.#returnedAt !== undefined && now() - this.#returnedAt <= this.crlfDelay;
    if (continues && text.startsWith("\n")) text = text.slice(1);
    this.#returnedAt = text.endsWith("\r") ? now() : undefined;
    const lines = text.split(LINE_END);
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop() as string;
    for (const line of lines) this.#deliver(line);
  }

  #deliver(line: string): void {
    const question = this.#question;
    this.#question = undefined;
    if (question) question.answered(line);
    else this.emit("line", line);
  }

  #finish(): void {
    const rest = this.terminal ? this.line : this.#unfinished;
    if (rest !== "") this.emit("line", rest);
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

  getCursorPos(): { cols: number; rows: number } {
    return (
      this.#editor?.placeOf(this.cursor) ?? { cols: load("node/inspect/inspect").widthOf(this.getPrompt()), rows: 0 }
    );
  }

  prompt(keepsCursor?: boolean): void {
    if (this.paused) this.resume();
    if (!keepsCursor) this.cursor = 0;
    if (this.#editor) this.#editor.draw();
    else this.output?.write(this.getPrompt());
  }

  write(data: string | Buffer, key?: Key): void {
    if (this.paused) this.resume();
    this.#take(data, key);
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

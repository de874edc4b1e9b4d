import { type Bytes, fromText, type Locale, type Process, type Stream, splitLines, systemError } from "../../system.ts";

/** GNU's statuses for an input that cannot be read, and for any other failure of the system. */
const BAD_INPUT = 2;
export const PANIC = 4;

/** The lines of several files in a row. `take` needs `isReady`, which `fill` brings about unless the input is over. */
export class Input {
  /** Of the line that was taken last. */
  name: Bytes = "-";
  number = 0;
  wasEnded = true;
  failed = false;
  /** If this is set, all that is read is added to it. */
  copy: Bytes | undefined;
  readonly #process: Process;
  readonly #names: Bytes[];
  readonly #lineEnd: string;
  readonly #locale: Locale;
  #opened = 0;
  #stream: Stream | undefined;
  #lines: string[] = [];
  #next = 0;
  #lastIsEnded = true;

  constructor(process: Process, names: Bytes[], lineEnd: string, locale: Locale) {
    this.#process = process;
    this.#names = names;
    this.#lineEnd = lineEnd;
    this.#locale = locale;
  }

  get isReady(): boolean {
    return this.#next < this.#lines.length;
  }

  async fill(): Promise<boolean> {
    while (!this.isReady && (this.#stream || this.#opened < this.#names.length)) {
      let block: Bytes | undefined;
      try {
        this.#stream ??= this.#process.input(this.#names[this.#opened++] as Bytes);
        block = await this.#stream.readBlock(this.#lineEnd);
      } catch (thrown) {
        const [{ message, code }, name] = [systemError(thrown), this.#names[this.#opened - 1]];
        if (code === "EISDIR") this.#process.fail(`read error on ${name}: ${message}`, PANIC);
        else this.#process.fail(`can't read ${name}: ${message}`, BAD_INPUT);
        this.failed = true;
      }
      if (block === undefined) this.close();
      else {
        if (this.copy !== undefined) this.copy += block;
        this.#lines = splitLines(this.#locale.decode(block), this.#lineEnd);
        this.#next = 0;
        this.#lastIsEnded = block.endsWith(this.#lineEnd);
      }
    }
    return this.isReady;
  }

  take(): string {
    const line = this.#lines[this.#next++] as string;
    this.name = this.#names[this.#opened - 1] as Bytes;
    this.number++;
    this.wasEnded = this.#lastIsEnded || this.isReady;
    return line;
  }

  /** The next reader of a file that the shell opened goes on after the last line taken. */
  close(): void {
    if (this.isReady && this.#stream?.channel.kind === "file") {
      const rest = this.#lines.slice(this.#next).join(this.#lineEnd);
      this.#stream.unread(fromText(rest) + (this.#lastIsEnded ? this.#lineEnd : ""));
    }
    this.#stream?.close();
    this.#stream = undefined;
  }
}

/** Gathers text. A line that had no end gets one only if more follows. */
export class Output {
  readonly stream: Stream | undefined;
  readonly #lineEnd: string;
  #text = "";
  #owesEnd = false;

  constructor(lineEnd: string, stream?: Stream) {
    this.#lineEnd = lineEnd;
    this.stream = stream;
  }

  get isFull(): boolean {
    return this.stream !== undefined && this.#text.length > 65_536;
  }

  add(text: string): void {
    this.#text += this.#owesEnd ? this.#lineEnd + text : text;
    this.#owesEnd = false;
  }

  line(text: string, isEnded = true): void {
    this.add(isEnded ? text + this.#lineEnd : text);
    this.#owesEnd = !isEnded;
  }

  take(): Bytes {
    const bytes = fromText(this.#text);
    this.#text = "";
    return bytes;
  }

  flush(): void | Promise<void> {
    return this.stream?.write(this.take());
  }
}

import {
  type Bytes,
  fromText,
  type Locale,
  type Process,
  pipe,
  type RunOptions,
  type Stream,
  systemError,
  toText,
} from "../../system.ts";
import { Reader, type Separator } from "./reader.ts";
import { fatal } from "./values.ts";

const BUFFER_LENGTH = 65_536;

/** What the redirections need of the running program. */
interface Context {
  locale: Locale;
  separator(): Separator;
  /** `ENVIRON`, as the program has left it. */
  environment(): Map<Bytes, Bytes>;
  /** Sets `RT` after a record, or `ERRNO`. */
  report(name: "$RT" | "$ERRNO", text: string): void;
}

class Writer {
  readonly stream: Stream;
  readonly #wait: (written: void | Promise<void>) => void;
  readonly #room: number;
  #text = "";

  constructor(stream: Stream, wait: (written: void | Promise<void>) => void, room = BUFFER_LENGTH) {
    this.stream = stream;
    this.#wait = wait;
    this.#room = room;
  }

  write(text: string): void {
    this.#text += text;
    if (this.#text.length > this.#room) this.flush();
  }

  flush(): void {
    const text = this.#text;
    this.#text = "";
    this.#wait(this.stream.write(fromText(text)));
  }
}

/** The files and commands that a program names, each open until it is closed. */
export class Redirections {
  stdout: Writer;
  readonly #process: Process;
  readonly #context: Context;
  readonly #stderr: Writer;
  readonly #writers = new Map<string, Writer>();
  readonly #readers = new Map<string, Reader>();
  readonly #commands = new Map<Stream, Promise<number>>();
  #stdin: Reader | undefined;
  #unwritten: Promise<void>[] = [];

  constructor(process: Process, context: Context) {
    this.#process = process;
    this.#context = context;
    this.stdout = this.writerFor(process.stdout);
    this.#stderr = this.writerFor(process.stderr, 0);
  }

  writerFor(stream: Stream, room?: number): Writer {
    return new Writer(stream, (written) => written && this.#unwritten.push(written), room);
  }

  /** A reader is slow, so the program should wait for `catchUp`. */
  get isBehind(): boolean {
    return this.#unwritten.length > 0;
  }

  async catchUp(): Promise<void> {
    await Promise.all(this.#unwritten.splice(0));
  }

  flush(): void {
    for (const writer of [this.stdout, ...this.#writers.values()]) writer.flush();
  }

  writer(operator: ">" | ">>" | "|", name: string): Writer {
    let writer =
      name === "/dev/stdout" || name === "/dev/fd/1" || name === "-"
        ? this.stdout
        : name === "/dev/stderr" || name === "/dev/fd/2"
          ? this.#stderr
          : this.#writers.get(name);
    if (writer) return writer;
    if (name === "") fatal(`expression for \`${operator}' redirection has null string value`);
    try {
      const mode = operator === ">" ? "write" : "append";
      writer = this.writerFor(
        operator === "|" ? this.#start(name, "stdin") : this.#process.files.open(fromText(name), mode),
      );
    } catch (thrown) {
      fatal(`cannot redirect to \`${name}': ${toText(systemError(thrown).message)}`);
    }
    this.#writers.set(name, writer);
    return writer;
  }

  /** All who read standard input share one buffer. */
  open(name: string): Reader {
    const { locale } = this.#context;
    if (name !== "-" && name !== "/dev/stdin") return new Reader(this.#process.files.input(fromText(name)), locale);
    this.#stdin ??= new Reader(this.#process.stdin, locale);
    this.#stdin.stream.share();
    return this.#stdin;
  }

  /** A record, or 0 at the end, or -1 for a failure. */
  async getline(operator: "<" | "|", name: string): Promise<string | number> {
    const { locale, separator, report } = this.#context;
    try {
      const reader =
        this.#readers.get(name) ??
        (operator === "<" ? this.open(name) : new Reader(this.#start(name, "stdout"), locale));
      this.#readers.set(name, reader);
      const record = await reader.read(separator());
      report("$RT", reader.terminator);
      return record ?? 0;
    } catch (thrown) {
      report("$ERRNO", toText(systemError(thrown).message));
      return -1;
    }
  }

  /** Gives our end of a pipe to or from a command. */
  #start(command: string, end: "stdin" | "stdout"): Stream {
    if (end === "stdin") this.flush();
    const [ours, theirs] = (end === "stdin" ? pipe().reverse() : pipe()) as [Stream, Stream];
    const status = this.#run(command, { [end]: theirs }).finally(() => theirs.close());
    // `close` meets the failure.
    status.catch(() => {});
    this.#commands.set(ours, status);
    return ours;
  }

  system(command: string): Promise<number> {
    this.flush();
    return this.#run(command);
  }

  #run(command: string, streams?: RunOptions): Promise<number> {
    return this.#process.run(["/bin/sh", "-c", fromText(command)], {
      argv0: "sh",
      stdout: this.stdout.stream,
      env: this.#context.environment(),
      ...streams,
    });
  }

  /** The command of a `print | "command"` shares standard output, and may write to it until its pipe is closed. */
  get hasOpenOutputPipe(): boolean {
    return this.#writers.values().some(({ stream }) => this.#commands.has(stream));
  }

  async close(name: string, syncs = true): Promise<number> {
    const writer = this.#writers.get(name);
    const stream = (writer ?? this.#readers.get(name))?.stream;
    if (!stream) return -1;
    (writer ? this.#writers : this.#readers).delete(name);
    if (syncs) this.stdout.flush();
    writer?.flush();
    stream.close();
    const status = this.#commands.get(stream);
    this.#commands.delete(stream);
    return status ?? 0;
  }

  async closeAll(): Promise<void> {
    for (const name of [...this.#readers.keys(), ...this.#writers.keys()].reverse()) await this.close(name, false);
    this.stdout.flush();
  }
}

import {
  type Bytes,
  descriptorNamed,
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

type Ends = Record<"to file" | "to command", Writer> & Record<"from file" | "from command", Reader>;

interface Redirection {
  way: keyof Ends;
  end: Writer | Reader;
}

/** The files and commands that a program names, each open until it is closed. */
export class Redirections {
  stdout: Writer;
  readonly #process: Process;
  readonly #context: Context;
  readonly #stderr: Writer;
  /** One name may be open in several ways at once. The oldest is first. */
  readonly #opened = new Map<string, Redirection[]>();
  /** The names by which the program has written to standard output or error. To close one only flushes it. */
  readonly #standardNames = new Set<string>();
  readonly #commands = new Map<Stream, Promise<number>>();
  readonly #inherited = new Map<Stream, Reader>();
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
    this.stdout.flush();
    for (const { end } of this.#all()) if (end instanceof Writer) end.flush();
  }

  writer(operator: ">" | ">>" | "|", name: string): Writer {
    const isStdout = name === "/dev/stdout" || name === "/dev/fd/1" || name === "-";
    if (isStdout || name === "/dev/stderr" || name === "/dev/fd/2") {
      this.#standardNames.add(name);
      return isStdout ? this.stdout : this.#stderr;
    }
    const way = operator === "|" ? "to command" : "to file";
    let writer = this.#find(name, way);
    if (writer) return writer;
    if (name === "") fatal(`expression for \`${operator}' redirection has null string value`);
    try {
      const mode = operator === ">" ? "write" : "append";
      writer = this.writerFor(
        operator === "|"
          ? this.#start(name, "stdin")
          : (this.#descriptor(name)?.share() ?? this.#process.files.open(fromText(name), mode)),
      );
    } catch (thrown) {
      fatal(`cannot redirect to \`${name}': ${toText(systemError(thrown).message)}`);
    }
    return this.#add(name, way, writer);
  }

  /** A file that `mayGrow` is not read ahead in one call. */
  open(name: string, mayGrow = false): Reader {
    const { files } = this.#process;
    const { locale } = this.#context;
    const stream = name === "-" ? this.#process.stdin : this.#descriptor(name);
    if (!stream) return new Reader(mayGrow ? files.open(fromText(name)) : files.input(fromText(name)), locale);
    const reader = this.#inherited.get(stream) ?? new Reader(stream, locale);
    if (this.#inherited.has(stream)) reader.reopenedAs = name;
    this.#inherited.set(stream, reader);
    stream.share();
    return reader;
  }

  /** For /dev/stdin, /dev/fd/N and the like, gawk takes the descriptor that it has, and does not open its file again. */
  #descriptor(name: string): Stream | undefined {
    const number = descriptorNamed(name);
    return number === undefined ? undefined : this.#process.descriptors.get(number);
  }

  /** A record, or 0 at the end, or -1 for a failure. */
  async getline(operator: "<" | "|", name: string): Promise<string | number> {
    const { locale, separator, report } = this.#context;
    try {
      const way = operator === "|" ? "from command" : "from file";
      const reader =
        this.#find(name, way) ??
        this.#add(
          name,
          way,
          operator === "<" ? this.open(name, true) : new Reader(this.#start(name, "stdout"), locale),
        );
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
    return this.#all().some(({ way }) => way === "to command");
  }

  /** Of several that have the name, closes the newest. */
  async close(name: string): Promise<number> {
    const redirection = this.#opened.get(name)?.pop();
    if (!redirection && !this.#standardNames.delete(name)) return -1;
    if (this.#opened.get(name)?.length === 0) this.#opened.delete(name);
    this.stdout.flush();
    return redirection ? this.#end(redirection) : 0;
  }

  async closeAll(): Promise<void> {
    for (const redirection of this.#all().reverse()) await this.#end(redirection);
    this.stdout.flush();
  }

  async #end({ end }: Redirection): Promise<number> {
    if (end instanceof Writer) end.flush();
    end.stream.close();
    const status = this.#commands.get(end.stream);
    this.#commands.delete(end.stream);
    return status ?? 0;
  }

  #all(): Redirection[] {
    return [...this.#opened.values()].flat();
  }

  #find<Way extends keyof Ends>(name: string, way: Way): Ends[Way] | undefined {
    for (const each of this.#opened.get(name) ?? []) if (each.way === way) return each.end as Ends[Way];
    return undefined;
  }

  #add<Way extends keyof Ends>(name: string, way: Way, end: Ends[Way]): Ends[Way] {
    this.#opened.set(name, [...(this.#opened.get(name) ?? []), { way, end }]);
    return end;
  }
}

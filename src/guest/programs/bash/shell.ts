import type { Function as FunctionNode, SyntaxNode } from "unbash";
import {
  type Bytes,
  type FileContext,
  Files,
  type Locale,
  localeOf,
  type Process,
  refuse,
  Stream,
  SystemError,
  type WorkingDirectory,
} from "../system.ts";
import { ShellArray } from "./arrays.ts";
import { lineAt, type Source } from "./syntax.ts";
import type { Task } from "./task.ts";
import { type Variable, Variables } from "./variables.ts";

/** What all the shells and programs of one call share. It is also how the lower parts call the interpreter. */
export interface Session {
  run(shell: Shell, node: SyntaxNode): Promise<number>;
  /** `label` is how bash introduces a syntax error: `eval`, or `-c`. */
  runSource(shell: Shell, source: Source, label?: string): Promise<number>;
  /** Runs the action of a trap, if it has one, with `status` as `$?`. */
  runTrap(shell: Shell, name: string, status: number): Promise<void>;
  /** Runs a shell that has just been made, to its end. */
  runToExit(shell: Shell, body: () => Promise<number>): Promise<number>;
  /** The program `bash` or `sh`. */
  invoke(process: Process, parent: Parent, argv0: Bytes): Promise<number>;
  /** The call lasts until this work is done, and fails if it does. */
  keep(work: Promise<unknown>): void;
  /** Tells the caller something, unless `stderr` has already done so. */
  notify(message: Bytes, stderr?: Stream): void;
  nextPid(): number;
}

/** What a process gets from the one that starts it. */
export interface Parent extends FileContext {
  readonly cwd: WorkingDirectory;
  readonly session: Session;
  readonly task: Task;
  /** How many functions and shells it is inside. */
  readonly depth: number;
  readonly functions: ReadonlyMap<Bytes, ShellFunction>;
}

export interface ShellFunction {
  readonly node: FunctionNode;
  readonly source: Source;
  readonly isExported: boolean;
}

export interface Job {
  readonly pid: number;
  readonly command: Bytes;
  readonly task: Task;
  readonly done: Promise<number>;
  isRunning: boolean;
}

const MAX_DEPTH = 2_000;
/** Stands for a descriptor that is not open: to read or write it fails. */
export const CLOSED = new Stream({ kind: "device" });

/** One shell's state. */
export class Shell implements Parent {
  readonly session: Session;
  readonly variables: Variables;
  readonly descriptors: Map<number, Stream>;
  readonly functions: Map<Bytes, ShellFunction>;
  readonly files = new Files(this);
  readonly pid: number;
  task: Task;
  depth: number;
  cwd: WorkingDirectory;
  umask: number;

  /** The working directory as `cd` was told it, with its symbolic links. */
  pwd: Bytes = "";
  directories: readonly Bytes[] = [];
  /** Those of `set -o` and `shopt` that are on. */
  options = new Set(["braceexpand", "hashall"]);
  /** Started as `sh`, or with `-c`. */
  mode = { isSh: false, isCommandString: false, pid: 0 };
  name: Bytes = "bash";
  positional: readonly Bytes[] = [];
  status = 0;
  pipeStatus: readonly number[] = [];
  lastArgument: Bytes = "";
  /** The status of the last command substitution, which is that of a command with no name. */
  substitutionStatus = 0;
  /** How far `getopts` is into an argument of several options. */
  optionOffset = 1;
  traps = new Map<string, Bytes>();
  /** The command that set off the trap that is running. */
  trappedCommand: Bytes | undefined;
  jobs: Job[] = [];
  /** Those of the shells above this subshell, which it can list and signal but not wait for. */
  outerJobs: readonly Job[] = [];
  lastJobPid: number | undefined;
  /** What to do when the current command ends, such as closing a process substitution. */
  readonly cleanUps: (() => Promise<unknown> | undefined)[] = [];

  source: Source = { text: "", name: "bash", firstLine: 1 };
  /** The command that is running. */
  node: { pos: number; end: number } = { pos: 0, end: 0 };
  /** The functions and sourced files that are running, innermost first. */
  calls: readonly { name: Bytes; file: Bytes; line: () => number }[] = [];
  /** The innermost stage of a pipeline or redirected compound command, and whether it was given an input of its own. */
  input: { node: SyntaxNode; isOwn: boolean } | undefined;
  loops = 0;
  /** Above zero where a failure is only an answer, so that `set -e` does not apply. */
  conditions = 0;
  subshells = 0;
  traceDepth = 1;
  #startedAt = Date.now();

  constructor(parent: Parent) {
    this.session = parent.session;
    this.task = parent.task;
    this.depth = parent.depth;
    this.cwd = parent.cwd;
    this.umask = parent.umask;
    this.pid = parent.session.nextPid();
    this.descend();
    this.descriptors = new Map(parent.descriptors);
    for (const stream of this.descriptors.values()) stream.share();
    this.functions = new Map(parent.functions);
    const computed = {
      get: (name: Bytes) => this.#computed(name),
      set: (name: Bytes, value: Bytes) => this.#assigned(name, value),
    };
    this.variables = new Variables(computed, parent instanceof Shell ? parent.variables : undefined);
  }

  /** A subshell, for `session.runToExit`. */
  fork(): Shell {
    const { pwd, directories, mode, name, positional, status, pipeStatus, lastArgument, lastJobPid } = this;
    const { source, node, calls, conditions, traceDepth, optionOffset, input } = this;
    const child = new Shell(this);
    Object.assign(child, { pwd, directories, mode, name, positional, status, pipeStatus, lastArgument, lastJobPid });
    Object.assign(child, { source, node, calls, conditions, traceDepth, optionOffset, input });
    child.options = new Set(this.options);
    child.outerJobs = [...this.outerJobs, ...this.jobs];
    child.subshells = this.subshells + 1;
    child.#startedAt = this.#startedAt;
    const onError = this.traps.get("ERR");
    if (onError && this.options.has("errtrace")) child.traps.set("ERR", onError);
    return child;
  }

  /** Runs a script in a subshell that has the given descriptors, and closes them. */
  runSubshell(
    node: SyntaxNode,
    descriptors: Record<number, Stream | undefined> = {},
    child = this.fork(),
  ): Promise<number> {
    for (const [number, stream] of Object.entries(descriptors))
      if (stream) child.replace(Number(number), stream)?.close();
    return this.session.runToExit(child, () => this.session.run(child, node));
  }

  descend(): void {
    if (++this.depth > MAX_DEPTH) refuse(`Nesting more than ${MAX_DEPTH} functions and shells`);
  }

  stream(number: number): Stream {
    return this.descriptors.get(number) ?? CLOSED;
  }

  /** Gives back the stream that the descriptor had, for the caller to close or restore. */
  replace(number: number, stream: Stream | undefined): Stream | undefined {
    const old = this.descriptors.get(number);
    if (stream) this.descriptors.set(number, stream);
    else this.descriptors.delete(number);
    return old;
  }

  print(bytes: Bytes): 0 | Promise<0> {
    try {
      return (
        this.stream(1)
          .write(bytes)
          ?.then(() => 0 as const) ?? 0
      );
    } catch (thrown) {
      if (thrown instanceof SystemError) thrown.message = `write error: ${thrown.message}`;
      throw thrown;
    }
  }

  printError(bytes: Bytes): void {
    if (this.stream(2).channel.write) this.stream(2).write(bytes);
  }

  get line(): number {
    return lineAt(this.source, this.node.pos);
  }

  warn(message: Bytes): void {
    this.printError(`${this.source.name}: line ${this.line}: ${message}\n`);
  }

  #computed(name: Bytes): Variable["value"] {
    const list = (values: readonly unknown[]): ShellArray => new ShellArray(false, values.map(String));
    const script = this.mode.isCommandString ? [] : [this.name];
    switch (name) {
      case "_":
        return this.lastArgument;
      case "BASH_COMMAND":
        return this.trappedCommand ?? this.source.text.slice(this.node.pos, this.node.end);
      case "BASH_LINENO":
        return list([...this.calls.map(({ line }) => line()), ...script.map(() => 0)]);
      case "BASH_SOURCE":
        return list([...this.calls.map(({ file }) => file), ...script]);
      case "BASH_SUBSHELL":
        return `${this.subshells}`;
      case "BASHPID":
        return `${this.pid}`;
      case "DIRSTACK":
        return list([this.pwd, ...this.directories]);
      case "EPOCHREALTIME":
        return (Date.now() / 1000).toFixed(6);
      case "EPOCHSECONDS":
        return `${Math.floor(Date.now() / 1000)}`;
      case "FUNCNAME":
        return this.isInFunction
          ? list([...this.calls.map(({ name }) => name), ...script.map(() => "main")])
          : undefined;
      case "LINENO":
        return `${this.line}`;
      case "PIPESTATUS":
        return list(this.pipeStatus);
      case "RANDOM":
      case "SRANDOM":
        return `${Math.floor(Math.random() * 2 ** (name === "RANDOM" ? 15 : 32))}`;
      case "SECONDS":
        return `${Math.floor((Date.now() - this.#startedAt) / 1000)}`;
      default:
        return undefined;
    }
  }

  get locale(): Locale {
    return localeOf(this.variables);
  }

  get isInFunction(): boolean {
    return this.calls.some(({ name }) => name !== "source");
  }

  #assigned(name: Bytes, value: Bytes): boolean {
    if (name === "RANDOM" || name === "GLOBIGNORE" || name === "BASH_XTRACEFD") refuse(`Setting ${name}`);
    if (name === "OPTIND") this.optionOffset = 1;
    if (name === "SECONDS") this.#startedAt = Date.now() - 1000 * (Number(value) || 0);
    return name === "SECONDS" || name === "_";
  }
}

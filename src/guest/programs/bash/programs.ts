import { DIRECTORY } from "../../../protocol/file-calls.ts";
import { SIGTERM } from "../../../protocol/process-calls.ts";
import { locate, SHELLS } from "../path.ts";
import {
  type Bytes,
  baseName,
  Failure,
  Files,
  isProgram,
  Killed,
  type Process,
  type RunOptions,
  refuse,
  Stream,
  SystemError,
  Usage,
  WorkingDirectory,
} from "../system.ts";
import { runGuest } from "./guests.ts";
import { reportLack, reportMissing } from "./missing.ts";
import { GUESTS, loadCommand, versionOf } from "./registry.ts";
import { CLOSED, type Parent } from "./shell.ts";
import { Task } from "./task.ts";

const NOT_FOUND = 127;

/** Runs one of our commands or a script, and throws a `SystemError` if there is none to run. */
export async function runProgram(
  parent: Parent,
  argv: readonly Bytes[],
  env: ReadonlyMap<Bytes, Bytes>,
  argv0?: Bytes,
): Promise<number> {
  const [name = "", ...args] = argv;
  const files = new Files(parent);
  const path = locate(files, env.get("PATH"), name);
  if (path === undefined) {
    if (name.includes("/") && !/^\/(usr|bin)\//.test(name))
      throw new SystemError(files.stat(name).type === DIRECTORY ? "EISDIR" : "EACCES");
    reportMissing(parent, baseName(name));
    throw new SystemError("ENOENT");
  }
  if (!isProgram(path))
    return runProgram(
      { ...copyOf(parent), depth: parent.depth + 1 },
      [...(await interpreterOf(files, path)), path, ...args],
      env,
    );
  const process = new Program(parent, baseName(path), args, env);
  try {
    if (SHELLS.includes(process.name)) return await parent.session.invoke(process, copyOf(parent), argv0 ?? name);
    const guest = GUESTS.get(process.name);
    if (guest) return await runGuest(guest, process, parent.task);
    const version = args[0] === "--version" && versionOf(process.name);
    if (version) {
      await process.stdout.write(version);
      return 0;
    }
    return (await loadCommand(process.name)(process)) ?? process.status;
  } catch (thrown) {
    if (thrown instanceof Killed) return 128 + thrown.signal;
    if (!(thrown instanceof Failure)) throw thrown;
    if (thrown instanceof Usage) await process.stdout.write(`${thrown.message}\n`);
    else process.warn(thrown.message);
    return thrown.status;
  }
}

/** Only bash looks further, and says that a folder is one. */
function asExec(thrown: unknown): never {
  throw thrown instanceof SystemError && thrown.code === "EISDIR" ? new SystemError("EACCES") : thrown;
}

function copyOf({ session, task, depth, functions, cwd, umask, descriptors }: Parent): Parent {
  return { session, task, depth, functions, cwd, umask, descriptors };
}

async function interpreterOf(files: Files, path: Bytes): Promise<Bytes[]> {
  using script = files.open(path);
  const start = await script.read();
  const [firstLine = ""] = (start ?? "").split("\n", 1);
  const [, program, argument] = /^#![ \t]*([^ \t]+)[ \t]*(.*?)[ \t]*$/s.exec(firstLine) ?? [];
  if (firstLine.includes("\0")) refuse(`Running the native program ${path}`, "Use one that is written in JavaScript.");
  if (program === undefined) return ["/usr/bin/bash"];
  if (firstLine.endsWith("\r"))
    refuse(`Running ${path}, whose #! line ends in a carriage return,`, "Linux cannot run it either.");
  // Wherever the author's machine has it.
  const installed = program.replace(/^\/usr\/local\/bin\//, "/usr/bin/");
  if (!isProgram(installed)) refuse(`Running ${path} with ${program}`, "It starts no real process.");
  return argument ? [installed, argument] : [installed];
}

class Program implements Process {
  readonly #parent: Parent;
  readonly name: Bytes;
  readonly args: readonly Bytes[];
  readonly env: ReadonlyMap<Bytes, Bytes>;
  readonly umask: number;
  readonly descriptors: ReadonlyMap<number, Stream>;
  readonly files: Files;
  status = 0;

  constructor(parent: Parent, name: Bytes, args: readonly Bytes[], env: ReadonlyMap<Bytes, Bytes>) {
    this.#parent = parent;
    this.name = name;
    this.args = args;
    this.env = env;
    this.files = new Files(parent);
    this.umask = parent.umask;
    this.descriptors = parent.descriptors;
  }

  get cwd(): Bytes {
    return this.#parent.cwd.path;
  }

  get stdin(): Stream {
    return this.#stream(0);
  }

  get stdout(): Stream {
    return this.#stream(1);
  }

  get stderr(): Stream {
    const stream = this.#stream(2);
    return stream.channel.write ? stream : Stream.to(() => {});
  }

  warn(message: Bytes): void {
    this.stderr.write(`${this.name}: ${message}\n`);
  }

  fail(message: Bytes, status = 1): void {
    this.warn(message);
    this.status = status;
  }

  lack(sentence: Bytes): number {
    reportLack(this.#parent, sentence);
    return NOT_FOUND;
  }

  input(operand: Bytes): Stream {
    return operand === "-" ? this.stdin.share() : this.files.input(operand);
  }

  locate(name: Bytes): Bytes | undefined {
    return locate(this.files, this.env.get("PATH"), name);
  }

  sleep(milliseconds: number): Promise<void> {
    return this.#parent.task.sleep(milliseconds);
  }

  async run(
    argv: readonly Bytes[],
    { stdin, stdout, stderr, cwd, env = this.env, argv0, timeoutMs }: RunOptions = {},
  ): Promise<number> {
    const descriptors = new Map(this.descriptors);
    for (const [number, stream] of [stdin, stdout, stderr].entries()) if (stream) descriptors.set(number, stream);
    const parent = {
      ...copyOf(this.#parent),
      descriptors,
      cwd: cwd === undefined ? this.#parent.cwd : new WorkingDirectory(this.files.realpath(cwd)),
    };
    await parent.task.checkpoint();
    if (timeoutMs === undefined) return runProgram(parent, argv, env, argv0).catch(asExec);
    const task = new Task(parent.task);
    const cancel = task.killAfter(timeoutMs, SIGTERM);
    return runProgram({ ...parent, task }, argv, env, argv0)
      .catch(asExec)
      .finally(cancel);
  }

  #stream(number: number): Stream {
    this.#parent.task.throwIfKilled();
    return this.descriptors.get(number) ?? CLOSED;
  }
}

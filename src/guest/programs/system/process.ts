import type { Bytes } from "./bytes.ts";
import type { FileContext, Files } from "./files.ts";
import type { Stream } from "./streams.ts";

/**
 * A program of the shell: an export, under its own name, of a file in guest/programs/commands/ that programs/bash/registry.ts
 * lists. It gives its exit status, or else exits with `process.status`. It must keep no state between calls.
 */
export type Command = (process: Process) => Promise<number | undefined> | Promise<void> | number | void;

export interface RunOptions {
  stdin?: Stream;
  stdout?: Stream;
  stderr?: Stream;
  cwd?: Bytes;
  env?: ReadonlyMap<Bytes, Bytes>;
  /** What a shell calls itself, in place of the name that it is found by. */
  argv0?: Bytes;
  /** After this long the program is killed, and its status is that of SIGTERM. */
  timeoutMs?: number;
}

export interface Process extends FileContext {
  readonly cwd: Bytes;
  readonly name: Bytes;
  readonly args: readonly Bytes[];
  readonly env: ReadonlyMap<Bytes, Bytes>;
  readonly stdin: Stream;
  readonly stdout: Stream;
  readonly stderr: Stream;
  readonly files: Files;
  status: number;
  /** Prints `NAME: message` on standard error. */
  warn(message: Bytes): void;
  /** Warns and sets `status`, for an error after which the command goes on. */
  fail(message: Bytes, status?: number): void;
  /** Says what is missing, as for a program that is not found: past any redirection, and no write may follow. */
  lack(sentence: Bytes): number;
  /** Opens an operand to read, where `-` is standard input. The caller closes it. */
  input(operand: Bytes): Stream;
  /**
   * Runs a program or a script, as `execvp` would, and gives its status: 128 and the number for a signal. It throws a
   * `SystemError` if there is none to run. The streams stay the caller's to close.
   */
  run(argv: readonly Bytes[], options?: RunOptions): Promise<number>;
  /** Where `run` would find a program. */
  locate(name: Bytes): Bytes | undefined;
  sleep(milliseconds: number): Promise<void>;
}

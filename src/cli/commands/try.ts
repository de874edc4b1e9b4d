import { StringDecoder } from "node:string_decoder";
import type { Command } from "commander";
import type { Trial, TryOptions } from "../../index.ts";
import { misuse } from "../../protocol/errors.ts";
import { printable } from "../../util/printable.ts";
import { PLAN_ARGUMENT, repeated, wholeNumber } from "../arguments.ts";
import { EXIT, report, sayFailure, wantsJson } from "../output.ts";
import { withRuntime } from "../session.ts";

/** As `timeout` has them, so that they stand apart from what a test runner gives. */
const [TIMED_OUT, NOT_RUN] = [124, 125];

export function register(program: Command): void {
  program
    .command("try")
    .description("run a real command on a throw-away copy of the workspace that holds a plan")
    .argument("<plan>", PLAN_ARGUMENT)
    .argument("[command...]", "after --, the program and its arguments")
    .option("--name <name>", "run this one of the policy's commands")
    .option("--timeout <ms>", "how long it may run (default: 600000)", wholeNumber)
    .option("--toolchain <dir>", "let it read this folder too, such as ~/.cargo; repeatable", repeated)
    .action(
      (
        plan: string,
        words: string[],
        flags: { name?: string; timeout?: number; toolchain?: string[] },
        command: Command,
      ) =>
        withRuntime(command, async (runtime, signal) => {
          const { name, timeout: timeoutMs, toolchain: toolchains } = flags;
          if ((name === undefined) === (words.length === 0)) misuse("Give either a command after --, or --name.");
          const what = name === undefined ? { command: words } : { name };
          const onOutput = wantsJson ? undefined : passOn();
          const trial = await runtime.try(plan, { ...what, timeoutMs, toolchains, signal, onOutput, actor: "person" });
          if (trial.error && trial.exitCode === null) sayFailure(trial.error);
          report(trial, undefined, exitStatus(trial));
        }),
    );
}

/** A program gets the exact bytes, and a terminal must not obey them. */
function passOn(): TryOptions["onOutput"] {
  const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  return ({ stream, bytes }) =>
    process[stream].write(process[stream].isTTY ? printable(decoders[stream].write(bytes)) : bytes);
}

function exitStatus({ exitCode, error }: Trial): number {
  if (error?.code === "ABORTED") return EXIT.interrupted;
  return exitCode ?? (error?.code === "TIMEOUT" ? TIMED_OUT : NOT_RUN);
}

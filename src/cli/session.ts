import path from "node:path";
import type { Command } from "commander";
// The same function that index.ts exports, without the policy schema that comes with it there.
import { createRuntime } from "../api/runtime.ts";
import type { Runtime, RuntimeOptions } from "../index.ts";
import { printableLine } from "../util/printable.ts";
import { approveOnTerminal, hasTerminal } from "./terminal.ts";

type GlobalOptions = Partial<Pick<RuntimeOptions, "root" | "state" | "ledgerMb" | "bubblewrap" | "queue">> & {
  policy?: string;
  packages?: string;
  servers?: string;
  mount?: Record<string, string>;
};

/** The runtime's options, as the command line gives them. */
export function runtimeOptions(command: Command): RuntimeOptions {
  const {
    root = ".",
    state,
    ledgerMb,
    policy,
    bubblewrap,
    queue,
    packages,
    servers,
    mount: mounts,
  } = command.optsWithGlobals<GlobalOptions>();
  return {
    root,
    state,
    ledgerMb,
    policy: policy && path.resolve(policy),
    bubblewrap,
    queue,
    packages,
    mounts,
    servers,
  };
}

let needsReader = true;

/** For work whose plan is worth having after a reader, such as `head`, has seen enough of its output. */
export function outlastReader(): void {
  needsReader = false;
}

/** Aborted by Ctrl-C, by SIGTERM, or when nobody reads the output any more. A second signal ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort(new Error("interrupted"));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  process.stdout.once("error", () => needsReader && interrupt());
  return controller.signal;
}

/**
 * Opens a runtime for `work`, and closes it afterwards. Prompts go to the terminal if there is one. A command that will
 * run code passes `warm: true`.
 */
export async function withRuntime(
  command: Command,
  work: (runtime: Runtime, interrupt: AbortSignal) => Promise<void>,
  options: Partial<RuntimeOptions> = {},
): Promise<void> {
  const interrupt = interruption();
  const approve = hasTerminal() ? approveOnTerminal(interrupt) : undefined;
  await using runtime = await createRuntime({ ...runtimeOptions(command), approve, warm: false, ...options });
  for (const sentence of runtime.recovered) process.stderr.write(`${printableLine(sentence)}\n`);
  await work(runtime, interrupt);
}

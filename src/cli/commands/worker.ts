import { once } from "node:events";
import type { Command } from "commander";
import { startWorker } from "../../api/sandboxes.ts";
import { wholeNumber } from "../arguments.ts";
import { report } from "../output.ts";
import { interruption, runtimeOptions } from "../session.ts";

interface Flags {
  queue: string;
  concurrency?: number;
  memoryMb?: number;
  inMemory?: boolean;
}

export function register(program: Command): void {
  program
    .command("worker")
    .description("run other machines' scripts from a queue, on this machine's mount of their workspace")
    .requiredOption("--queue <url>", "a Redis or Valkey address, such as redis://localhost:6379#my-workspace")
    .option("--concurrency <runs>", "how many runs to take at once (default: 32)", wholeNumber)
    .option("--memory-mb <mb>", "the memory that all runs share (default: half of the machine's)", wholeNumber)
    .option("--in-memory", "serve only workspaces in memory, and let no run see the root")
    .action(async ({ inMemory, ...flags }: Flags, command: Command) => {
      const { root, bubblewrap, packages, mounts, policy } = runtimeOptions(command);
      if (policy) process.stderr.write("--policy has no effect on a worker: each run comes with its host's policy.\n");
      const interrupt = interruption();
      await using _worker = await startWorker({
        ...flags,
        root: inMemory ? undefined : root,
        bubblewrap,
        packages,
        mounts,
      });
      report({ ok: true }, () => ["Serving the queue. SIGTERM or Ctrl-C lets the runs under way finish."]);
      if (!interrupt.aborted) await once(interrupt, "abort");
    });
}

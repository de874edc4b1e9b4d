import path from "node:path";
import type { Command } from "commander";
import type { AgentStatus, LoopOptions, Runtime } from "../../index.ts";
import type { Failure } from "../../protocol/errors.ts";
import { isError } from "../../protocol/findings.ts";
import { printableLine } from "../../util/printable.ts";
import { wholeNumber } from "../arguments.ts";
import { EXIT, report, sayFailure } from "../output.ts";
import { withRuntime } from "../session.ts";

interface Flags extends Pick<LoopOptions, "model" | "committer"> {
  for?: number;
  untilQuiet?: boolean;
  timeout?: number;
  memory?: number;
}

const ORDERS = [
  ["pause", "keep loops from ticking a .pia agent", "paused"],
  ["resume", "lift a .pia agent's pause or quarantine", "resumed"],
  ["retire", "stop a .pia agent for good", "retired"],
] as const;

export function register(program: Command): void {
  program
    .command("loop")
    .description("tick a folder's .pia agents on their schedules, until Ctrl-C")
    .argument("<folder>")
    .option("--for <ms>", "stop after this long", wholeNumber)
    .option("--until-quiet", "ignore the timers, and tick until nothing changes any more")
    .option("--model <provider/id>", "the model for llm agents, which is thereby granted")
    .option("--committer <actor>", "who commits what the policy's commit scope covers (default: host)")
    .option("--timeout <ms>", "how long each function may run (default: 10000)", wholeNumber)
    .option("--memory <mb>", "how much memory each function may use (default: 256)", wholeNumber)
    .action((folder: string, flags: Flags, command: Command) =>
      // A loop runs unattended, so nobody is there to answer a prompt.
      withRuntime(command, (runtime, signal) => loop(runtime, path.resolve(folder), flags, signal), {
        approve: undefined,
      }),
    );

  for (const [order, description, done] of ORDERS) {
    program
      .command(order)
      .description(description)
      .argument("<agent>", "its name")
      .action((name: string, _options, command: Command) =>
        withRuntime(command, async (runtime) => {
          const actor = await runtime.steer(name, order);
          report({ ok: true, actor }, () => [`${printableLine(actor)} is ${done}.`]);
        }),
      );
  }

  program
    .command("emit")
    .description("send an event to the .pia agents on a channel")
    .argument("<channel>")
    .action((channel: string, _options, command: Command) =>
      withRuntime(command, async (runtime) => {
        await runtime.emit(channel);
        report({ ok: true });
      }),
    );
}

async function loop(runtime: Runtime, folder: string, flags: Flags, interrupt: AbortSignal): Promise<void> {
  const { follow, summaryLines } = await import("../loop-view.ts");
  const { model, committer, for: forMs } = flags;
  const limits = { timeoutMs: flags.timeout, memoryMb: flags.memory };
  const loop = await runtime.loop(folder, { model, committer, limits, signal: interrupt });

  const stopFollowing = follow(loop);
  const until = { forMs, signal: interrupt };
  const ending = await (flags.untilQuiet ? loop.runUntilQuiet(until) : loop.run(until)).finally(stopFollowing);

  const [agents, findings] = [loop.agents(), loop.findings()];
  const isAdmitted = agents.length > 0 || !findings.some(isError);
  const error = isAdmitted && ending ? unfinished(folder, agents, ending) : undefined;
  const ok = isAdmitted && !error;
  const document = {
    ok,
    error,
    ...(ending ?? {}),
    agents: agents.map((agent) => ({ ...agent, memory: loop.memory(agent.name) })),
    findings,
  };
  const failedStatus = agents.length === 0 ? EXIT.usage : interrupt.aborted ? EXIT.interrupted : EXIT.failed;
  report(document, () => summaryLines(agents, findings), ok ? EXIT.done : failedStatus);
  if (error) sayFailure(error);
}

/** Why `--until-quiet` did not finish its job. A quiet pass is not enough, since an agent that fails is quiet too. */
function unfinished(
  folder: string,
  agents: AgentStatus[],
  { passes, quiet }: { passes: number; quiet: boolean },
): Failure | undefined {
  if (agents.length === 0) return { code: "NOT_FOUND", message: `There is no .pia agent in ${folder}.` };
  const failing = agents.find(({ state }) => state === "backing-off" || state === "quarantined");
  if (failing) return { code: "GUEST_ERROR", message: `The last tick of ${failing.name} failed. ${failing.reason}` };
  return quiet
    ? undefined
    : { code: "ABORTED", message: `The loop was stopped in pass ${passes}, before it was quiet.` };
}

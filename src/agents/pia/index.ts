import type { Source } from "../../core/source.ts";
import type { Core, RunOptions } from "../../core/types.ts";
import { SafeworldError } from "../../protocol/errors.ts";
import type { Finding } from "../../protocol/findings.ts";
import { printableLine } from "../../protocol/printable.ts";
import { Agent } from "./agent.ts";
import { holdOn } from "./holds.ts";
import { loadPia } from "./load.ts";
import type { Hold, TickResult } from "./types.ts";

export async function checkPia(core: Core, source: Source): Promise<{ findings: Finding[] }> {
  const { findings } = await loadPia(core, source);
  return { findings };
}

/** One tick, on request. A pause holds only the loop back, so a paused agent ticks here and stays paused. */
export async function runPia(
  core: Core,
  source: Source,
  options: RunOptions,
): Promise<TickResult & { summary: string[] }> {
  if (options.workbench)
    throw new SafeworldError("BAD_USAGE", "A .pia agent has a workbench of its own. Give it none.");
  const { admitted, findings } = await loadPia(core, source, options);
  if (!admitted) throw new SafeworldError("INVALID_FILE", `${source.path} is not a valid agent.`, findings);

  const agent = Agent.of(core, admitted.actor);
  if (holdOn(agent.dossier)?.state === "retired") {
    throw new SafeworldError("BAD_USAGE", `${admitted.actor} is retired for good. Give the agent another name.`);
  }
  const result = await agent.tick(admitted, options);
  return { ...result, summary: summarize(result, holdOn(agent.dossier)).map(printableLine) };
}

function summarize({ actor, value, trace }: TickResult, hold: Hold | undefined): string[] {
  const width = Math.max(...trace.map(({ skill }) => skill.length));
  const lines = trace.map(({ skill, decision, verified, why }) => {
    const outcome = decision !== "ran" ? decision : verified ? "verified" : "unverified";
    return `  ${skill.padEnd(width)}  ${outcome}: ${why}`;
  });
  const held = hold ? [`In a loop it is ${hold.state}. ${hold.reason} To lift that: safeworld resume ${actor}`] : [];
  return [`${actor}: ${value} of ${trace.length} verified`, ...lines, ...held];
}

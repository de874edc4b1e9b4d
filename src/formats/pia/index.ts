import type { Source } from "../../host/source.ts";
import { misuse, SafeworldError } from "../../protocol/errors.ts";
import type { Finding } from "../../protocol/findings.ts";
import type { Core } from "../../run/core.ts";
import type { RunOptions, RunResult } from "../../run/types.ts";
import { clipped } from "../../util/words.ts";
import { Agent } from "./agent.ts";
import { holdOn, refuseRetired } from "./beliefs.ts";
import { loadPia } from "./load.ts";
import type { Hold, TickResult } from "./types.ts";

const FACTS_SHOWN = 10;

export async function checkPia(core: Core, source: Source): Promise<{ findings: Finding[] }> {
  const { findings } = await loadPia(core, source);
  return { findings };
}

/** One tick, on request. A pause holds only the loop back, so a paused agent ticks here and stays paused. */
export async function runPia(
  core: Core,
  source: Source,
  options: RunOptions,
): Promise<RunResult & { summary?: string[] }> {
  if (options.workbench) {
    misuse("A .pia agent has a workbench of its own. Give it none.");
  }
  const { admitted, findings, outage } = await loadPia(core, source, options);
  if (outage) return core.startTask({ actor: source.path }).finish({ value: 0, error: outage });
  if (!admitted) throw new SafeworldError("INVALID_FILE", `${source.path} is not a valid agent.`, findings);

  const agent = Agent.of(core, admitted.actor);
  refuseRetired(agent.store);
  const result = await agent.tick(admitted, options);
  return { ...result, summary: summarize(result, holdOn(agent.store)) };
}

function summarize({ actor, value, trace, learned }: TickResult, hold: Hold | undefined): string[] {
  const width = Math.max(...trace.map(({ skill }) => skill.length));
  const lines = trace.map(({ skill, decision, verified, why }) => {
    const outcome = decision !== "ran" ? decision : verified ? "verified" : "unverified";
    return `  ${skill.padEnd(width)}  ${outcome}: ${why}`;
  });
  const facts = learned.slice(0, FACTS_SHOWN).map((fact) => `  It learned: ${clipped(fact.join(" "), 200)}`);
  if (learned.length > FACTS_SHOWN) facts.push(`  It learned ${learned.length - FACTS_SHOWN} more.`);
  const held = hold ? [`In a loop it is ${hold.state}. ${hold.reason} To lift that: safeworld resume ${actor}`] : [];
  return [`${actor}: ${value} of ${trace.length} verified`, ...lines, ...facts, ...held];
}

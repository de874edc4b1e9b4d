import path from "node:path";
import type { Command } from "commander";
import type { AgentListing, AgentScope, AgentSource } from "../../index.ts";
import { formatFinding } from "../../protocol/findings.ts";
import { printableLine } from "../../util/printable.ts";
import { clipped, counted } from "../../util/words.ts";
import { scopeOption } from "../arguments.ts";
import { paint, report, table } from "../output.ts";
import { withRuntime } from "../session.ts";

const DESCRIPTION_CHARACTERS = 100;

export function register(program: Command): void {
  program
    .command("agents")
    .description("list the Markdown agents that can be run by name")
    .addOption(scopeOption().default("user"))
    .action(({ scope }: { scope: AgentScope }, command: Command) =>
      withRuntime(command, async (runtime) => {
        const listing = await runtime.agents({ scope });
        report({ ok: true, ...listing }, () => describe(listing, scope));
      }),
    );
}

function describe(listing: AgentListing, scope: AgentScope): string[] {
  const sources = (["project", "user", "shipped"] as const).filter(
    (one) => [one, "both"].includes(scope) || one === "shipped",
  );
  const groups = sources.flatMap((source) => ["", ...group(listing, source)]).slice(1);
  if (listing.outOfScope === 0) return groups;
  const files = counted(listing.outOfScope, "agent file");
  return [...groups, "", `The project has ${files}, not loaded. Add --scope both to see them.`];
}

function group({ agents, invalid }: AgentListing, source: AgentSource): string[] {
  const winners = agents.filter((agent) => agent.source === source);
  const broken = invalid.filter((file) => file.source === source);
  const folders = [...new Set([...winners, ...broken].map(({ file }) => path.dirname(file)))];
  const rows = table(winners.map(({ name, description }) => [printableLine(name), brief(description)]));
  const lines = [
    ...winners.flatMap(({ warnings }, index) => [
      rows[index],
      ...warnings.map((finding) => `  ${paint("yellow", "warning")} ${printableLine(formatFinding(finding))}`),
    ]),
    ...broken.flatMap(({ file, findings }) =>
      findings.map(
        (finding) => `${paint("red", "cannot load")} ${printableLine(`${file}: ${formatFinding(finding)}`)}`,
      ),
    ),
  ];
  const heading = [paint("bold", source), ...folders.map(printableLine)].join(" · ");
  return [heading, ...(lines.length === 0 ? ["(none)"] : lines).map((line) => `  ${line}`)];
}

function brief(description: string): string {
  return printableLine(clipped(description.replace(/\s+/g, " "), DESCRIPTION_CHARACTERS));
}

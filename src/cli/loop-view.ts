import path from "node:path";
import type { AgentStatus, FolderFinding, Loop } from "../index.ts";
import { formatFinding, isError } from "../protocol/findings.ts";
import { printableLine } from "../util/printable.ts";
import { counted } from "../util/words.ts";
import { paint, say, table, wantsJson } from "./output.ts";

const REFRESH_MS = { least: 500, perAgent: 2 };
const HEADINGS = ["AGENT", "SCHEDULE", "STATE", "TICKS", "REFUSALS", "COMMITS", "WAITING", "NOTE"];
/** A terminal that wraps a long line would make the table taller than it thinks it is. */
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

/** Shows a running loop: as a live table on a terminal, and otherwise as a line for each change. Gives the way to stop. */
export function follow(loop: Loop): () => void {
  if (wantsJson) return () => {};
  const view = process.stdout.isTTY ? liveTable() : journal();
  const refresh = (): void => view.show(loop.agents(), loop.findings());
  const timer = setInterval(refresh, Math.max(REFRESH_MS.least, loop.agents().length * REFRESH_MS.perAgent));
  refresh();
  return () => {
    clearInterval(timer);
    view.clear();
  };
}

export function summaryLines(agents: AgentStatus[], findings: FolderFinding[]): string[] {
  const advice = [
    agents.some(({ plan }) => plan) && "Read a waiting plan with: safeworld show PLAN",
    agents.some(({ state }) => state === "paused") && "Resume a paused agent with: safeworld resume AGENT",
  ];
  const lines = [...tableLines(agents), ...findings.map(findingLine), totals(agents, findings)];
  return [...lines, ...advice.filter((line) => line !== false)];
}

interface View {
  show(agents: AgentStatus[], findings: FolderFinding[]): void;
  clear(): void;
}

function liveTable(): View {
  let height = 0;
  const draw = (lines: string[]): void => {
    const back = height > 0 ? `\x1b[${height}A` : "";
    process.stdout.write(`\r${back}${NO_WRAP}${lines.map((line) => `\x1b[K${line}\n`).join("")}\x1b[J${WRAP}`);
    height = lines.length;
  };
  return {
    show(agents, findings) {
      const room = Math.max((process.stdout.rows || 24) - 4, 2);
      const refused = findings.slice(0, Math.floor(room / 2)).map(findingLine);
      const shown = agents.toSorted((a, b) => urgency(b) - urgency(a)).slice(0, room - refused.length);
      const hidden = agents.length > shown.length ? ` ${agents.length - shown.length} not shown.` : "";
      draw([...tableLines(shown), ...refused, paint("dim", `${totals(agents, findings)}${hidden} Ctrl-C stops.`)]);
    },
    clear: () => draw([]),
  };
}

function journal(): View {
  let last = new Set<string>();
  return {
    show(agents, findings) {
      const lines = new Set([...agents.map(statusLine), ...findings.map(findingLine)]);
      say([...lines.difference(last)], process.stderr);
      last = lines;
    },
    clear() {},
  };
}

function statusLine({ name, state, plan, reason }: AgentStatus): string {
  return printableLine(`${name} is ${state}${plan ? `, and plan ${plan} waits` : ""}. ${reason ?? ""}`.trim());
}

/** When there is no room for all, those that need a person come first. */
function urgency({ state, plan }: AgentStatus): number {
  return Number(state !== "active" && state !== "removed") + Number(plan !== null);
}

function tableLines(agents: AgentStatus[]): string[] {
  if (agents.length === 0) return [];
  const rows = agents.map(({ name, schedule, state, ticks, refusals, commits, plan, reason }) => {
    const when = "timer" in schedule ? `every ${schedule.timer} ms` : `on ${schedule.event}`;
    return [name, when, state, ticks, refusals, commits, plan ?? "-", reason ?? ""].map((cell) =>
      printableLine(String(cell)),
    );
  });
  const [headings = "", ...lines] = table([HEADINGS, ...rows]);
  return [paint("bold", headings), ...lines];
}

function findingLine(finding: FolderFinding): string {
  return `${paint("red", printableLine(path.basename(finding.file)))} ${printableLine(formatFinding(finding))}`;
}

function totals(agents: AgentStatus[], findings: FolderFinding[]): string {
  const ticks = agents.reduce((sum, agent) => sum + agent.ticks, 0);
  const plans = agents.filter(({ plan }) => plan).length;
  const refused = new Set(findings.filter(isError).map(({ file }) => file)).size;
  const parts = [counted(agents.length, "agent"), counted(ticks, "tick"), `${counted(plans, "plan")} waiting`];
  return `${[...parts, ...(refused > 0 ? [`${counted(refused, "file")} refused`] : [])].join(", ")}.`;
}

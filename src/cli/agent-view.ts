import type { AgentEvent, AgentUsage, ToolResult } from "../index.ts";
import { formatFinding } from "../protocol/findings.ts";
import { printable, printableLine } from "../util/printable.ts";
import { clipped, counted } from "../util/words.ts";
import { paint } from "./output.ts";

const LINE_CHARACTERS = 160;

function oneLine(text: string): string {
  return printableLine(clipped(text, LINE_CHARACTERS));
}

/** The arguments that say what a call is about, without a file's content. */
function subjectOf(input: unknown): string {
  const { pattern, command, code, agent, path } = Object(input);
  return [pattern, command, code, agent, path].filter((part) => typeof part === "string").join(" ");
}

function outcomeLines(tool: string, { ok, text, refusals }: ToolResult): string[] {
  const cross = (what: string): string => `  ${paint("red", "✗")} ${what}`;
  if (refusals.length === 0) return ok ? [] : [cross(oneLine(`${tool} failed: ${text}`))];
  return refusals
    .slice(0, 3)
    .map(({ rule, reason }) => cross(printableLine(`${oneLine(tool)} refused: [${rule}] ${reason}`)));
}

function meter({ turns, toolCalls, busyMs, input, output }: AgentUsage): string {
  const tokens = (count: number): string => (count < 1000 ? `${count}` : `${(count / 1000).toFixed(1)}k`);
  const time = `${(busyMs / 1000).toFixed(1)}s`;
  return `${counted(turns, "turn")} ${time} ↑${tokens(input)} ↓${tokens(output)} tokens, ${counted(toolCalls, "tool call")}`;
}

function linesFor(event: AgentEvent): string[] {
  const agent = `${paint("bold", printableLine(event.agent))} `;
  switch (event.type) {
    case "warning":
      return [`${paint("yellow", "warning")} ${printableLine(formatFinding(event.finding))}`];
    case "task":
      return `${event.depth === 0 ? agent : ""}${paint("dim", `(${event.source})`)} ← ${printable(event.task)}`.split(
        "\n",
      );
    case "call":
      return [`  ${paint("cyan", "→")} ${oneLine(`${event.tool} ${subjectOf(event.input)}`.trimEnd())}`];
    case "result":
      return outcomeLines(event.tool, event.result);
    case "answer":
      return event.depth === 0 ? ["", printable(event.text)] : printable(event.text).split("\n");
    case "failure":
      // The command reports the failure of the whole turn.
      return event.depth === 0 ? [] : [`  ${paint("red", "✗")} ${printableLine(event.error.message)}`];
    case "meter":
      return ["", paint("dim", meter(event.usage))];
  }
}

/** Shows a turn as it happens. Subagents work at once, so each of their lines says whose it is. */
export function agentView(write: (text: string) => void): (event: AgentEvent) => void {
  return (event) => {
    const margin =
      event.depth === 0 ? "" : paint("dim", `${"    ".repeat(event.depth)}${printableLine(event.agent)} │ `);
    const lines = linesFor(event).map((line) => `${margin}${line}\n`);
    if (lines.length > 0) write(lines.join(""));
  };
}

import * as z from "zod";
import type { Core } from "../run/core.ts";
import type { Task } from "../run/task.ts";
import { parameters } from "./definitions.ts";
import { defineTool } from "./index.ts";
import { describeShell, fitted } from "./output.ts";
import type { Tool } from "./types.ts";

/** There is such a tool only if the policy has `commands`. */
export function runCommand(core: Core, { actor, workbench }: Pick<Task, "actor" | "workbench">): Tool[] {
  const commands = core.gate.spec.commands ?? [];
  if (commands.length === 0) return [];
  const description = [
    "Run one of the project's own commands, with real programs, on a copy of /workspace that has your changes. It has no network, and whatever it writes is thrown away. The commands are:",
    ...commands.map(([name, { command }]) => `- ${name}: ${command.at(-1)}`),
  ].join("\n");
  const input = parameters({ name: z.enum(commands.map(([name]) => name)) });
  const tool = defineTool({ name: "run_command", description, input, readOnly: true }, async ({ name }, signal) => {
    const plan = workbench.publish()?.id ?? null;
    const { ok, error, exitCode, stdout, stderr } = await core.plans.try(plan, { name, actor, reader: actor, signal });
    const output = describeShell({ stdout, stderr }, exitCode ?? 0);
    const text = error && exitCode === null ? `${output}\n\n${error.code}: ${error.message}` : output;
    return { ok, text: fitted(text), refusals: [] };
  });
  return [tool];
}

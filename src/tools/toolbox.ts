import type { OpenCore } from "../run/core.ts";
import { TOOL_NAMES } from "./definitions.ts";
import { createTool } from "./index.ts";
import { withNews } from "./news.ts";
import { searchIfNeeded } from "./outside.ts";
import { restore } from "./restore.ts";
import { runCommand } from "./run-command.ts";
import { showPlan } from "./show-plan.ts";
import type { Tool, Toolbox, ToolOptions } from "./types.ts";

export async function openToolbox(core: OpenCore, options: ToolOptions): Promise<Toolbox> {
  const { actor = "model", readOnly = false, limits } = options;
  const task = core.startTask({
    actor,
    title: "tool calls",
    workbench: options.workbench,
    limits,
    context: options.context,
    marksRefusals: true,
  });
  const { workbench } = task;
  const setting = { task, readOnlyScripts: readOnly, cells: options.interpreter ? core.openCells() : undefined };
  const all = await Promise.all(TOOL_NAMES.map((name) => createTool(core, name, setting)));
  const held = [
    ...all.filter((tool) => tool.readOnly || !readOnly),
    ...(readOnly ? [] : [restore(core, task)]),
    ...runCommand(core, task),
    ...searchIfNeeded(core, setting),
    showPlan(core, workbench, actor),
  ];
  const tools = held.map(
    (tool): Tool => ({
      ...tool,
      call: (input, signal) =>
        core.hold(async () => {
          const result = await withNews(core, task, tool).call(input, signal);
          // At once, so that a person can review it from elsewhere, and so that it outlives this process.
          task.finish({ value: null, error: null });
          return result;
        }),
    }),
  );
  return { tools, plan: () => workbench.publish() };
}

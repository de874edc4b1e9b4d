import type { OpenCore } from "../core/index.ts";
import type { Workbench } from "../core/workbench.ts";
import { linesThatFit } from "../protocol/tool-calls.ts";
import type { Tool, Toolbox, ToolOptions } from "./api.ts";
import { parameters, TOOL_NAMES } from "./definitions.ts";
import { createTool, defineTool } from "./index.ts";

export async function openToolbox(core: OpenCore, options: ToolOptions): Promise<Toolbox> {
  const { actor = "model", readOnly = false, limits } = options;
  const task = core.startTask({
    actor,
    title: "tool calls",
    workbench: options.workbench,
    limits,
    marksRefusals: true,
  });
  const { workbench } = task;
  const setting = { task, readOnlyScripts: readOnly };
  const all = await Promise.all(TOOL_NAMES.map((name) => createTool(core, name, setting)));
  const held = [...all.filter((tool) => tool.readOnly || !readOnly), showPlan(core, workbench)];
  const tools = held.map(
    (tool): Tool => ({
      ...tool,
      call: (input, signal) =>
        core.hold(async () => {
          const result = await tool.call(input, signal);
          // At once, so that a person can review it from elsewhere, and so that it outlives this process.
          task.finish({ value: null, error: null });
          return result;
        }),
    }),
  );
  return { tools, plan: () => workbench.publish() };
}

function showPlan(core: OpenCore, workbench: Workbench): Tool {
  const description =
    "Show the plan: all the changes that your calls have made so far. None has reached the real folder. You cannot commit them, so give the user the plan's id.";
  return defineTool({ name: "show_plan", description, input: parameters({}), readOnly: true }, async () => {
    const id = workbench.publish()?.id;
    if (id === undefined) return { ok: true, text: "The plan is empty: there is nothing to commit.", refusals: [] };
    const { summary, narration, risks } = await core.plans.show(id);
    const lines = [
      `Plan ${id}: ${summary}`,
      `A person reviews it with 'safeworld show ${id}' and applies it with 'safeworld commit ${id}'.`,
      ...risks.map(({ message }) => `Risk: ${message}`),
      ...narration,
    ];
    const fit = linesThatFit(lines);
    const notice = fit < lines.length ? [`[${lines.length - fit} more lines]`] : [];
    return { ok: true, text: [...lines.slice(0, fit), ...notice].join("\n"), refusals: [] };
  });
}

import type { Core } from "../run/core.ts";
import { printableLine } from "../util/printable.ts";
import { abridged, clipped, named } from "../util/words.ts";
import type { WorkbenchEvent } from "../workbench/events.ts";
import { callOnMerged } from "../workbench/merge/follow.ts";
import type { Workbench } from "../workbench/workbench.ts";
import { fitted } from "./output.ts";
import type { Tool } from "./types.ts";

const SHOWN = { lines: 20, characters: 1_000 };
const RESOLVE =
  "You still see your own version, which cannot be committed. To get the user's, restore the file, and then make your change again.";

/** The same tool, whose result starts with what people have done since the last call of `task`. */
export function withNews(core: Core, task: { workbench: Workbench }, tool: Tool): Tool {
  return {
    ...tool,
    async call(input, signal) {
      const result = await callOnMerged(core, task.workbench, () => tool.call(input, signal));
      const events = task.workbench.events.take(task);
      if (events.length === 0) return result;
      const news = (await Promise.all(events.map((event) => describe(core, event)))).flat();
      const lines = [...new Set(news)].map((line) => clipped(printableLine(line), SHOWN.characters));
      return { ...result, text: fitted(`[Since your last call:\n${lines.join("\n")}]\n\n${result.text}`) };
    },
  };
}

async function describe(core: Core, event: WorkbenchEvent): Promise<string[]> {
  if (event.status === "merged") {
    const { merged, conflicts } = event;
    return [
      ...(merged.length > 0
        ? [
            `The user changed ${named(merged)}. That is merged with your changes, so read it again before you rewrite it.`,
          ]
        : []),
      ...abridged(
        conflicts.map(({ path, reason }) => `Conflict: the user changed ${path} too. ${reason}`),
        SHOWN.lines,
      ),
      ...(conflicts.length > 0 ? [RESOLVE] : []),
    ];
  }
  const { plan, status } = event;
  if (status === "committed") return [`Plan ${plan} was committed: its changes are in the real folder.`];
  if (status === "undone") return [`The commit of plan ${plan} was undone: its changes are gone from the real folder.`];
  if (status === "rebased")
    return [`Plan ${plan} was merged with the user's own edits. Read a file again before you rewrite it.`];
  const records = await core.plans.log({ plan, kind: status === "discarded" ? "discard" : "rejection" });
  if (status === "discarded") {
    const reason = records.at(-1)?.reason;
    return [`Plan ${plan} was discarded, and its changes are gone.${reason ? ` The reason: ${reason}` : ""}`];
  }
  const steps = records.map(
    ({ action, resource, reason }) => `- ${action === "fs.write" ? resource : `${action} ${resource}`}: ${reason}`,
  );
  return [
    `The reviewer rejected these parts of plan ${plan}, and they are gone from your changes:`,
    ...abridged(steps, SHOWN.lines),
  ];
}

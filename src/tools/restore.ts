import path from "node:path";
import * as z from "zod";
import { actionOf, GUEST_ROOT } from "../protocol/changes.ts";
import type { Core } from "../run/core.ts";
import type { Task } from "../run/task.ts";
import { printableLine } from "../util/printable.ts";
import { named } from "../util/words.ts";
import { restored } from "../workbench/restore.ts";
import { parameters } from "./definitions.ts";
import { defineTool } from "./index.ts";
import { describeRefusals } from "./output.ts";
import { inGuestTerms } from "./real-paths.ts";
import type { Tool, ToolResult } from "./types.ts";

const description =
  "Put one file back as the real folder has it now, and so take your change to it out of the plan. A file that you made goes, one that you deleted returns, and one that you moved moves back.";
const input = parameters({ path: z.string().min(1).describe("The file, relative to /workspace or absolute") });

export function restore(core: Core, task: Pick<Task, "actor" | "workbench" | "refuse">): Tool {
  const { actor, workbench } = task;
  return defineTool({ name: "restore", description, input, readOnly: false }, async (given) => {
    const asked = (inGuestTerms(core.root, "read", given) as typeof given).path;
    const file = path.posix.relative(GUEST_ROOT, path.posix.resolve(GUEST_ROOT, asked));
    const say = (ok: boolean, text: string): ToolResult => ({ ok, text: printableLine(text), refusals: [] });
    workbench.refresh();
    const change = workbench.get(file);
    if (!change) return say(false, `The plan has no change to ${asked}.`);
    if (change.after?.type === "directory" && !change.before) return say(false, `${file} is a folder. Name one file.`);
    const { rest, paths } = restored(workbench.contents(), file);
    // On a shared workbench the change may be another actor's.
    for (const resource of paths) {
      const pending = workbench.get(resource);
      const request = { actor, action: pending ? actionOf(pending) : "fs.write", resource };
      const decision = core.gate.check(request);
      if (decision.verdict !== "deny") continue;
      const refusals = [task.refuse({ ...decision, ...request })];
      return { ok: false, text: describeRefusals(refusals), refusals };
    }
    workbench.rewrite(rest);
    return say(true, `Put back as in the real folder: ${named(paths)}.`);
  });
}
